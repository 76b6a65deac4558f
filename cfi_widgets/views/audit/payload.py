"""What the browser is given to draw an audit. Every word and number is written here, in Python."""

from typing import NamedTuple, TypedDict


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


class Reading(NamedTuple):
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
    readings: list[Reading]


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
