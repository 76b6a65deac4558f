"""An audit as a page, a figure or a table."""

import os

from cfi_widgets.results.audit.result import Audit
from cfi_widgets.views.audit.payload import AuditPage
from cfi_widgets.views.audit.plot import audit_view
from cfi_widgets.views.audit.plot_svg import audit_svg
from cfi_widgets.views.audit.static_html import audit_html
from cfi_widgets.views.audit.texts import TermOfAudit
from cfi_widgets.views.csv import to_csv
from cfi_widgets.views.files import write_by_suffix
from cfi_widgets.views.page import page

MOST_OPENED_TERMS = 200


def export_audit(audit: Audit, path: str | os.PathLike[str]) -> None:
    write_by_suffix(
        path,
        html=lambda: page("audit", f"Audit of {audit.target}", audit_html(audit), _content(audit)),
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
