"""An explanation as the payload that the editor draws. A widget adds the live part."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cfi_widgets.results.explanation import Claim, Explanation, Judgement
from cfi_widgets.results.ranking import METHOD_TITLES, ranks
from cfi_widgets.text.diff import Change, Diff, cut_into_pieces
from cfi_widgets.views.explanation.payload import (
    AgreementView,
    EditorView,
    FindingsView,
    Mention,
    MethodView,
    RankedScore,
    RawPiece,
)
from cfi_widgets.views.formatting import fixed, signed, significant

_SHOWN_CLASSES = 3
_LONGEST_DRAWN = 40
_MOST_DIGITS = 7
_BARELY = 0.01
_ONLY_AN_OPINION = "This flip is the model's opinion: the meaning may not have changed."


class Draft(NamedTuple):
    """How an explanation that is being edited differs from a finished one."""

    diff: Diff
    """With the edits that are switched off."""
    methods: tuple[str, ...]
    """With those that have yet to be computed."""
    earlier: Explanation
    """Until a method's scores arrive, the edits that remain keep this one's."""
    provisional: Mapping[str, Sequence[float]]


def top_classes(explanation: Explanation, side: str) -> list[tuple[str, float]]:
    ranked = sorted(explanation.probabilities[side].items(), key=lambda item: -item[1])
    return ranked[:_SHOWN_CLASSES]


def revision_of(diff: Diff) -> str:
    """Names the pieces of a diff. Switching an edit off moves none, so it keeps the name."""
    return str(hash(tuple((c.segment, c.start, c.end, c.text, c.seen) for c in diff.changes)))


def editor_view(shown: Explanation, draft: Draft | None = None) -> EditorView:
    diff, methods, earlier, provisional = draft or Draft(shown.diff, tuple(shown.scores), shown, {})
    segments, edit_pieces = _segments(diff)
    indices = [i for i, change in enumerate(diff.changes) if change.is_edit]
    pieces = [edit_pieces[i] for i in indices]
    unread = {indices[i] for i in shown.unread}
    scores = _scores(shown.diff, {**provisional, **shown.scores}, diff, edit_pieces)
    if earlier is not shown and scale_of(earlier) == scale_of(shown):
        for piece, old in _scores(earlier.diff, earlier.scores, diff, edit_pieces).items():
            scores[piece] = old | scores.get(piece, {})
    findings = shown.findings
    alone = dict(zip(pieces, findings.alone, strict=True)) if findings else {}
    without = dict(zip(pieces, findings.without, strict=True)) if findings else {}
    return {
        "revision": revision_of(diff),
        "source": shown.source,
        "predicted": shown.predicted,
        "target": shown.target,
        "flipped": shown.flipped,
        "outcome": outcome_of(shown),
        "probabilities": probabilities_of(shown),
        "logits": logits_of(shown),
        "scale": scale_of(shown),
        "meaning": meaning_of(shown),
        "confirmed": shown.confirmed,
        "verdict": shown.verdict,
        "findings": _findings(shown, pieces),
        "classes": [top_classes(shown, side) for side in ("original", "counterfactual")],
        "texts": list(diff.counterfactual),
        "segments": segments,
        "edits": [
            {
                "piece": piece,
                "on": diff.changes[i].on,
                "unread": i in unread,
                "scores": scores.get(piece, {}),
                "alone": alone.get(piece),
                "without": without.get(piece),
            }
            for i, piece in edit_pieces.items()
        ],
        "methods": [_method(method, shown, method in provisional) for method in methods],
        "output": shown.settings["output"],
        "stale": all(method not in shown.scores for method in methods),
        "agreement": _agreement(shown, methods),
        "steps": [
            {"probability": s.probability, "cost": s.cost, "pieces": [pieces[i] for i in s.edits]}
            for s in shown.steps
        ],
        "curves": {},
        "guarantee": shown.details.get("sparsify", {}).get("guarantee"),
        "warnings": list(dict.fromkeys(shown.warnings)),
        "live": None,
    }


def _segments(diff: Diff) -> tuple[list[list[RawPiece]], dict[int, int]]:
    """The pieces of each segment, and the number of the piece that shows each change."""
    segments: list[list[RawPiece]] = [[] for _ in diff.original]
    edit_pieces = {}
    for number, piece in enumerate(cut_into_pieces(diff)):
        kind, old, new = piece.kind, piece.old, piece.new
        segments[piece.segment].append((kind, old) if old == new else (kind, old, new))
        if piece.kind == "edit":
            edit_pieces[piece.index] = number
    return segments, edit_pieces


def _scores(
    scored: Diff, scores: Mapping[str, Sequence[float]], diff: Diff, edit_pieces: dict[int, int]
) -> dict[int, dict[str, RankedScore]]:
    positions: dict[Change, list[int]] = {}
    for position, change in enumerate(scored.edit_changes):
        positions.setdefault(change, []).append(position)
    ranked = {method: ranks(column) for method, column in scores.items()}
    result = {}
    for index, piece in edit_pieces.items():
        if matches := positions.get(diff.changes[index]):
            at = matches.pop(0)
            result[piece] = {m: RankedScore(scores[m][at], ranked[m][at]) for m in ranked}
    return result


def _findings(shown: Explanation, pieces: list[int]) -> FindingsView | None:
    if shown.findings is None:
        return None
    return {
        "claims": [
            {"parts": parts_of(claim, shown, pieces), "pieces": [pieces[i] for i in claim.edits]}
            for claim in shown.findings.claims
        ],
        "complete": shown.findings.complete,
    }


def _method(method: str, scored: Explanation, provisional: bool) -> MethodView:
    details = scored.details.get(method, {})
    return {
        "name": method,
        "title": METHOD_TITLES.get(method, method),
        "sum": sum(scored.scores[method]) if method in scored.scores else None,
        "provisional": provisional,
        "residual": scored.residual.get(method, 0.0),
        "replayed": details.get("order") == "replayed",
        "standIn": scored.stand_ins.get(method),
    }


def _agreement(scored: Explanation, methods: tuple[str, ...]) -> list[AgreementView]:
    names = [method for method in methods if method in scored.scores]
    rows: list[AgreementView] = []
    for other in names[1:]:
        spearman, kendall = scored.agreement(names[0], other)
        values = None if math.isnan(spearman) else (spearman, kendall)
        rows.append({"methods": (names[0], other), "values": values})
    return rows


def outcome_of(e: Explanation) -> str:
    if e.flipped:
        return "Flipped"
    if e.predicted == e.source:
        return "Not flipped"
    if e.source == e.target:
        return f"Changed away from the target, {e.target}"
    return f"Changed, but not to the target, {e.target}"


def probabilities_of(e: Explanation) -> str:
    """The target's, before and after, with enough digits to show a small change."""
    pair = e.p_original, e.p_counterfactual
    change = abs(pair[1] - pair[0])
    if max(pair) < _BARELY:
        return " → ".join(map(significant, pair))
    digits = min(1 - math.floor(math.log10(change)), _MOST_DIGITS) if 0 < change < _BARELY else 3
    return " → ".join(fixed(p, digits) for p in pair)


