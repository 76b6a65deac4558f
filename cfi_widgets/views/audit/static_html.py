"""An audit as a fragment of HTML."""

from cfi_widgets.results.audit.result import Audit
from cfi_widgets.views.audit.payload import AuditView, GroupView, TermView
from cfi_widgets.views.audit.plot import MOST_TERMS, TITLES, audit_view, left_out
from cfi_widgets.views.html import card, table, text
from cfi_widgets.views.report_html import findings_html, muted
from cfi_widgets.views.svg import AGAINST, MUTED, TOWARD

_WIDTH = 220
_DOT = 10


def audit_html(audit: Audit) -> str:
    view = audit_view(audit)
    parts = findings_html(view["findings"], view["cautions"])
    if view["groups"]:
        rows = [row for group in view["groups"] for row in _rows(group)]
        plot = table([TITLES[0], _axis(view), *TITLES[1:]], rows)
        parts.append(f'<div style="overflow-x:auto;white-space:nowrap">{plot}</div>')
        parts.append(muted(view["legend"]))
    return card(parts)


def _axis(view: AuditView) -> str:
    style = f"display:flex;justify-content:space-between;width:{_WIDTH + _DOT}px"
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
        block(_WIDTH / 2, 0, 1, 20, "background:#b9c0cc"),
        block(low * _WIDTH, 9, (high - low) * _WIDTH, 2, f"background:{colour}"),
        block(term["at"] * _WIDTH - _DOT / 2, 5, _DOT, _DOT, dot),
    )
    style = f"display:flex;flex-direction:column;width:{_WIDTH + _DOT}px;height:20px"
    return f'<div style="{style}">{"".join(blocks)}</div>'
