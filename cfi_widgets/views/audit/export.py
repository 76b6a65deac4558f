"""An audit as static HTML, a page, a figure or a table."""

import os
from html import escape

from cfi_widgets.results.audit.result import Audit
from cfi_widgets.text.prose import counted
from cfi_widgets.views.audit.payload import AuditPage, AuditView, GroupView, TermView, TextView
from cfi_widgets.views.audit.view import audit_view, texts_of
from cfi_widgets.views.export import page, to_csv, write_by_suffix
from cfi_widgets.views.html import card, findings_html, muted, table, text
from cfi_widgets.views.svg import AGAINST, INK, MARGIN, MUTED, TOWARD, Sheet, fitted

_MOST_TERMS, _MOST_OPENED_TERMS, _MOST_QUOTED = 40, 200, 5
_LEFT, _PLOT, _LINE = 180, 350, 20
_COLUMN_ENDS = (620, 740, 810, 925, 1040)


def _shown(group: GroupView) -> tuple[list[TermView], str]:
    """The terms for a view that cannot unfold, and a note on the others."""
    terms = group["terms"][: min(_MOST_TERMS, group["telling"])]
    more = len(group["terms"]) - len(terms)
    why = "in the table of effects" if len(terms) < group["telling"] else "with no effect"
    return terms, f"{counted(more, 'more term' if terms else 'term')}, {why}" if more else ""


def audit_svg(audit: Audit) -> str:
    view = audit_view(audit)
    sheet = Sheet(_COLUMN_ENDS[len(view["titles"]) - 1] + MARGIN)
    sheet.findings(view["findings"], view["cautions"])
    if view["groups"]:
        _axis(sheet, view)
        for group in view["groups"]:
            _group(sheet, group)
        sheet.y += 12
        sheet.paragraph(f"{view['legend']} {view['marks']}", 12, fill=MUTED)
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
    for title, x in zip(view["titles"], _COLUMN_ENDS, strict=False):
        sheet.write(title, x, 12, fill=MUTED, text_anchor="end")


def _group(sheet: Sheet, group: GroupView) -> None:
    sheet.y += 8
    sheet.draw("path", d=f"M{MARGIN} {sheet.y:.1f}H{sheet.width - MARGIN}", stroke="#d5dae3")
    sheet.y += _LINE
    sheet.write(fitted(group["name"], 14, 500, bold=True), MARGIN, 14, bold=True)
    sheet.paragraph(group["caption"], 12, fill=MUTED)
    if group["gap"]:
        sheet.paragraph(group["gap"], 13)
    terms, note = _shown(group)
    sheet.draw("path", d=f"M{_x(0.5)} {sheet.y + 5:.1f}v{_LINE * len(terms)}", stroke="#b9c0cc")
    for term in terms:
        sheet.y += _LINE
        _term(sheet, term)
    if note:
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
    for cell, x in zip(term["cells"], _COLUMN_ENDS, strict=False):
        sheet.write(cell, x, 12, fill=INK if is_clear else MUTED, text_anchor="end")


def to_html(audit: Audit) -> str:
    view = audit_view(audit)
    parts = findings_html(view["findings"], view["cautions"])
    if quoted := view["changed"]["texts"][:_MOST_QUOTED]:
        parts += [f"<b>{view['changed']['caption']}</b>", *map(_quotation, quoted)]
    for group in view["groups"]:
        terms, note = _shown(group)
        rows = [[text(term["term"]), *term["cells"]] for term in terms]
        parts.append(f"<b>{text(group['name'])}</b> {muted(group['caption'])}")
        parts += [escape(group["gap"]), table(["Term", *view["titles"]], rows) * bool(rows)]
        parts.append(muted(note))
    parts.append(muted(view["legend"]))
    return card(filter(None, parts))


def _quotation(shown: TextView) -> str:
    words = "".join(f"{escape(kept)}<b>{escape(swapped)}</b>" for kept, swapped in shown["excerpt"])
    return f"<bdi>{words}</bdi> " + muted(f"{shown['turn']} · {shown['facts']}")


def export(audit: Audit, path: str | os.PathLike[str]) -> None:
    write_by_suffix(
        path,
        html=lambda: _page(audit),
        svg=lambda: audit_svg(audit),
        csv=lambda: to_csv(audit.effects),
    )


def _page(audit: Audit) -> str:
    view = audit_view(audit)
    ranks = sorted((rank, t["key"]) for g in view["groups"] for rank, t in enumerate(g["terms"]))
    held = [(key, texts_of(audit, *key)) for _, key in ranks[:_MOST_OPENED_TERMS]]
    note = f"This file holds the texts of {len(held):,} of the {len(ranks):,} terms."
    content: AuditPage = {"view": view, "terms": held, "note": note * (len(held) < len(ranks))}
    return page("audit", "Audit", to_html(audit), content)
