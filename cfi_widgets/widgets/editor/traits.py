"""A session as the traits that the browser draws: the explanation's view, and the live part."""

from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.views.explanation.editor_view import Draft, editor_view
from cfi_widgets.views.explanation.payload import EditorView, Live
from cfi_widgets.widgets.editor.payload import Activity, Task
from cfi_widgets.widgets.editor.session import Session


def editor_traits(session: Session | None) -> dict[str, object]:
    """`_activity` changes with every slice of work, and is apart so that the text is sent once."""
    if session is None:
        return {"_view": {}, "_activity": Activity(working=False, task=None)}
    task = Task(stage=session.task.stage, passes=session.task.passes) if session.task else None
    return {"_view": _view(session), "_activity": Activity(working=session.working, task=task)}


def _view(session: Session) -> EditorView:
    state = session.state
    # Until the new scores arrive, the edits that remain keep their old ones, marked as stale.
    scored = state.explanation if state.scored else session.latest
    view = editor_view(state.explanation, Draft(state.diff, state.methods, scored))
    return {**view, "curves": dict(state.curves), "live": _live(session)}


def _live(session: Session) -> Live | None:
    state, history, callbacks = session.state, session.history, session.callbacks
    if callbacks is None:
        return None
    return {
        "targets": list(callbacks.classes),
        "methods": [(m, METHOD_TITLES[m]) for m in callbacks.methods if m not in state.methods],
        "canUndo": history.can_move(-1),
        "canRedo": history.can_move(1),
        "canReset": state is not history.first,
        "locked": list(session.locked),
        "found": len(session.found),
        "alternative": session.found.index(state) if state in session.found else None,
        "suggestions": session.suggestions,
        "failure": session.failure,
    }
