"""What the browser is given to draw a corpus, by a kernel or by an exported page."""

from typing import Literal, NamedTuple, NotRequired, TypedDict

import msgspec

from cfi_widgets.views.explanation.payload import EditorView

TOP_PAIRS = 35

Measure = Literal["sum", "mean", "count"]


class Query(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the reader has chosen to see."""

    method: str
    by: Literal["pair", "word"] = "pair"
    symmetric: bool = True
    lemmatize: bool = False
    flipped_only: bool = True
    measure: Measure = "sum"
    min_count: int = 1
    labels: list[str] | None = None
    metadata: dict[str, str] | None = None
    search: str = ""
    sort: str = "sum"
    descending: bool = True
    page: int = 0
    selected: int | None = None
    text_page: int = 0


class Line(TypedDict):
    """It has two words when grouped by pair, and one word with its label when grouped by word."""

    id: int
    label_a: str
    label_b: str
    word_a: NotRequired[str]
    word_b: NotRequired[str]
    label: NotRequired[str]
    word: NotRequired[str]
    sum: float
    mean: float
    count: int


class ExcerptParts(NamedTuple):
    before: str
    original: str
    replacement: str
    after: str


class Excerpt(TypedDict):
    index: int
    row: str
    edited: bool
    parts: ExcerptParts


class ScoredExcerpt(Excerpt):
    score: float


class Summary(TypedDict):
    explained: int
    flipped: int
    failed: int
    cut: int
    edited: int
    reasons: list[tuple[str, int]]
    """The commonest reasons for a failure, with their counts."""


class Correlations(NamedTuple):
    spearman: float | None
    kendall: float | None
    among: int


class MethodAgreement(TypedDict):
    """Of the corpus's first method with another."""

    method: str
    pooled: Correlations
    averaged: Correlations


class Overview(TypedDict):
    """The part of a view that no query changes."""

    summary: Summary
    methods: list[tuple[str, str]]
    """Names and titles."""
    agreements: list[MethodAgreement]
    editedRows: list[tuple[int, str]]
    """Indices and rows."""
    filters: dict[str, list[str]]


class CorpusView(Overview):
    query: Query
    directed: bool
    """Whether a line counts swaps from its first word to its second only."""
    labelPairs: list[list[str]]
    total: int
    pageSize: int
    lines: list[Line]
    top: list[Line]
    selected: Line | None
    textTotal: int
    textPageSize: int
    texts: list[ScoredExcerpt]


class Opened(TypedDict):
    """The text that is open in the editor."""

    index: int
    row: str
    draft: bool
    edited: bool


class ArchivedLine(Line):
    members: list[tuple[int, float]]
    """The edits in the file that add to the line, with their shares, the largest first."""


class ArchivedTable(TypedDict):
    grouping: dict[str, str | bool]
    """The fields of a query that choose this table."""
    directed: bool
    lines: list[ArchivedLine]


class ArchivedText(TypedDict):
    view: EditorView
    opened: Opened


class Archive(TypedDict):
    view: CorpusView
    note: str
    tables: list[ArchivedTable]
    excerpts: dict[int, Excerpt]
    texts: dict[int, ArchivedText]
