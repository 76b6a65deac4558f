"""What the browser is given to draw an audit, and what it may ask for besides its editor."""

from typing import NamedTuple, TypedDict

from cfi_widgets.views.messages import Request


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
    key: tuple[int, int]
    """The term's `id`, and the text's place among those of the group."""
    term: str
    target: str
    row: str
    shift: str
    against: bool
    probabilities: str
    turn: str
    """The two labels, if the swap changes it."""
    excerpt: list[Part]
    whole: list[Part]
    readings: list[TermScore]


class TextList(TypedDict):
    caption: str
    texts: list[TextView]


class TermView(TypedDict):
    id: int
    term: str
    cells: list[str]
    """One for each of the `titles`."""
    clear: bool
    """Whether the interval leaves out zero."""
    against: bool
    at: float
    """Places on the axis run from 0 to 1, and no effect is 0.5."""
    span: tuple[float, float] | None


class GroupView(TypedDict):
    name: str
    caption: str
    gap: str
    terms: list[TermView]
    telling: int
    """How many of the terms are more than a row of zeros. They come first."""


class AuditView(TypedDict):
    findings: list[str]
    cautions: list[str]
    changed: TextList
    dismissed: int
    directions: tuple[str, str]
    """What the left and the right of the axis mean."""
    ticks: list[tuple[float, str]]
    titles: list[str]
    groups: list[GroupView]
    legend: str


class Chosen(TypedDict):
    term: int | None
    listed: TextList | None
    """The term's texts."""
    text: tuple[int, int] | None
    """The key of the open text. With no term, it is among those whose label changed."""


class AuditPage(TypedDict):
    view: AuditView
    terms: list[tuple[int, TextList]]
    note: str


class Choose(Request, tag="audit_choose"):
    term: int | None
    text: tuple[int, int] | None


class Dismiss(Request, tag="audit_dismiss"):
    text: tuple[int, int] | None
    """None brings all texts back."""


class EffectsFigure(Request, tag="audit_figure"): ...


class EffectsTable(Request, tag="audit_table"): ...


AuditRequest = Choose | Dismiss | EffectsFigure | EffectsTable
