"""One text of a comparison: its line in a list, and its explanations side by side."""

from cfi_widgets.results.compared_corpora import ComparedCorpora
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.matched_rows import ScoredEdit
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.text.diff import Edit
from cfi_widgets.text.pieces import cut_into_pieces
from cfi_widgets.views.comparison.payload import RowView, Side, SideBySide, Stretch
from cfi_widgets.views.formatting import fixed, shortened, signed, visible

_ABSENT = "not explained"
_VERDICTS = {True: "meaning changed", False: "same meaning"}


def row_view(compared: ComparedCorpora, place: int, moved: ScoredEdit | None) -> RowView:
    match = compared.matches[place]
    first = match.present[0]
    words = ""
    if moved:
        pairs = zip(compared.names, _scores(compared, place, moved, 2), strict=True)
        scores = ", ".join(f"{name} {score}" for name, score in pairs)
        words = f"{shortened(_name(moved.edit), 60)}, toward {match.target}: {scores}"
    return {
        "id": place,
        "row": str(first.row),
        "text": shortened(" ".join(" | ".join(first.diff.original).split()), 120),
        "predictions": [_prediction(e) for e in match.explanations],
        "moved": words,
    }


def side_by_side(compared: ComparedCorpora, place: int) -> SideBySide:
    if not 0 <= place < len(compared.matches):
        raise ValueError(f"There is no text {place}. Reload the page.")
    match, method = compared.matches[place], compared.grouping.method
    shown = [a or e for a, e in zip(match.aligned, match.explanations, strict=True)]
    largest = max((abs(s) for e in shown if e for s in e.scores[method]), default=0.0) or 1.0
    sides: list[Side] = [
        {
            "name": str(name),
            "prediction": _prediction(given),
            "facts": _facts(given, e) if given and e else [],
            "text": _stretches(e, method, largest) if e else [],
        }
        for name, given, e in zip(compared.names, match.explanations, shown, strict=True)
    ]
    edits = []
    for scored in match.scored_edits():
        gap = "–" if scored.difference is None else signed(scored.difference, 3, largest)
        edits.append((_name(scored.edit), [*_scores(compared, place, scored, 3, largest), gap]))
    return {
        "id": place,
        "note": compared.note_on(match),
        "sides": sides,
        "caption": f"{METHOD_TITLES.get(method, method)} toward {match.target}",
        "edits": edits,
    }


def _name(edit: Edit) -> str:
    return f"{visible(edit.original)} → {visible(edit.replacement)}"


def _prediction(explanation: Explanation | None) -> str:
    if explanation is None:
        return _ABSENT
    if explanation.source == explanation.predicted:
        return f"stays {explanation.source}"
    return f"{explanation.source} → {explanation.predicted}"


def _scores(
    compared: ComparedCorpora,
    place: int,
    scored: ScoredEdit,
    digits: int,
    largest: float | None = None,
) -> list[str]:
    match, cells = compared.matches[place], []
    for score, given, aligned in zip(scored.scores, match.explanations, match.aligned, strict=True):
        if score is not None:
            cells.append(signed(score, digits, largest))
        else:
            cells.append("no such edit" if aligned else "other target" if given else _ABSENT)
    return cells


def _facts(given: Explanation, shown: Explanation) -> list[str]:
    facts = [f"p({shown.target}) {fixed(shown.p_original)} → {fixed(shown.p_counterfactual)}"]
    if given.confirmed is not None:
        facts.append(_VERDICTS[given.confirmed])
    if given.cut:
        facts.append("the end was not read")
    return facts


def _stretches(explanation: Explanation, method: str, largest: float) -> list[Stretch]:
    stretches, kept, segment = [], "", 0
    scores = iter(explanation.scores[method])
    for piece in cut_into_pieces(explanation.diff):
        kept += "\n" * (piece.segment - segment)
        segment = piece.segment
        if piece.kind != "edit":
            kept += piece.new or piece.old * (piece.kind == "space")
            continue
        score = next(scores)
        old, new = (side and visible(side) for side in (piece.old, piece.new))
        stretches.append(
            Stretch(kept, old, new, signed(score, 2, largest), round(score / largest, 2))
        )
        kept = ""
    return [*stretches, Stretch(kept, "", "", "", 0.0)]
