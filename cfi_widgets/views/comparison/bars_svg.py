"""A comparison's sentences, and bars for the g-CFI lines that differ most, as a figure."""

from cfi_widgets.results.comparison import Comparison
from cfi_widgets.views.comparison.lines import ComparedLines
from cfi_widgets.views.comparison.overview import comparison_view
from cfi_widgets.views.comparison.payload import LineView
from cfi_widgets.views.svg import AGAINST, MUTED, TOWARD
from cfi_widgets.views.svg_sheet import MARGIN, Sheet, fitted

_WIDTH = 900
_NAMES, _BARS, _BAR = 270, 380, 150
_SHOWN = 16


def comparison_svg(comparison: Comparison) -> str:
    view = comparison_view(comparison, ComparedLines(comparison.corpora), 0, _SHOWN)
    sheet = Sheet(_WIDTH)
    sheet.findings(view["findings"], view["cautions"])
    if view["lines"]:
        sheet.paragraph(view["linesHeading"]["title"], 14, bold=True)
        sheet.paragraph(view["linesHeading"]["caption"], 12, fill=MUTED)
        sheet.y += 12
        sheet.write("Difference", _WIDTH - MARGIN, 12, fill=MUTED, text_anchor="end")
    for line in view["lines"]:
        _line(sheet, line, view["names"])
    return sheet.document(view["findings"][0])


def _line(sheet: Sheet, line: LineView, names: list[str]) -> None:
    sheet.y += 8
    sheet.draw("path", d=f"M{MARGIN} {sheet.y:.1f}H{_WIDTH - MARGIN}", stroke="#d5dae3")
    room = _NAMES - 2 * MARGIN
    for number, (name, cell) in enumerate(zip(names, line["cells"], strict=True)):
        sheet.y += 17
        if number == 0:
            sheet.write(fitted(line["name"], 13, room, bold=True), MARGIN, bold=True)
            sheet.write(line["difference"], _WIDTH - MARGIN, bold=True, text_anchor="end")
        if number == 1:
            sheet.write(fitted(line["labels"], 11, room), MARGIN, 11, fill=MUTED)
        sheet.write(fitted(name, 12, _BARS - _NAMES - 8), _NAMES, 12)
        length, fill = abs(cell["share"]) * _BAR, AGAINST if cell["share"] < 0 else TOWARD
        sheet.draw("rect", x=_BARS, y=sheet.y - 10, width=length, height=11, fill=fill)
        words = cell["value"] + (f" ({cell['note']})" if cell["note"] else "")
        sheet.write(words, _BARS + length + 5, 12)
