"""An explanation as a fragment of HTML."""

from collections.abc import Sequence
from html import escape

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.ranking import METHOD_TITLES, best_first, ranks
from cfi_widgets.text.pieces import cut_into_pieces
from cfi_widgets.views.explanation import wording
from cfi_widgets.views.explanation.editor_view import top_classes
from cfi_widgets.views.formatting import fixed, signed, terse, visible
from cfi_widgets.views.html import card, table, text

_TOWARD, _AGAINST = "47,111,222", "224,120,32"
_ALONE_AND_WITHOUT = (
    " Alone is the change with only this edit. Without is the change that is lost when only this "
    "edit is left out."
)


def explanation_html(explanation: Explanation) -> str:
    e = explanation
    logits, meaning = wording.logits(e), wording.meaning(e)
    predictions = [
        f"{side.capitalize()}: "
        + ", ".join(f"{text(label)} {fixed(p)}" for label, p in top_classes(e, side))
        for side in ("original", "counterfactual")
    ]
    parts = [
        f"<b>{text(e.source)} → {text(e.predicted)}</b> · {escape(wording.outcome(e))} · "
        f"p({text(e.target)}) {wording.probabilities(e)}{logits and f' · logit {logits}'}",
        " · ".join(predictions) if len(e.probabilities["original"]) > 2 else "",
        *(f"⚠ {text(warning)}" for warning in e.warnings),
        _diff(e),
        escape(e.findings.summary) if e.findings and e.edits else "",
        escape(meaning),
        _table(e) if e.edits else "No edits.",
    ]
    return card(filter(None, parts))


def _diff(explanation: Explanation) -> str:
    scores = next(iter(explanation.scores.values()), (0.0,) * len(explanation.edits))
    largest = wording.largest(scores) or 1.0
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
            f'<span title="{signed(score, 3, largest)}" style="background:{shade};'
            f'border-radius:4px;padding:1px 3px">{" ".join(filter(None, (old, new)))}</span>'
        )
    style = "white-space:pre-wrap;font-size:16px;line-height:1.9"
    return "".join(f'<div dir="auto" style="{style}">{segment}</div>' for segment in segments)


def _table(explanation: Explanation) -> str:
    findings = explanation.findings
    names = [
        f"{text(visible(edit.original))} → {text(visible(edit.replacement))}"
        + (" (not read)" if edit.unread else "")
        for edit in explanation.edits
    ]
    columns = [("Change", names)]
    for method, scores in explanation.scores.items():
        title = escape(METHOD_TITLES.get(method, method))
        columns += [(title, _cells(scores)), ("Rank", list(map(str, ranks(scores))))]
    if findings:
        cells = _cells([*findings.alone, *findings.without])
        columns += [("Alone", cells[: len(names)]), ("Without", cells[len(names) :])]
    order = best_first(next(iter(explanation.scores.values()), [0.0] * len(names)))
    rows = ([cells[i] for _, cells in columns] for i in order)
    return table((title for title, _ in columns), rows) + (
        f"A positive score (blue) moves the prediction toward {text(explanation.target)}; a "
        f"negative one (orange), against it.{_ALONE_AND_WITHOUT if findings else ''}"
    )


def _cells(values: Sequence[float | None]) -> list[str]:
    largest = wording.largest(values)
    return ["–" if value is None else terse(value, 3, largest) for value in values]
