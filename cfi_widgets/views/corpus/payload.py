"""What the browser is given to draw a corpus, and what it may ask for besides its editor."""

from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict

import msgspec

from cfi_widgets.views.explanation.payload import EditorView
from cfi_widgets.views.messages import Request, SomeFieldsOf

TOP_PAIRS = 35
TOP_THEMES = 20
LONGEST_PHRASE = 120
NO_WORD = "∅ is no word: the edit adds or removes what stands opposite."

Measure = Literal["sum", "mean", "count"]
By = Literal["pair", "word", "theme"]
Meaning = Literal["changed", "same", "unknown"]
"""`Explanation.confirmed`: True, False or None."""


class Query(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the reader has chosen to see."""

    method: str
    by: By = "pair"
    symmetric: bool = True
    lemmatize: bool = False
    flipped_only: bool = True
    measure: Measure = "sum"
    min_count: int = 1
    labels: list[str] | None = None
    metadata: dict[str, str] | None = None
    meaning: Meaning | None = None
    search: str = ""
    sort: str = "sum"
    descending: bool = True
    page: int = 0
    selected: int | None = None
    text_page: int = 0


class Line(TypedDict):
    """It has one word with its label when grouped by word, and else two words or names."""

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
    interval: NotRequired[tuple[float, float]]


class Excerpt(TypedDict):
    index: int
    row: str
    edited: bool
    meaning: Meaning
    before: str
    original: str
    replacement: str
    after: str


class ScoredExcerpt(Excerpt):
    score: float
    """What it adds to its line."""
    isReversed: bool


class RowLink(NamedTuple):
    place: int | None
    """The index of the row's explanation, if there is one to open."""
    row: str


class Notice(TypedDict):
    """One kind of failure or of warning."""

    heading: str
    message: str
    count: int
    rows: list[RowLink]
    """The first of them."""


class Overview(TypedDict):
    """The part of a view that no query changes, and no verdict."""

    notices: list[Notice]
    methods: list[tuple[str, str]]
    """Names and titles."""
    hasThemes: bool
    agreements: list[str]
    editedRows: list[RowLink]
    filters: dict[str, list[str]]


class Legend(TypedDict):
    """How to read the table of one grouping."""

    directed: bool
    """Whether a line counts swaps from its first word to its second only."""
    audit: bool
    """Whether a large negative score matters as much as a large positive one."""
    caption: str
    largest: dict[str, float]
    """The size of the largest sum and mean, beside which others may be too small to matter."""
    whyEmpty: str
    labelPairs: list[list[str]]


class Tally(TypedDict):
    """Of the texts that the filters leave."""

    counts: str
    meanings: dict[Meaning, int]
    """Of those that g-CFI counts, whichever meaning is chosen. Empty if nobody judged."""


class CorpusView(Overview, Legend):
    query: Query
    tally: Tally
    total: int
    pageSize: int
    lines: list[Line]
    top: list[Line]
    selected: Line | None
    searched: str
    """The words that `texts` are narrowed to, if any."""
    textTotal: int
    textPageSize: int
    texts: list[ScoredExcerpt]


class Opened(TypedDict):
    """The text that is open in the editor."""

    index: int
    row: str
    draft: bool
    edited: bool
    standIns: dict[str, str]
    isMarked: bool
    """Whether the text that the corpus has now has the user's verdict."""
    wasMarked: bool
    """Whether the text had one before an edit was kept."""


class Reviewed(TypedDict):
    """The text that a person is asked about."""

    index: int
    row: str
    place: int
    total: int
    marked: int
    source: str
    target: str
    verdict: bool | None
    judged: Meaning
    segments: list[list[tuple[str | None, str]]]
    """Old and new text. What was not changed has no old text."""


class Revisions(TypedDict):
    """What the user is doing to the corpus. Only a kernel has this."""

    isChanged: bool
    drafts: list[RowLink]
    reviewable: int
    review: Reviewed | None


class ArchivedLine(NamedTuple):
    id: int
    keys: list[int]
    """Indices into the archive's words, for the table's columns."""
    sum: float
    edits: int
    interval: tuple[float, float] | None
    members: list[tuple[int, float, bool]]
    """The edits in the file that add to the line, as in `ScoredExcerpt`, the largest first."""


class ArchivedTable(TypedDict):
    grouping: dict[str, str | bool | None]
    """The fields of a query that choose this table."""
    legend: Legend
    tallies: list[tuple[list[str], Tally]]
    """For no pair of labels, and for each."""
    columns: list[str]
    lines: list[ArchivedLine]
    total: int
    """Of lines, with those that the file lacks."""


class Archive(TypedDict):
    view: CorpusView
    note: str
    words: list[str]
    tables: list[ArchivedTable]
    excerpts: dict[int, Excerpt]
    phrases: dict[int, list[int]]
    """Each edit's sides among the words, by which a search finds its theme."""
    texts: dict[int, tuple[EditorView, Opened]]


class ChangeQuery(Request, tag="query"):
    changes: Annotated[dict[str, object], SomeFieldsOf(Query)]


class Open(Request):
    index: int | None
    """None closes the text."""


class Keep(Request): ...


class Revert(Request):
    """Drops the draft, or where there is none, the kept edit."""


class StartReview(Request, tag="review"):
    on: bool


class Step(Request):
    by: int


class Mark(Request):
    index: int
    verdict: bool | None


class LinesTable(Request, tag="csv"): ...


class FlowFigure(Request, tag="flow"): ...


CorpusRequest = (
    ChangeQuery | Open | Keep | Revert | StartReview | Step | Mark | LinesTable | FlowFigure
)
