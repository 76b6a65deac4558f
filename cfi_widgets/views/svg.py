"""Pieces of SVG. It has no script and no style sheet, so drawing programs open it too."""

import unicodedata
from collections.abc import Iterable
from html import escape

import regex

INK, MUTED, TOWARD, AGAINST = "#1f2430", "#555e70", "#2f6fde", "#e07820"

# In hundredths of the font size. Arial, Helvetica and Liberation Sans share these widths.
_WIDTHS = {
    19: "'",
    22: "ijl‘’",
    28: " !,./:;I[\\]ft|",
    33: "()-`r{}“”",
    37: '"*',
    50: "Jcksvxyz^",
    61: "FTZ+<=>~−",
    67: "&ABEKPSVXY",
    72: "CDHNRUw",
    78: "GOQ",
    83: "Mm",
    92: "%W",
    100: "@—…→↔",
}
_WIDTH_OF = {character: width for width, group in _WIDTHS.items() for character in group}
_BOLD = 1.08
_EMOJI = regex.compile(r"\p{Emoji_Presentation}|\ufe0f")
_NOT_IN_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def width_of(words: str, size: float, *, bold: bool = False) -> float:
    """An estimate, since the reader's fonts are unknown."""
    hundredths = sum(map(_hundredths, regex.findall(r"\X", words)))
    return hundredths * size / 100 * (_BOLD if bold else 1)


def _hundredths(grapheme: str) -> int:
    base = unicodedata.normalize("NFD", grapheme)[0]
    if _EMOJI.search(grapheme):
        return 125
    if unicodedata.east_asian_width(base) in "WF":
        return 100
    if unicodedata.bidirectional(base) == "AL":
        return 45
    return _WIDTH_OF.get(base, 70 if base.isupper() else 56)


def escaped(words: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", words))


def element(name: str, content: str = "", **attributes: object) -> str:
    """`content` is markup. An attribute that is None is left out."""
    written = "".join(
        f' {key.replace("_", "-")}="{round(value, 2) if isinstance(value, float) else value}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}>{content}</{name}>"


def text(words: str, x: float, y: float, size: float, **attributes: object) -> str:
    attributes = {"fill": INK, "xml:space": "preserve", **attributes}
    return element("text", escaped(words), x=x, y=y, font_size=size, **attributes)


def document(title: str, width: float, height: float, parts: Iterable[str]) -> str:
    width, height = round(width), round(height)
    paper = element("rect", width=width, height=height, fill="#fff")
    return element(
        "svg",
        "\n".join([element("title", escaped(title)), paper, *parts]),
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family="Arial, Helvetica, Liberation Sans, sans-serif",
    )
