"""An SVG figure that is written from the top down, with paragraphs that wrap."""

from collections.abc import Sequence

import regex

from cfi_widgets.views import svg
from cfi_widgets.views.formatting import shortened

MARGIN = 20


class Sheet:
    def __init__(self, width: int) -> None:
        self.width = width
        self.y: float = MARGIN
        self.parts: list[str] = []

    def findings(self, findings: Sequence[str], cautions: Sequence[str]) -> None:
        """The first finding is the verdict."""
        self.paragraph(findings[0], 17, bold=True)
        self.paragraph(" ".join(findings[1:]), 14)
        for caution in cautions:
            self.paragraph(caution, 13, fill=svg.MUTED)

    def paragraph(
        self, words: str, size: float, *, bold: bool = False, fill: str = svg.INK
    ) -> None:
        for line in _wrapped(words, size, self.width - 2 * MARGIN, bold):
            self.y += size * 1.4
            self.write(line, MARGIN, size, bold=bold, fill=fill)
        self.y += size / 2

    def write(
        self, words: str, x: float, size: float = 13, *, bold: bool = False, **attributes: object
    ) -> None:
        """On the present line."""
        weight = "bold" if bold else None
        self.parts.append(svg.text(words, x, self.y, size, font_weight=weight, **attributes))

    def draw(self, name: str, **attributes: object) -> None:
        self.parts.append(svg.element(name, "", **attributes))

    def document(self, title: str) -> str:
        return svg.document(title, self.width, self.y + MARGIN, self.parts)


def fitted(words: str, size: float, room: float, *, bold: bool = False) -> str:
    longest = min(len(words), int(room))
    while longest > 1 and svg.width_of(shortened(words, longest), size, bold=bold) > room:
        longest -= 1
    return shortened(words, longest) if words else ""


def _wrapped(words: str, size: float, room: float, bold: bool) -> list[str]:
    """A line keeps its last space, so the lines together are the paragraph."""
    lines = [""]
    for word in regex.findall(r"\S{1,40}\s*", words):
        if svg.width_of(lines[-1] + word, size, bold=bold) > room:
            lines.append("")
        lines[-1] += word
    return lines
