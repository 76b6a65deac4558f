"""An explanation as a fragment of HTML."""

from html import escape

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.ranking import METHOD_TITLES, best_first, ranks
from cfi_widgets.text.pieces import cut_into_pieces
from cfi_widgets.views.explanation.editor_view import top_classes
from cfi_widgets.views.formatting import fixed, signed, visible
from cfi_widgets.views.html import card, table, text

_TOWARD, _AGAINST = "47,111,222", "224,120,32"


def explanation_html(explanation: Explanation) -> str:
    e = explanation
    verdict = "Flipped" if e.flipped else "Not flipped"
    predictions = [
        f"{side.capitalize()}: "
        + ", ".join(f"{text(label)} {fixed(p)}" for label, p in top_classes(e, side))
        for side in ("original", "counterfactual")
    ]
    parts = [
        f"<b>{text(e.source)} → {text(e.predicted)}</b> · {verdict} · p({text(e.target)}) "
        f"{fixed(e.p_original)} → {fixed(e.p_counterfactual)}",
        " · ".join(predictions),
        *(f"⚠ {text(warning)}" for warning in e.warnings),
        _diff(e),
        _table(e) if e.edits else "No edits.",
    ]
    return card(parts)


def _diff(explanation: Explanation) -> str:
    scores = next(iter(explanation.scores.values()), (0.0,) * len(explanation.edits))
    largest = max([abs(score) for score in scores], default=0.0) or 1.0
    remaining = iter(scores)
    segments = [""] * len(explanation.diff.original)
    for piece in cut_into_pieces(explanation.diff):
        if piece.kind != "edit":
            shown = piece.new or piece.old if piece.kind == "space" else piece.new
            segments[piece.segment] += escape(shown)
            continue
        score = next(remaining)
        shade = (
            f"rgba({_AGAINST if score < 0 else _TOWARD},{0.1 + 0.45 * abs(score) / largest:.2f})"
        )
        old = f"<del>{escape(visible(piece.old))}</del>" if piece.old else ""
        new = f"<ins><b>{escape(visible(piece.new))}</b></ins>" if piece.new else ""
        segments[piece.segment] += (
            f'<span title="{signed(score)}" style="background:{shade};border-radius:4px;'
            f'padding:1px 3px">{" ".join(filter(None, (old, new)))}</span>'
        )
    style = "white-space:pre-wrap;font-size:16px;line-height:1.9"
    return "".join(f'<div dir="auto" style="{style}">{segment}</div>' for segment in segments)


def _table(explanation: Explanation) -> str:
    columns = [(scores, ranks(scores)) for scores in explanation.scores.values()]
    titles = [escape(METHOD_TITLES.get(method, method)) for method in explanation.scores]
    header = ["Change", *(cell for title in titles for cell in (title, "Rank"))]
    rows = []
    for i in best_first(columns[0][0]) if columns else range(len(explanation.edits)):
        edit = explanation.edits[i]
        change = f"{text(visible(edit.original))} → {text(visible(edit.replacement))}"
        values = [cell for scores, order in columns for cell in (signed(scores[i]), str(order[i]))]
        rows.append([change + (" (not read)" if edit.unread else ""), *values])
    return table(header, rows) + (
        f"A positive score (blue) moves the prediction toward {text(explanation.target)}; a "
        "negative one (orange), against it."
    )