def logits_of(e: Explanation) -> str:
    """The output before and after, unless that is the probability."""
    return " → ".join(signed(end, 2, 1) for end in e.ends) if scale_of(e) else ""


def scale_of(e: Explanation) -> str:
    """What the scores are on, unless that is the probability."""
    output = e.settings["output"]
    return {"probability": "", "margin": f"margin over {e.rival}"}.get(output, output)


def change_of(e: Explanation) -> str:
    """The target's probability before and after, and the output if that is another."""
    change = f"p({e.target}) {probabilities_of(e)}"
    return f"{change} · {scale_of(e)} {logits_of(e)}" if scale_of(e) else change


def parts_of(claim: Claim, e: Explanation, pieces: Sequence[int]) -> list[str | Mention]:
    """The sentence, cut around the edits that it names."""
    parts: list[str | Mention] = []
    done = 0
    for index, start, end in claim.mentions:
        sides = e.edits[index].original.strip(), e.edits[index].replacement.strip()
        is_drawn = 0 < max(map(len, sides)) <= _LONGEST_DRAWN
        name = claim.text[start:end]
        mention = Mention(piece=pieces[index], name=name, sides=sides if is_drawn else None)
        parts += [claim.text[done:start], mention]
        done = end
    return [*parts, claim.text[done:]]


def largest_of(values: Iterable[float | None]) -> float:
    return max((abs(value) for value in values if value is not None), default=0.0)


def meaning_of(e: Explanation) -> str:
    """Whether the meaning changed, by a person's word or the judge's."""
    if e.verdict is not None:
        marked = "the meaning changed" if e.verdict else "the meaning is the same"
        if e.judgement is None:
            return f"Marked by hand: {marked}."
        before, after = e.judgement.original, e.judgement.counterfactual
        return (
            f"Marked by hand: {marked}. This overrides the judge, which reads {before} → {after}."
        )
    if e.judgement and e.edits:
        return _judged(e, e.judgement)
    return _ONLY_AN_OPINION if e.flipped and "search" in e.details else ""


def _judged(e: Explanation, judgement: Judgement) -> str:
    before, after = judgement.original, judgement.counterfactual
    if before != e.source:
        return f"The judge cannot tell: it reads the original as {before}, not as {e.source}."
    if after == before and not judgement.read_all:
        return "The judge cannot tell: some edits lie past the length that it reads."
    if after == e.predicted == e.source:
        return f"The judge too still reads {after}."
    if after == e.predicted and e.flipped:
        return f"The judge agrees: it too goes from {before} to {after}."
    if after == e.predicted:
        return f"The judge too goes from {before} to {after}."
    if after == before:
        return f"The judge does not agree: it still reads {after}, so this may only fool the model."
    return f"The judge does not agree: it goes from {before} to {after}."
