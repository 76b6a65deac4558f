"""What the browser is given to draw a comparison, all worded here, and what it may ask for."""

from typing import Literal, NamedTuple, TypedDict

from cfi_widgets.views.messages import Request

PAGE_SIZE = 8


class Cell(TypedDict):
    value: str
    share: float
    """Signed, and 1 for the largest of the table."""
    note: str


class LineView(TypedDict):
    id: int
    """Its place in `global_cfi`."""
    name: str
    labels: str
    cells: list[Cell]
    difference: str


class RowView(TypedDict):
    id: int
    row: str
    text: str
    predictions: list[str]
    moved: str
    """The edit that matters here, with each corpus's score."""


class Listing(TypedDict):
    title: str
    caption: str


class ComparisonView(TypedDict):
    names: list[str]
    findings: list[str]
    cautions: list[str]
    summary: list[tuple[str, list[str]]]
    rowsHeading: Listing
    rows: list[RowView]
    linesHeading: Listing
    lines: list[LineView]


class LineTexts(TypedDict):
    id: int
    caption: str
    rows: list[RowView]


class Stretch(NamedTuple):
    kept: str
    old: str
    new: str
    score: str
    """Empty if no edit follows what is kept."""
    share: float


class Side(TypedDict):
    name: str
    prediction: str
    facts: list[str]
    text: list[Stretch]


class SideBySide(TypedDict):
    id: int
    note: str
    sides: list[Side]
    caption: str
    edits: list[tuple[str, list[str]]]
    """Each with its score in each corpus, and the difference."""


class Drilled(TypedDict):
    line: LineTexts | None
    row: SideBySide | None


class ComparisonPage(TypedDict):
    view: ComparisonView
    lines: list[LineTexts]
    rows: list[SideBySide]


class Drill(Request, tag="comparison_drill"):
    line: int | None
    """None if the row is one of those whose predictions differ."""
    row: int | None


class DifferencesFigure(Request, tag="comparison_figure"): ...


class ComparedTable(Request, tag="comparison_table"):
    table: Literal["global_cfi", "changed"]


ComparisonRequest = Drill | DifferencesFigure | ComparedTable
