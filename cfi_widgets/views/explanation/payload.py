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


class MethodView(TypedDict):
    name: str
    title: str
    sum: float | None
    residual: float
    replayed: bool


class AgreementView(TypedDict):
    methods: tuple[str, str]
    values: tuple[float, float] | None
    """Spearman's and Kendall's."""


class StepView(TypedDict):
    probability: float
    cost: float
    pieces: list[int]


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
    canUndo: bool
    canRedo: bool
    canReset: bool
    locked: list[str]
    found: int
    alternative: int | None
    suggestions: Suggestions | None
    failure: str


class EditorView(TypedDict):
    revision: str
    source: str
    predicted: str
    target: str
    flipped: bool
    pOriginal: float
    pCounterfactual: float
    classes: list[list[tuple[str, float]]]
    """The likeliest labels of the original, and of the counterfactual."""
    texts: list[str]
    segments: list[list[RawPiece]]
    edits: list[EditView]
    methods: list[MethodView]
    output: Literal["probability", "logit"]
    stale: bool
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
