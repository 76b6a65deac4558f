"""What the browser is given to draw a diagnosis, and what it may ask for besides its editor."""

from typing import NamedTuple, TypedDict

from cfi_widgets.views.messages import Request


class Stretch(NamedTuple):
    kept: str
    marked: str
    """What follows it, if anything."""


class CauseView(TypedDict):
    phrase: str
    toward: str
    texts: int
    fixed: int
    broken: int
    evidence: str
    shares: list[list[str]]
    """A table of how often it stands in each label's texts. The first row is its header."""
    teachers: list[tuple[str, list[Stretch]]]


class Case(TypedDict):
    """An error, or a right answer that deleting a cause breaks."""

    row: str
    text: list[Stretch]
    label: str
    before: str
    after: str
    """Empty if no deletion was found."""
    cause: int | None
    slices: list[str]
    """Its value in each column of `slices`."""


class Slice(NamedTuple):
    value: str
    texts: int
    errors: int
    explained: int


class DiagnosisView(TypedDict):
    findings: list[str]
    cautions: list[str]
    truth: str
    """What the labels are called: they may be a judge's."""
    causes: list[CauseView]
    cases: list[Case]
    confusion: list[tuple[str, str, int]]
    """The true label, the predicted one, and the count."""
    slices: list[tuple[str, list[Slice]]]
    note: str


class Picked(TypedDict):
    case: int | None
    unticked: list[int]


class OpenCase(Request, tag="diagnosis_open"):
    case: int | None


class Untick(Request, tag="diagnosis_untick"):
    causes: list[int]


class CausesFigure(Request, tag="diagnosis_figure"): ...


class ErrorsTable(Request, tag="diagnosis_table"): ...


DiagnosisRequest = OpenCase | Untick | CausesFigure | ErrorsTable
