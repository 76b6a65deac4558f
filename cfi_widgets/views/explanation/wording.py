"""What every view of an explanation says of its outcome."""

import math
import sys
from collections.abc import Iterable

from cfi_widgets.results.explanation import Explanation, Judgement
from cfi_widgets.views.formatting import fixed, signed, significant

_MOST_DIGITS = 7
_BARELY = 0.01
_ONLY_AN_OPINION = "This flip is the model's opinion: the meaning may not have changed."


def outcome(e: Explanation) -> str:
    if e.flipped:
        return "Flipped"
    if e.predicted == e.source:
        return "Not flipped"
    if e.source == e.target:
        return f"Changed away from the target, {e.target}"
    return f"Changed, but not to the target, {e.target}"


def probabilities(e: Explanation) -> str:
    """The target's, before and after, with enough digits to show a small change."""
    pair = e.p_original, e.p_counterfactual
    change = abs(pair[1] - pair[0])
    if max(pair) < _BARELY:
        return " → ".join(map(significant, pair))
    digits = min(1 - math.floor(math.log10(change)), _MOST_DIGITS) if 0 < change < _BARELY else 3
    return " → ".join(fixed(p, digits) for p in pair)


def logits(e: Explanation) -> str:
    """The target's, before and after, if the scores are on the logit."""
    if e.settings["output"] != "logit":
        return ""
    sides = {"original": e.p_original, "counterfactual": e.p_counterfactual}
    return " → ".join(signed(_logit(e, side, p), 2) for side, p in sides.items())


def _logit(e: Explanation, side: str, p: float) -> float:
    # Near 1, the other classes' probabilities have digits that 1 − p has lost.
    rest = sum(q for label, q in e.probabilities[side].items() if label != e.target)
    if e.settings.get("multi_label"):
        rest = 1 - p
    return math.log(max(p, sys.float_info.min)) - math.log(max(rest, sys.float_info.min))


def largest(values: Iterable[float | None]) -> float:
    return max((abs(value) for value in values if value is not None), default=0.0)


def meaning(e: Explanation) -> str:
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
