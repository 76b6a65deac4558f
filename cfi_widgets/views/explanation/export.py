"""An explanation as static HTML, a page, a figure or a table."""

import os
from collections.abc import Sequence
from html import escape

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.ranking import METHOD_TITLES, best_first
from cfi_widgets.text.diff import Diff, cut_into_pieces
from cfi_widgets.views.explanation.diff_svg import diff_svg
from cfi_widgets.views.explanation.payload import ExplanationPage, Mention
from cfi_widgets.views.explanation.view import (
    change_of,
    editor_view,
    largest_of,
    meaning_of,
    outcome_of,
    parts_of,
    top_classes,
)
from cfi_widgets.views.export import page, to_csv, write_by_suffix
from cfi_widgets.views.formatting import fixed, signed, visible
from cfi_widgets.views.html import card, table, text

_TOWARD, _AGAINST = "47,111,222", "224,120,32"
_ALONE_AND_WITHOUT = (
    " Alone is the change with only this edit. Without is the change that is lost when only this "
    "edit is left out."
)
# For screen readers, and for hosts that strip styles.
_UNSEEN_ARROW = ' <span style="font-size:0">→ </span>'
_NOTHING = " ∅ stands for no words."


def to_html(explanation: Explanation) -> str:
    e = explanation
    predictions = [
        f"{side.capitalize()}: "
        + ", ".join(f"{text(label)} {fixed(p)}" for label, p in top_classes(e, side))
        for side in ("original", "counterfactual")
    ]
    parts = [
        f"<b>{text(e.source)} → {text(e.predicted)}</b> · {escape(outcome_of(e))} · "
        + escape(change_of(e)),
        " · ".join(predictions) if len(e.probabilities["original"]) > 2 else "",
        *(f"⚠ {text(warning)}" for warning in e.warnings),
        _diff(e),
        _summary(e),
        escape(meaning_of(e)),
        _table(e) if e.edits else "No edits.",
    ]
    return card(filter(None, parts))


def _leading(explanation: Explanation) -> Sequence[float]:
    return next(iter(explanation.scores.values()), (0.0,) * len(explanation.edits))


def _shaded(words: str, score: float, largest: float) -> str:
    hue = _AGAINST if score < 0 else _TOWARD
    shade = f"rgba({hue},{0.1 + 0.45 * abs(score) / (largest or 1):.2f})"
    style = f"background:{shade};border-radius:4px;padding:1px 3px"
    return f'<span title="{signed(score, 3, largest)}" style="{style}">{words}</span>'


def _marked(old: str, new: str, between: str = " ") -> str:
    struck = old and f"<del>{escape(visible(old))}</del>"
    added = new and f"<ins><b>{escape(visible(new))}</b></ins>"
    return between.join(filter(None, (struck, added)))


def _diff(explanation: Explanation) -> str:
    scores = _leading(explanation)
    remaining, largest = iter(scores), largest_of(scores)
    segments = [""] * len(explanation.diff.original)
    for piece in cut_into_pieces(explanation.diff):
        if piece.kind == "edit":
            shown = _shaded(_marked(piece.old, piece.new), next(remaining), largest)
        else:
            shown = escape(piece.new or piece.old if piece.kind == "space" else piece.new)
        segments[piece.segment] += shown
    style = "white-space:pre-wrap;font-size:16px;line-height:1.9"
    return "".join(f'<div dir="auto" style="{style}">{segment}</div>' for segment in segments)


def _summary(e: Explanation) -> str:
    def drawn(part: str | Mention) -> str:
        if isinstance(part, str):
            return escape(part)
        words = _marked(*part["sides"], _UNSEEN_ARROW) if part["sides"] else escape(part["name"])
        return _shaded(f"<bdi>{words}</bdi>", scores[part["piece"]], largest_of(scores))

    scores, claims = _leading(e), e.findings.claims if e.findings and e.edits else ()
    return " ".join("".join(map(drawn, parts_of(c, e, range(len(scores))))) for c in claims)


def _table(explanation: Explanation) -> str:
    findings = explanation.findings
    names = [
        f"{text(visible(edit.original))} → {text(visible(edit.replacement))}"
        + (" (not read)" if edit.unread else "")
        for edit in explanation.edits
    ]
    columns = [("Change", names)]
    for method, scores in explanation.scores.items():
        columns.append((escape(METHOD_TITLES.get(method, method)), _cells(scores)))
    if findings:
        beside = [s for method, c in explanation.scores.items() if method != "tigtec" for s in c]
        columns += [
            ("Alone", _cells(findings.alone, [*findings.without, *beside])),
            ("Without", _cells(findings.without, [*findings.alone, *beside])),
        ]
    order = best_first(_leading(explanation))
    rows = ([cells[i] for _, cells in columns] for i in order)
    return table((title for title, _ in columns), rows) + (
        f"A positive score (blue) moves the prediction toward {text(explanation.target)}; a "
        f"negative one (orange), against it.{_ALONE_AND_WITHOUT if findings else ''}"
        + (_NOTHING if any(not (e.original and e.replacement) for e in explanation.edits) else "")
    )


def _cells(values: Sequence[float | None], beside: Sequence[float | None] = ()) -> list[str]:
    largest = largest_of([*values, *beside])
    return ["–" if value is None else signed(value, 3, largest) for value in values]


def export(explanation: Explanation, path: str | os.PathLike[str], method: str) -> None:
    title = f"{explanation.source} → {explanation.predicted}"
    content = ExplanationPage(view=editor_view(explanation), method=method)
    write_by_suffix(
        path,
        html=lambda: page("editor", title, to_html(explanation), content),
        svg=lambda: diff_svg(explanation, method),
        csv=lambda: to_csv(explanation.to_frame()),
    )


def ranking_csv(explanation: Explanation, diff: Diff, order: Sequence[int]) -> str:
    """The edits that are on, in the `order` of their pieces, and numbered as on the screen."""
    shown = [(i, piece) for i, piece in enumerate(cut_into_pieces(diff)) if piece.kind == "edit"]
    numbers = {i: n for n, (i, piece) in enumerate(shown, 1) if diff.changes[piece.index].on}
    frame = explanation.to_frame().set_axis(list(numbers.values())).rename_axis("edit")
    rows = [numbers[piece] for piece in dict.fromkeys([*order, *numbers]) if piece in numbers]
    return to_csv(frame.loc[rows])
