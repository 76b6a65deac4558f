"""A session as the traits that the browser draws: the explanation's view, and the live part."""

from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.views.explanation.editor_view import Draft, editor_view
from cfi_widgets.views.explanation.payload import EditorView, Live
from cfi_widgets.widgets.editor.payload import Activity, Task
from cfi_widgets.widgets.editor.session import Session
from cfi_widgets.widgets.editor.variants import unit_of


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
    draft = Draft(state.diff, state.methods, session.latest, provisional)
    view = editor_view(state.explanation, draft)
    return {**view, "curves": dict(state.curves), "live": _live(session)}


def _live(session: Session) -> Live | None:
    state, history, searches = session.state, session.history, session.searches
    callbacks, follow_up = session.callbacks, session.work.follow_up
    if callbacks is None or follow_up is None:
        return None
    return {
        "targets": list(callbacks.classes),
        "methods": [(m, METHOD_TITLES[m]) for m in callbacks.methods if m not in state.methods],
        "unit": unit_of(state.explanation),
        "canMerge": state.can_merge,
        "canSplit": state.can_split,
        "canUndo": history.can_move(-1),
        "canRedo": history.can_move(1),
        "canReset": state is not history.first,
        "generators": [searcher.title for searcher in callbacks.searchers],
        "locked": list(searches.locked),
        "found": len(searches.found),
        "alternative": searches.position_of(state.explanation),
        "suggestions": session.work.suggestions,
        "hasJudge": callbacks.has_judge,
        "verifies": follow_up.verifies,
        "stopped": follow_up.stopped,
        "failure": follow_up.failure,
    }
