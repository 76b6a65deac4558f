"""What the editor in the browser may ask for. `operations.py` carries it out."""

from cfi_widgets.widgets.messages import Request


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


class Rewrite(Request):
    texts: list[str]


class Retarget(Request, tag="target"):
    target: str


class AddMethod(Request, tag="method"):
    method: str


class Lock(Request):
    word: str
    locked: bool


class Alternative(Request):
    index: int


class DiffFigure(Request, tag="diff"):
    method: str


class RankingTable(Request, tag="ranking"): ...


class Advance(Request): ...


class Undo(Request): ...


class Redo(Request): ...


class Reset(Request): ...


class Retry(Request): ...


class Find(Request): ...


class Sparsify(Request): ...


class Cancel(Request): ...


PieceRequest = Replace | Insert | Switch | Suggest
EditorRequest = (
    PieceRequest
    | Rewrite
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
    | Sparsify
    | Cancel
)
