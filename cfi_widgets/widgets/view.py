"""A session as the JSON that the browser draws. `js/src/protocol.ts` gives its types."""

import math
from typing import Any

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.ranking import METHOD_TITLES, ranks
from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.pieces import cut_into_pieces
from cfi_widgets.views.formatting import top_classes
from cfi_widgets.widgets.session import Session


def revision_of(diff: Diff) -> str:
    """Names the pieces of a diff. Switching an edit off moves none, so it keeps the name."""
    return str(hash(tuple((c.segment, c.start, c.end, c.text, c.seen) for c in diff.changes)))


def editor_traits(session: Session | None) -> dict[str, Any]:
    """`_activity` changes with every slice of work, and is apart so that the text is sent once."""
    task = session and session.task
    activity = {
        "working": session is not None and session.working,
        "task": task and {"stage": task.stage, "passes": task.passes},
    }
    return {"_view": _view(session) if session else {}, "_activity": activity}


def read_only_view(explanation: Explanation) -> dict[str, Any]:
    return _view(Session(explanation, None))


def _view(session: Session) -> dict[str, Any]:
    state, history, callbacks = session.state, session.history, session.callbacks
    shown = state.explanation
    # Until the new scores arrive, the edits that remain keep their old ones, marked as stale.
    scored = shown if state.scored else session.latest
    segments, edit_pieces = _segments(state.diff)
    indices = [i for i, change in enumerate(state.diff.changes) if change.is_edit]
    pieces = [edit_pieces[i] for i in indices]
    unread = {indices[i] for i in shown.unread}
    scores = _scores(scored, state.diff, edit_pieces)
    return {
        "revision": revision_of(state.diff),
        "source": shown.source,
        "predicted": shown.predicted,
        "target": shown.target,
        "flipped": shown.flipped,
        "pOriginal": shown.p_original,
        "pCounterfactual": shown.p_counterfactual,
        "classes": [top_classes(shown, side) for side in ("original", "counterfactual")],
        "texts": list(state.diff.counterfactual),
        "segments": segments,
        "edits": [
            {
                "piece": piece,
                "on": state.diff.changes[i].on,
                "unread": i in unread,
                "scores": scores.get(piece, {}),
            }
            for i, piece in edit_pieces.items()
        ],
        "methods": [_method(method, scored) for method in state.methods],
        "output": shown.settings["output"],
        "stale": not state.scored,
        "agreement": _agreement(scored, state.methods),
        "steps": [
            {"probability": s.probability, "cost": s.cost, "pieces": [pieces[i] for i in s.edits]}
            for s in shown.steps
        ],
        "curves": {method: [list(p) for p in curve] for method, curve in state.curves.items()},
        "guarantee": shown.details.get("sparsify", {}).get("guarantee"),
        "warnings": list(shown.warnings),
        "live": callbacks
        and {
            "targets": list(callbacks.classes),
            "methods": [[m, METHOD_TITLES[m]] for m in callbacks.methods if m not in state.methods],
            "canUndo": history.can_move(-1),
            "canRedo": history.can_move(1),
            "canReset": state is not history.first,
            "locked": list(session.locked),
            "found": len(session.found),
            "alternative": session.found.index(state) if state in session.found else None,
            "suggestions": session.suggestions,
            "failure": session.failure,
        },
    }


def _segments(diff: Diff) -> tuple[list[list[Any]], dict[int, int]]:
    """The pieces of each segment, and the number of the piece that shows each change."""
    segments: list[list[Any]] = [[] for _ in diff.original]
    edit_pieces = {}
    for number, piece in enumerate(cut_into_pieces(diff)):
        texts = [piece.old] if piece.old == piece.new else [piece.old, piece.new]
        segments[piece.segment].append([piece.kind, *texts])
        if piece.kind == "edit":
            edit_pieces[piece.index] = number
    return segments, edit_pieces


def _scores(scored: Explanation, diff: Diff, edit_pieces: dict[int, int]) -> dict[int, Any]:
    positions: dict[Change, list[int]] = {}
    for position, change in enumerate(scored.diff.edit_changes):
        positions.setdefault(change, []).append(position)
    ranked = {method: ranks(scores) for method, scores in scored.scores.items()}
    result = {}
    for index, piece in edit_pieces.items():
        if matches := positions.get(diff.changes[index]):
            at = matches.pop(0)
            result[piece] = {m: [scored.scores[m][at], ranked[m][at]] for m in ranked}
    return result


def _method(method: str, scored: Explanation) -> dict[str, Any]:
    details = scored.details.get(method, {})
    return {
        "name": method,
        "title": METHOD_TITLES.get(method, method),
        "sum": sum(scored.scores[method]) if method in scored.scores else None,
        "residual": scored.residual.get(method, 0.0),
        "replayed": details.get("order") == "replayed",
    }


def _agreement(scored: Explanation, methods: tuple[str, ...]) -> list[dict[str, Any]]:
    names = [method for method in methods if method in scored.scores]
    rows = []
    for other in names[1:]:
        spearman, kendall = scored.agreement(names[0], other)
        values = None if math.isnan(spearman) else [spearman, kendall]
        rows.append({"methods": [names[0], other], "values": values})
    return rows
