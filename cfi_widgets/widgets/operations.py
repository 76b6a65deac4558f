"""Carry out the requests that the browser sends. `js/src/protocol.ts` lists them."""

from typing import Any

from cfi_widgets.text import editing
from cfi_widgets.text.pieces import cut_into_pieces
from cfi_widgets.text.segments import as_text
from cfi_widgets.views.csv import to_csv
from cfi_widgets.views.explanation.diff_svg import diff_svg
from cfi_widgets.widgets.session import Session
from cfi_widgets.widgets.view import revision_of


def perform(session: Session, request: dict[str, Any]) -> str | None:
    """Returns the content of the file, if the request is for one."""
    match request["op"]:
        case "diff":
            return diff_svg(session.latest, session.latest.choose_method(request["method"]))
        case "ranking":
            return to_csv(session.latest.to_frame())
        case _ if "piece" in request:
            _on_piece(session, request)
        case "advance":
            session.advance()
        case "rewrite":
            session.rewrite(as_text(request["texts"]))
        case "target":
            session.retarget(request["target"])
        case "method":
            session.add_method(request["method"])
        case "undo":
            session.move(-1)
        case "redo":
            session.move(1)
        case "reset":
            session.go_to(session.history.first)
        case "retry":
            session.settle()
        case "lock":
            session.lock_word(request["word"], request["locked"])
        case "find":
            session.find()
        case "alternative":
            session.go_to(session.found[request["index"]])
        case "sparsify":
            session.sparsify()
        case "cancel":
            session.task = None
        case unknown:
            raise ValueError(f"Unknown request {unknown!r}. Reload the page.")
    return None


def _on_piece(session: Session, request: dict[str, Any]) -> None:
    diff = session.state.diff
    if request["revision"] != revision_of(diff):
        raise ValueError("The text changed before this edit arrived. Choose the word again.")
    piece = cut_into_pieces(diff)[request["piece"]]
    match request["op"]:
        case "replace":
            session.edit(editing.replace_piece(diff, piece, request["text"]))
        case "insert":
            session.edit(
                editing.insert_beside(diff, piece, request["text"], after=request["after"])
            )
        case "switch":
            session.edit(editing.switch(diff, piece.index, on=request["on"]))
        case "suggest":
            session.suggest(request["piece"], piece)
        case unknown:
            raise ValueError(f"Unknown request {unknown!r}. Reload the page.")
