"""Carry out the editor's requests on a session, and give its state as traits."""

import json
from typing import assert_never

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.text import editing, units
from cfi_widgets.text.diff import Diff, cut_into_pieces
from cfi_widgets.text.editing import rebased
from cfi_widgets.text.segments import as_text
from cfi_widgets.views.explanation.diff_svg import diff_svg
from cfi_widgets.views.explanation.export import ranking_csv
from cfi_widgets.views.explanation.payload import EditorView, Live
from cfi_widgets.views.explanation.view import Draft, editor_view, revision_of
from cfi_widgets.widgets.editor import requests
from cfi_widgets.widgets.editor.requests import Activity, Task
from cfi_widgets.widgets.editor.session import Session

NOTHING_OPEN = "No text is open. Choose one first."


def perform(session: Session | None, request: requests.EditorRequest) -> str | None:
    """Returns the content of the file, if the request is for one."""
    if session is None:
        # The browser may have asked for more work just as the text was closed.
        if isinstance(request, requests.Advance | requests.Curves):
            return None
        raise ValueError(NOTHING_OPEN)
    if isinstance(request, requests.PieceRequest):
        _on_piece(session, request)
        return None
    diff = session.state.diff
    match request:
        case requests.DiffFigure(method):
            shown = _scored(session)
            return diff_svg(shown, shown.choose_method(method if method in shown.scores else None))
        case requests.RankingTable(order):
            return ranking_csv(_scored(session), diff, order)
        case requests.Rebase(texts, base):
            return json.dumps(rebased(texts, base, diff.counterfactual))
        case requests.Rewrite(texts, base):
            session.rewrite(
                as_text(rebased(texts, base or diff.counterfactual, diff.counterfactual))
            )
        case requests.Only(pieces, revision):
            every = cut_into_pieces(_as_seen(diff, revision))
            session.edit(editing.keep_only(diff, [every[piece].index for piece in pieces]))
        case requests.Advance():
            session.advance()
        case requests.Retarget(target):
            session.show(diff, target=target)
        case requests.Output(output):
            session.set_output(output)
        case requests.Unit(unit):
            session.show(units.regroup(diff, unit, session.live.tokenize), unit=unit)
        case requests.AddMethod(method):
            session.add_method(method)
        case requests.RemoveMethod(method):
            session.remove_method(method)
        case requests.Verdict(verdict):
            session.set_verdict(verdict)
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
        case requests.Find(generator):
            session.find(generator)
        case requests.Judge():
            session.ask_judge()
        case requests.Alternative(index):
            session.go_to(session.searches.found[index])
        case requests.Sparsify():
            session.sparsify()
        case requests.Verify():
            session.verify()
        case requests.Curves(wanted):
            session.wants_curves = wanted
        case requests.Cancel():
            session.cancel()
        case _:
            assert_never(request)
    return None


def _scored(session: Session) -> Explanation:
    if not session.state.explanation.scores:
        raise ValueError("This text has no scores yet. Download it once they are there.")
    return session.state.explanation


def _as_seen(diff: Diff, revision: str) -> Diff:
    if revision != revision_of(diff):
        raise ValueError("The text changed before this edit arrived. Choose the word again.")
    return diff


def _on_piece(session: Session, request: requests.PieceRequest) -> None:
    diff, shown = _as_seen(session.state.diff, request.revision), session.state.explanation
    piece = cut_into_pieces(diff)[request.piece]
    match request:
        case requests.Replace(text=text):
            session.edit(editing.replace_piece(diff, piece, text))
        case requests.Insert(text=text, after=after):
            session.edit(editing.insert_beside(diff, piece, text, after=after))
        case requests.Switch(on=on):
            session.edit(editing.switch(diff, piece.index, on=on))
        case requests.Merge():
            session.edit(units.merge(diff, piece.index))
        case requests.Split():
            session.edit(units.split(diff, piece.index, session.live.tokenize, shown.options.unit))
        case requests.Suggest():
            session.work.suggest(request.piece, session.live.suggest(diff, piece, shown.target))
        case _:
            assert_never(request)


def editor_traits(session: Session | None) -> dict[str, object]:
    """`_activity` changes with every slice of work, and is apart so that the text is sent once."""
    if session is None:
        return {"_view": {}, "_activity": Activity(working=False, task=None)}
    activity = Activity(working=session.working, task=_task(session))
    return {"_view": _view(session), "_activity": activity}


def _task(session: Session) -> Task | None:
    task, follow_up = session.work.task, session.work.follow_up
    if not task and not (follow_up and follow_up.has_work(session.wants_curves)):
        return None
    run = task or (follow_up and follow_up.run)
    stage, passes = (run.stage, run.passes) if run else ("", 0)
    return Task(stage=stage, passes=passes, asked=task is not None)


def _view(session: Session) -> EditorView:
    state, follow_up = session.state, session.work.follow_up
    provisional = follow_up.provisional if follow_up else {}
    draft = Draft(state.diff, state.columns, session.latest, provisional)
    view = editor_view(state.explanation, draft)
    return {**view, "curves": dict(state.curves), "live": _live(session)}


def _live(session: Session) -> Live | None:
    state, history, searches = session.state, session.history, session.searches
    engine, follow_up = session.engine, session.work.follow_up
    if engine is None or follow_up is None:
        return None
    return {
        "targets": list(engine.classes),
        "methods": [(m, METHOD_TITLES[m]) for m in engine.methods if m not in state.columns],
        "unit": state.explanation.options.unit,
        "canMerge": state.can_merge,
        "canSplit": state.can_split,
        "canUndo": history.can_move(-1),
        "canRedo": history.can_move(1),
        "canReset": state is not history.first,
        "generators": [
            "Your function" if g.title == "<lambda>" else g.title for g in engine.generators
        ],
        "locked": list(searches.locked),
        "found": len(searches.found),
        "alternative": searches.position_of(state.explanation),
        "suggestions": session.work.suggestions,
        "hasJudge": engine.judge is not None,
        "judgeFailed": state.explanation.judge_failed,
        "verifies": follow_up.verifies,
        "stopped": follow_up.stopped,
        "failure": follow_up.failure,
    }
