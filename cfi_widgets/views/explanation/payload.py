"""What the browser is given to draw one explanation."""

from typing import Literal, NamedTuple, TypedDict

PieceKind = Literal["space", "word", "edit"]
# A piece's kind, its original text, and its edited text where that differs.
RawPiece = tuple[PieceKind, str] | tuple[PieceKind, str, str]


class RankedScore(NamedTuple):
    score: float
    rank: int


class EditView(TypedDict):
    piece: int
    """Pieces are numbered through all segments."""
    on: bool
    unread: bool
    scores: dict[str, RankedScore]
    alone: float | None
    without: float | None


class MethodView(TypedDict):
    name: str
    title: str
    sum: float | None
    """None while its scores are those of an earlier text, provisional, or absent."""
    provisional: bool
    """Whether its scores are a first estimate for this text, which further passes sharpen."""
    residual: float
    replayed: bool
    standIn: str | None
    """The method whose scores lead, since this one cannot account for the text."""


class AgreementView(TypedDict):
    methods: tuple[str, str]
    values: tuple[float, float] | None
    """Spearman's and Kendall's."""


class StepView(TypedDict):
    probability: float
    cost: float
    pieces: list[int]


class Mention(TypedDict):
    """An edit that a sentence names."""

    piece: int
    name: str
    sides: tuple[str, str] | None
    """Its old and new words, unless its name says more."""


class ClaimView(TypedDict):
    parts: list[str | Mention]
    pieces: list[int]


class FindingsView(TypedDict):
    claims: list[ClaimView]
    complete: bool


class Suggestions(TypedDict):
    piece: int
    words: list[tuple[str, float]] | None
    """Each with the target's probability. None until they are found."""
    error: str | None


class Live(TypedDict):
    """What a user can do while a model is attached."""

    targets: list[str]
    methods: list[tuple[str, str]]
    """The name and title of each that can still be computed."""
    unit: str
    canMerge: list[bool]
    canSplit: list[bool]
    """For each of the view's edits."""
    canUndo: bool
    canRedo: bool
    canReset: bool
    generators: list[str]
    locked: list[str]
    found: int
    alternative: int | None
    suggestions: Suggestions | None
    hasJudge: bool
    judgeFailed: bool
    verifies: bool
    """Whether findings are on their way."""
    stopped: bool
    """Whether scoring was cancelled, or met the `failure`."""
    failure: str


class EditorView(TypedDict):
    revision: str
    source: str
    predicted: str
    target: str
    flipped: bool
    outcome: str
    probabilities: str
    logits: str
    scale: str
    meaning: str
    """These five as `view.py` writes them."""
    confirmed: bool | None
    verdict: bool | None
    findings: FindingsView | None
    classes: list[list[tuple[str, float]]]
    """The likeliest labels of the original, and of the counterfactual."""
    texts: list[str]
    segments: list[list[RawPiece]]
    edits: list[EditView]
    methods: list[MethodView]
    output: Literal["probability", "logit", "margin"]
    stale: bool
    """Whether no method has scored this text yet."""
    agreement: list[AgreementView]
    steps: list[StepView]
    curves: dict[str, list[tuple[float, bool]]]
    """For each method, the probability with its top 0, 1, ... edits, and whether that flips."""
    guarantee: Literal["minimum", "irreducible", "budget"] | None
    warnings: list[str]
    live: Live | None


class ExplanationPage(TypedDict):
    view: EditorView
    method: str
