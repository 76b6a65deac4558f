"""Carry out the editor's requests on a session."""

from typing import assert_never

from cfi_widgets.text import editing
from cfi_widgets.text.pieces import cut_into_pieces
from cfi_widgets.text.segments import as_text
from cfi_widgets.views.csv import to_csv
from cfi_widgets.views.explanation.diff_svg import diff_svg
from cfi_widgets.views.explanation.editor_view import revision_of
from cfi_widgets.widgets.editor import requests
from cfi_widgets.widgets.editor.session import Session

NOTHING_OPEN = "No text is open. Choose one first."


def perform(session: Session | None, request: requests.EditorRequest) -> str | None:
    """Returns the content of the file, if the request is for one."""
    if session is None:
        # The browser may have asked for more work just as the text was closed.
        if isinstance(request, requests.Advance):
            return None
        raise ValueError(NOTHING_OPEN)
    match request:
        case requests.DiffFigure(method):
            return diff_svg(session.latest, session.latest.choose_method(method))
        case requests.RankingTable():
            return to_csv(session.latest.to_frame())
        case requests.Replace() | requests.Insert() | requests.Switch() | requests.Suggest():
            _on_piece(session, request)
        case requests.Advance():
            session.advance()
        case requests.Rewrite(texts):
            session.rewrite(as_text(tuple(texts)))
        case requests.Retarget(target):
            session.retarget(target)
        case requests.AddMethod(method):
            session.add_method(method)
        case requests.Undo():
            session.move(-1)
        case requests.Redo():
            session.move(1)
        case requests.Reset():
            session.go_to(session.history.first)
        case requests.Retry():
            session.settle()
        case requests.Lock(word, locked):
            session.lock_word(word, locked)
        case requests.Find():
            session.find()
        case requests.Alternative(index):
            session.go_to(session.found[index])
        case requests.Sparsify():
            session.sparsify()
        case requests.Cancel():
            session.task = None
        case _:
            assert_never(request)
    return None


def _on_piece(session: Session, request: requests.PieceRequest) -> None:
    diff = session.state.diff
    if request.revision != revision_of(diff):
        raise ValueError("The text changed before this edit arrived. Choose the word again.")
    piece = cut_into_pieces(diff)[request.piece]
    match request:
        case requests.Replace(text=text):
            session.edit(editing.replace_piece(diff, piece, text))
        case requests.Insert(text=text, after=after):
            session.edit(editing.insert_beside(diff, piece, text, after=after))
        case requests.Switch(on=on):
            session.edit(editing.switch(diff, piece.index, on=on))
        case requests.Suggest():
            session.suggest(request.piece, piece)
        case _:
            assert_never(request)
