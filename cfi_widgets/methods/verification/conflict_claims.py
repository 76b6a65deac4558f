"""Say which edits pull against each other, and where real texts contradict IG-CFI."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from cfi_widgets.methods.case import Subset
from cfi_widgets.methods.verification.evidence import Evidence
from cfi_widgets.methods.verification.names import figures
from cfi_widgets.methods.verification.sufficient import without
from cfi_widgets.results.findings import Claim
from cfi_widgets.results.ranking import METHOD_TITLES, best_first

_MOST_OPPONENTS = 2
# An opponent has a negative Shapley value of at least this share of the values' summed sizes.
_SLIGHT = 0.02
# Two edits cancel if one moves the output by this share of its span, and the pair by at most this
# share of that.
_LARGE, _LEFT_OVER = 0.25, 0.15
# IG-CFI puts one edit far above another from this share of its scores' summed sizes.
_FAR = 0.25


def conflicts(evidence: Evidence) -> Iterator[Claim]:
    pair = _cancelling(evidence)
    opponents = [e for e in best_first(evidence.shapley)[::-1] if evidence.shapley[e] < 0]
    if pair:
        yield _cancel_claim(evidence, *pair)
    claims = (_against(evidence, edit) for edit in opponents if edit not in pair)
    for _, claim in zip(range(_MOST_OPPONENTS), filter(None, claims), strict=False):
        yield claim


def worth_trying(evidence: Evidence) -> list[Subset]:
    """The texts that would back a claim, where not all can be tried."""
    everything = evidence.measured.everything
    worst = [e for e in best_first(evidence.shapley)[::-1] if evidence.shapley[e] < 0]
    strongest = (best_first([change or 0.0 for change in evidence.alone])[0],)
    bases = dict.fromkeys([*evidence.sufficient[:1], strongest])
    opposed = [tuple(sorted({*base, edit})) for edit in worst[:_MOST_OPPONENTS] for base in bases]
    return [without(everything, *set().union(*evidence.sufficient)), *opposed]


def _cancelling(evidence: Evidence) -> Subset:
    """An edit that does much alone, and another that takes it back."""
    found = []
    for subset in (s for s in evidence.measured.subsets if len(s) == 2):
        for first, second in permutations(subset):
            alone, both = evidence.alone[first] or 0.0, evidence.gain((), subset) or 0.0
            is_large = abs(alone) >= max(_LARGE * evidence.span, evidence.notable)
            if is_large and abs(both) <= _LEFT_OVER * abs(alone) and not evidence.flips(subset):
                found.append((alone, -abs(both), first, second))
    return max(found)[2:] if found else ()


def _cancel_claim(evidence: Evidence, first: int, second: int) -> Claim:
    names, pair = evidence.names, tuple(sorted((first, second)))
    before, alone, both = figures(map(evidence.measured.output, [(), (first,), pair]))
    is_opponent = evidence.shapley[second] < 0 < (evidence.alone[first] or 0.0)
    who = f"{names(second)} works against {names(first)}, and they" if is_opponent else names(*pair)
    return Claim(
        f"{who} cancel out: {evidence.quantity} goes from {before} to {alone} with "
        f"{names(first)} alone, and back to {both} with both.",
        pair,
    )


def _against(evidence: Evidence, edit: int) -> Claim | None:
    measured, everything = evidence.measured, evidence.measured.everything
    others = without(everything, edit)
    goal = "the flip" if any(map(measured.flips, measured.subsets)) else evidence.target
    opening = f"{evidence.names(edit)} works against {goal}:"
    if evidence.flips(others) and not evidence.flips(everything):
        rest = "edit flips" if len(others) == 1 else "edits flip"
        return Claim(f"{opening} without it, the other {rest} it.", (edit,))
    # Almost any edit can tip a set that barely flips.
    if -evidence.shapley[edit] < _SLIGHT * sum(map(abs, evidence.shapley)):
        return None
    for subset in evidence.sufficient:
        if evidence.flips(tuple(sorted({*subset, edit}))) is False:
            return Claim(f"{opening} added to {evidence.names(*subset)}, it undoes it.", (edit,))
    for context, before, after in (
        ("added to all the others", others, everything),
        ("alone", (), (edit,)),
    ):
        if (evidence.gain(before, after) or 0.0) <= -evidence.notable:
            high, low = figures(map(measured.output, (before, after)))
            text = f"{opening} {context}, it lowers {evidence.quantity} from {high} to {low}."
            return Claim(text, (edit,))
    return None


def against_ig(evidence: Evidence, scores: Sequence[float]) -> Iterator[Claim]:
    """An edit that does more on real texts than IG-CFI's first, or as much as one far above it."""
    if len(scores) < 2:
        return
    top, names, title = best_first(scores)[0], evidence.names, METHOD_TITLES["ig"]
    for rival in without(tuple(best_first(evidence.shapley)), top):
        how = _comparison(evidence, rival, top)
        is_far = scores[top] - scores[rival] >= _FAR * sum(map(abs, scores))
        if how == "more" or (how == "as much" and is_far):
            high, low = figures([scores[top], scores[rival]])
            yield Claim(
                f"{title} ranks {names(top)} above {names(rival)} ({high} against {low}), but on "
                f"real texts {names(rival)} does {how}{_support(evidence, rival, top)}.",
                tuple(sorted((top, rival))),
            )
            return


def _comparison(evidence: Evidence, rival: int, top: int) -> str | None:
    """By Shapley values where they are exact, and else both alone and when left out."""
    if evidence.is_whole:
        effects = [(evidence.shapley[rival], evidence.shapley[top])]
    else:
        sides = [(side[rival], side[top]) for side in (evidence.alone, evidence.without)]
        effects = [(a, b) for a, b in sides if a is not None and b is not None]
        if len(effects) < len(sides) or evidence.shapley[rival] <= 0:
            return None
    leads = [ours - theirs for ours, theirs in effects]
    if min(leads) <= -evidence.notable or max(ours for ours, _ in effects) < evidence.notable:
        return None
    is_ahead = max(leads) >= evidence.notable and evidence.shapley[rival] > evidence.shapley[top]
    return "more" if is_ahead else "as much"


def _support(evidence: Evidence, rival: int, top: int) -> str:
    if evidence.is_whole:
        ours, theirs = figures([evidence.shapley[rival], evidence.shapley[top]])
        return f" (Shapley values of {ours} and {theirs})"
    ways = {"alone, it adds": evidence.alone, "leaving it out costs": evidence.without}
    way = max(ways, key=lambda way: (ways[way][rival] or 0.0) - (ways[way][top] or 0.0) / 2)
    ours, theirs = figures([ways[way][rival] or 0.0, ways[way][top] or 0.0])
    return f" ({way} {ours} against {theirs})"
