"""What the browser is given to draw an audit, and what it may ask for besides its editor."""

from typing import TypedDict

from cfi_widgets.views.messages import Request

TermKey = tuple[str, int]
"""A group, and a term's place in it."""
TextKey = tuple[str, int, int]
"""The same, and a text's place among the group's."""
Part = tuple[str, str]
"""A stretch that is kept, and the swapped words after it, if any."""
TermScore = tuple[str, str, str, bool]
"""A term, its probability in per cent, its label, and whether the text was typed so."""


class TextView(TypedDict):
    key: TextKey
    term: str
    target: str
    row: str
    shift: str
    facts: str
    turn: str
    """The two labels, if the swap changes it."""
    excerpt: list[Part]
    whole: list[Part]
    readings: list[TermScore]


class TextList(TypedDict):
    caption: str
    texts: list[TextView]


class TermView(TypedDict):
    key: TermKey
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
    marks: str


class Chosen(TypedDict):
    term: TermKey | None
    listed: TextList | None
    """The term's texts."""
    text: TextKey | None
    """The open text. With no term, it is among those whose label changed."""


class AuditPage(TypedDict):
    view: AuditView
    terms: list[tuple[TermKey, TextList]]
    note: str


class Choose(Request, tag="audit_choose"):
    term: TermKey | None
    text: TextKey | None


class Dismiss(Request, tag="audit_dismiss"):
    text: TextKey | None
    """None brings all texts back."""


class EffectsFigure(Request, tag="audit_figure"): ...


class EffectsTable(Request, tag="audit_table"): ...


AuditRequest = Choose | Dismiss | EffectsFigure | EffectsTable
