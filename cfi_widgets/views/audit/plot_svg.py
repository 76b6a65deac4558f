"""An audit's sentences and plot as a figure."""

from cfi_widgets.results.audit.result import Audit
from cfi_widgets.views.audit.payload import AuditView, GroupView, TermView
from cfi_widgets.views.audit.plot import MOST_TERMS, TITLES, audit_view, left_out
from cfi_widgets.views.svg import AGAINST, INK, MUTED, TOWARD, width_of
from cfi_widgets.views.svg_sheet import MARGIN, Sheet, fitted

_WIDTH = 860
_LEFT, _PLOT = 180, 350
_COLUMN_ENDS = (640, 750, 795, 840)
_LINE = 20


def audit_svg(audit: Audit) -> str:
    view, sheet = audit_view(audit), Sheet(_WIDTH)
    sheet.findings(view["findings"], view["cautions"])
    if view["groups"]:
        _axis(sheet, view)
        for group in view["groups"]:
            _group(sheet, group)
        sheet.y += 12
        sheet.paragraph(view["legend"], 12, fill=MUTED)
    return sheet.document(view["findings"][0])


def _x(place: float) -> float:
    return _LEFT + place * _PLOT


def _axis(sheet: Sheet, view: AuditView) -> None:
    sheet.y += 24
    for words, side, anchor in zip(view["directions"], (-8, 8), ("end", "start"), strict=True):
        sheet.write(fitted(words, 12, 320), _x(0.5) + side, 12, fill=MUTED, text_anchor=anchor)
    sheet.y += 16
    for place, label in view["ticks"]:
        sheet.write(label, _x(place), 12, fill=MUTED, text_anchor="middle")
    for title, x in zip(TITLES[1:], _COLUMN_ENDS, strict=True):
        sheet.write(title, x, 12, fill=MUTED, text_anchor="end")


def _group(sheet: Sheet, group: GroupView) -> None:
    sheet.y += 8
    sheet.draw("path", d=f"M{MARGIN} {sheet.y:.1f}H{_WIDTH - MARGIN}", stroke="#d5dae3")
    sheet.y += _LINE
    name = fitted(group["name"], 14, 500, bold=True)
    sheet.write(name, MARGIN, 14, bold=True)
    sheet.write(group["caption"], MARGIN + 10 + width_of(name, 14, bold=True), 12, fill=MUTED)
    terms = group["terms"][:MOST_TERMS]
    sheet.draw("path", d=f"M{_x(0.5)} {sheet.y + 5:.1f}v{_LINE * len(terms)}", stroke="#b9c0cc")
    for term in terms:
        sheet.y += _LINE
        _term(sheet, term)
    if note := left_out(group):
        sheet.y += _LINE
        sheet.write(note, MARGIN, 12, fill=MUTED)


def _term(sheet: Sheet, term: TermView) -> None:
    is_clear, middle = term["clear"], sheet.y - 4
    colour = (AGAINST if term["against"] else TOWARD) if is_clear else MUTED
    sheet.write(fitted(term["term"], 13, _LEFT - 2 * MARGIN, bold=True), MARGIN, bold=is_clear)
    if term["span"]:
        low, high = map(_x, term["span"])
        sheet.draw("line", x1=low, x2=high, y1=middle, y2=middle, stroke=colour, stroke_width=2)
    fill = colour if is_clear else "#fff"
    sheet.draw(
        "circle", cx=_x(term["at"]), cy=middle, r=4, fill=fill, stroke=colour, stroke_width=2
    )
    cells = term["effect"], term["interval"], str(term["gained"]), str(term["lost"])
    for cell, x in zip(cells, _COLUMN_ENDS, strict=True):
        sheet.write(cell, x, 12, fill=INK if is_clear else MUTED, text_anchor="end")
