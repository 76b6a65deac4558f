"""Pieces of SVG. It has no script and no style sheet, so drawing programs open it too."""

import unicodedata
from collections.abc import Iterable, Sequence
from html import escape

import regex

from cfi_widgets.views.formatting import shortened

INK, MUTED, TOWARD, AGAINST = "#1f2430", "#555e70", "#2f6fde", "#e07820"
MARGIN = 20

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


class Sheet:
    """A figure that is written from the top down."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.y: float = MARGIN
        self.parts: list[str] = []

    def findings(self, findings: Sequence[str], cautions: Sequence[str]) -> None:
        """The first finding is the verdict."""
        self.paragraph(findings[0], 17, bold=True)
        self.paragraph(" ".join(findings[1:]), 14)
        for caution in cautions:
            self.paragraph(caution, 13, fill=MUTED)

    def paragraph(self, words: str, size: float, *, bold: bool = False, fill: str = INK) -> None:
        for line in _wrapped(words, size, self.width - 2 * MARGIN, bold):
            self.y += size * 1.4
            self.write(line, MARGIN, size, bold=bold, fill=fill)
        self.y += size / 2

    def write(
        self, words: str, x: float, size: float = 13, *, bold: bool = False, **attributes: object
    ) -> None:
        """On the present line."""
        weight = "bold" if bold else None
        self.parts.append(text(words, x, self.y, size, font_weight=weight, **attributes))

    def draw(self, name: str, **attributes: object) -> None:
        self.parts.append(element(name, "", **attributes))

    def document(self, title: str) -> str:
        return document(title, self.width, self.y + MARGIN, self.parts)


def fitted(words: str, size: float, room: float, *, bold: bool = False) -> str:
    longest = min(len(words), int(room))
    while longest > 1 and width_of(shortened(words, longest), size, bold=bold) > room:
        longest -= 1
    return shortened(words, longest) if words else ""


def _wrapped(words: str, size: float, room: float, bold: bool) -> list[str]:
    """A line keeps its last space, so the lines together are the paragraph."""
    lines = [""]
    for word in regex.findall(r"\S{1,40}\s*", words):
        if width_of(lines[-1] + word, size, bold=bold) > room:
            lines.append("")
        lines[-1] += word
    return lines
