"""An audit as static HTML, a page, a figure or a table."""

import os

from cfi_widgets.results.audit.result import Audit
from cfi_widgets.views.audit.payload import AuditPage, AuditView, GroupView, TermView
from cfi_widgets.views.audit.view import MOST_TERMS, TITLES, TermOfAudit, audit_view, left_out
from cfi_widgets.views.export import page, to_csv, write_by_suffix
from cfi_widgets.views.html import card, findings_html, muted, table, text
from cfi_widgets.views.svg import AGAINST, INK, MARGIN, MUTED, TOWARD, Sheet, fitted, width_of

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


_HTML_WIDTH = 220
_DOT = 10


def to_html(audit: Audit) -> str:
    view = audit_view(audit)
    parts = findings_html(view["findings"], view["cautions"])
    if view["groups"]:
        rows = [row for group in view["groups"] for row in _rows(group)]
        plot = table([TITLES[0], _html_axis(view), *TITLES[1:]], rows)
        parts.append(f'<div style="overflow-x:auto;white-space:nowrap">{plot}</div>')
        parts.append(muted(view["legend"]))
    return card(parts)


def _html_axis(view: AuditView) -> str:
    style = f"display:flex;justify-content:space-between;width:{_HTML_WIDTH + _DOT}px"
    ticks = "".join(f"<span>{label}</span>" for _, label in view["ticks"])
    return f'<div style="{style}">{ticks}</div>'


def _rows(group: GroupView) -> list[list[str]]:
    def heading(name: str, caption: str) -> list[str]:
        return [name, muted(caption), "", "", "", ""]

    rows = [heading(f"<b>{text(group['name'])}</b>", group["caption"])]
    for term in group["terms"][:MOST_TERMS]:
        effect = f"<b>{term['effect']}</b>" if term["clear"] else term["effect"]
        counts = str(term["gained"]), str(term["lost"])
        rows.append([text(term["term"]), _mark(term), effect, term["interval"], *counts])
    return [*rows, heading("", note)] if (note := left_out(group)) else rows


def _mark(term: TermView) -> str:
    """Blocks that lie over each other by their margins, since hosts strip positions and SVG."""
    colour = (AGAINST if term["against"] else TOWARD) if term["clear"] else MUTED
    low, high = term["span"] or (term["at"], term["at"])

    def block(left: float, top: int, width: float, height: int, paint: str) -> str:
        return (
            f'<div style="box-sizing:border-box;margin:{top}px 0 {-top - height}px '
            f'{left + _DOT / 2:.0f}px;width:{width:.0f}px;height:{height}px;{paint}"></div>'
        )

    fill = colour if term["clear"] else "#fff"
    dot = f"background:{fill};border:2px solid {colour};border-radius:50%"
    blocks = (
        block(_HTML_WIDTH / 2, 0, 1, 20, "background:#b9c0cc"),
        block(low * _HTML_WIDTH, 9, (high - low) * _HTML_WIDTH, 2, f"background:{colour}"),
        block(term["at"] * _HTML_WIDTH - _DOT / 2, 5, _DOT, _DOT, dot),
    )
    style = f"display:flex;flex-direction:column;width:{_HTML_WIDTH + _DOT}px;height:20px"
    return f'<div style="{style}">{"".join(blocks)}</div>'


MOST_OPENED_TERMS = 200


def export(audit: Audit, path: str | os.PathLike[str]) -> None:
    write_by_suffix(
        path,
        html=lambda: page("audit", f"Audit of {audit.target}", to_html(audit), _content(audit)),
        svg=lambda: audit_svg(audit),
        csv=lambda: to_csv(audit.effects),
    )


def _content(audit: Audit) -> AuditPage:
    view = audit_view(audit)
    terms = [term for group in view["groups"] for term in group["terms"]]
    held = sorted(terms, key=lambda term: (not term["clear"], term["id"]))[:MOST_OPENED_TERMS]
    note = f"This file holds the texts of {len(held):,} of the {len(terms):,} terms."
    return {
        "view": view,
        "terms": [TermOfAudit(audit, term["id"]).texts() for term in held],
        "note": note if len(held) < len(terms) else "",
    }
