"""What the editor in the browser may ask for, and what it is told of the work under way."""

from typing import Literal, TypedDict

from cfi_widgets.views.messages import Request


class _OnPiece(Request):
    piece: int
    revision: str
    """That of the view in which the piece was chosen."""


class Replace(_OnPiece):
    text: str


class Insert(_OnPiece):
    text: str
    after: bool


class Switch(_OnPiece):
    on: bool


class Suggest(_OnPiece): ...


class Merge(_OnPiece): ...


class Split(_OnPiece): ...


class Only(Request):
    """Switch these edits on, and all others off."""

    pieces: list[int]
    revision: str


class Rewrite(Request):
    texts: list[str]
    base: list[str] | None = None
    """What the box held before anything was typed. Changes made since are kept."""


class Rebase(Request):
    """Asks for the texts, as JSON, that such a `Rewrite` would give."""

    texts: list[str]
    base: list[str]


class Output(Request):
    output: Literal["probability", "logit", "margin"]


class Unit(Request):
    unit: Literal["word", "phrase", "sentence"]


class Verdict(Request):
    verdict: bool | None


class Curves(Request):
    wanted: bool


class Retarget(Request, tag="target"):
    target: str


class AddMethod(Request, tag="method"):
    method: str


class RemoveMethod(Request, tag="remove"):
    method: str


class Lock(Request):
    word: str
    locked: bool


class Alternative(Request):
    index: int


class DiffFigure(Request, tag="diff"):
    method: str


class RankingTable(Request, tag="ranking"):
    order: list[int]
    """The pieces of the table's rows."""


class Advance(Request): ...


class Undo(Request): ...


class Redo(Request): ...


class Reset(Request): ...


class Retry(Request): ...


class Find(Request):
    generator: int = 0


class Judge(Request): ...


class Verify(Request): ...


class Sparsify(Request): ...


class Cancel(Request): ...


PieceRequest = Replace | Insert | Switch | Suggest | Merge | Split
EditorRequest = (
    PieceRequest
    | Only
    | Rewrite
    | Rebase
    | Output
    | Unit
    | Verdict
    | Curves
    | RemoveMethod
    | Verify
    | Retarget
    | AddMethod
    | Lock
    | Alternative
    | DiffFigure
    | RankingTable
    | Advance
    | Undo
    | Redo
    | Reset
    | Retry
    | Find
    | Judge
    | Sparsify
    | Cancel
)


class Task(TypedDict):
    stage: str
    passes: int
    asked: bool
    """False for what the editor does by itself, which gives way to any other task."""


class Activity(TypedDict):
    working: bool
    task: Task | None
