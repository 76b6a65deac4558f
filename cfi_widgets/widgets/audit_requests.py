"""What the audit view in the browser may ask for, besides what its editor does."""

from cfi_widgets.widgets.messages import Request


class Choose(Request, tag="audit_choose"):
    term: int | None
    """None folds the list of texts away."""
    text: int | None


class EffectsFigure(Request, tag="audit_figure"): ...


class EffectsTable(Request, tag="audit_table"): ...


AuditRequest = Choose | EffectsFigure | EffectsTable
