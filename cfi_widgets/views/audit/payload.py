"""What the browser is given to draw an audit, and what it may ask for besides its editor."""

from typing import NamedTuple, TypedDict

from cfi_widgets.views.messages import Request


class TermView(TypedDict):
    id: int
    """Its line in `effects`."""
    term: str
    effect: str
    interval: str
    gained: int
    lost: int
    clear: bool
    """Whether the interval leaves out zero."""
    against: bool
    at: float
    """Places on the axis run from 0 to 1, and no effect is 0.5."""
    span: tuple[float, float] | None


class GroupView(TypedDict):
    name: str
    caption: str
    terms: list[TermView]


class AuditView(TypedDict):
    findings: list[str]
    cautions: list[str]
    directions: tuple[str, str]
    """What the left and the right of the axis mean."""
    ticks: list[tuple[float, str]]
    groups: list[GroupView]
    legend: str


class Part(NamedTuple):
    kept: str
    swapped: str
    """What follows it, if anything."""


class TermScore(NamedTuple):
    term: str
    probability: str
    label: str
    share: float
    typed: bool


class TextView(TypedDict):
    index: int
    """Its place among the group's texts."""
    row: str
    shift: str
    against: bool
    probabilities: str
    turn: str
    """Says so if the term gains or loses the label here."""
    excerpt: list[Part]
    whole: list[Part]
    readings: list[TermScore]


class TermTexts(TypedDict):
    id: int
    term: str
    caption: str
    readings: str
    """The title of each text's readings."""
    texts: list[TextView]


class Chosen(TypedDict):
    term: TermTexts | None
    text: int | None
    """The index of the open text."""


class AuditPage(TypedDict):
    view: AuditView
    terms: list[TermTexts]
    note: str


class Choose(Request, tag="audit_choose"):
    term: int | None
    """None folds the list of texts away."""
    text: int | None


class EffectsFigure(Request, tag="audit_figure"): ...


class EffectsTable(Request, tag="audit_table"): ...


AuditRequest = Choose | EffectsFigure | EffectsTable
