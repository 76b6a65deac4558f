"""Say which edits pull against each other, and where real texts contradict IG-CFI."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from cfi_widgets.methods.case import Subset
from cfi_widgets.methods.verification.names import figures
from cfi_widgets.methods.verification.observations import Observations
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


def conflicts(observed: Observations) -> Iterator[Claim]:
    pair = _cancelling(observed)
    opponents = [e for e in best_first(observed.shapley)[::-1] if observed.shapley[e] < 0]
    if pair:
        yield _cancel_claim(observed, *pair)
    claims = (_against(observed, edit) for edit in opponents if edit not in pair)
    for _, claim in zip(range(_MOST_OPPONENTS), filter(None, claims), strict=False):
        yield claim


def worth_trying(observed: Observations) -> list[Subset]:
    """The texts that would back a claim, where not all can be tried."""
    everything = observed.measured.everything
    worst = [e for e in best_first(observed.shapley)[::-1] if observed.shapley[e] < 0]
    strongest = (best_first([change or 0.0 for change in observed.alone])[0],)
    bases = dict.fromkeys([*observed.sufficient[:1], strongest])
    opposed = [tuple(sorted({*base, edit})) for edit in worst[:_MOST_OPPONENTS] for base in bases]
    return [without(everything, *set().union(*observed.sufficient)), *opposed]


def _cancelling(observed: Observations) -> Subset:
    """An edit that does much alone, and another that takes it back."""
    found = []
    for subset in (s for s in observed.measured.subsets if len(s) == 2):
        for first, second in permutations(subset):
            alone, both = observed.alone[first] or 0.0, observed.gain((), subset) or 0.0
            is_large = abs(alone) >= max(_LARGE * observed.span, observed.notable)
            if is_large and abs(both) <= _LEFT_OVER * abs(alone) and not observed.flips(subset):
                found.append((alone, -abs(both), first, second))
    return max(found)[2:] if found else ()


def _cancel_claim(observed: Observations, first: int, second: int) -> Claim:
    names, pair = observed.names, tuple(sorted((first, second)))
    before, alone, both = figures(map(observed.measured.output, [(), (first,), pair]))
    # Where each edit undoes the other, a Shapley value is zero, and its sign is mere rounding.
    is_negative = observed.shapley[second] < -_SLIGHT * observed.span
    is_opponent = is_negative and (observed.alone[first] or 0.0) > 0
    who = f"{names(second)} works against {names(first)}, and they" if is_opponent else names(*pair)
    return Claim(
        f"{who} cancel out: {observed.quantity} goes from {before} to {alone} with "
        f"{names(first)} alone, and back to {both} with both.",
        pair,
    )


def _against(observed: Observations, edit: int) -> Claim | None:
    measured, everything = observed.measured, observed.measured.everything
    others = without(everything, edit)
    goal = "the flip" if any(map(measured.flips, measured.subsets)) else observed.target
    opening = f"{observed.names(edit)} works against {goal}:"
    if observed.flips(others) and not observed.flips(everything):
        rest = "edit flips" if len(others) == 1 else "edits flip"
        return Claim(f"{opening} without it, the other {rest} it.", (edit,))
    # Almost any edit can tip a set that barely flips.
    if -observed.shapley[edit] < _SLIGHT * sum(map(abs, observed.shapley)):
        return None
    for subset in observed.sufficient:
        if observed.flips(tuple(sorted({*subset, edit}))) is False:
            return Claim(f"{opening} added to {observed.names(*subset)}, it undoes it.", (edit,))
    for context, before, after in (
        ("added to all the others", others, everything),
        ("alone", (), (edit,)),
    ):
        if (observed.gain(before, after) or 0.0) <= -observed.notable:
            high, low = figures(map(measured.output, (before, after)))
            text = f"{opening} {context}, it lowers {observed.quantity} from {high} to {low}."
            return Claim(text, (edit,))
    return None


def against_ig(observed: Observations, scores: Sequence[float]) -> Iterator[Claim]:
    """An edit that does more on real texts than IG-CFI's first, or as much as one far above it."""
    if len(scores) < 2:
        return
    top, names, title = best_first(scores)[0], observed.names, METHOD_TITLES["ig"]
    for rival in without(tuple(best_first(observed.shapley)), top):
        how = _comparison(observed, rival, top)
        is_far = scores[top] - scores[rival] >= _FAR * sum(map(abs, scores))
        if how == "more" or (how == "as much" and is_far):
            high, low = figures([scores[top], scores[rival]])
            yield Claim(
                f"{title} ranks {names(top)} above {names(rival)} ({high} against {low}), but on "
                f"real texts {names(rival)} does {how}{_support(observed, rival, top)}.",
                tuple(sorted((top, rival))),
            )
            return


def _comparison(observed: Observations, rival: int, top: int) -> str | None:
    """By Shapley values where they are exact, and else both alone and when left out."""
    if observed.is_whole:
        effects = [(observed.shapley[rival], observed.shapley[top])]
    else:
        sides = [(side[rival], side[top]) for side in (observed.alone, observed.without)]
        effects = [(a, b) for a, b in sides if a is not None and b is not None]
        if len(effects) < len(sides) or observed.shapley[rival] <= 0:
            return None
    leads = [ours - theirs for ours, theirs in effects]
    if min(leads) <= -observed.notable or max(ours for ours, _ in effects) < observed.notable:
        return None
    is_ahead = max(leads) >= observed.notable and observed.shapley[rival] > observed.shapley[top]
    return "more" if is_ahead else "as much"


def _support(observed: Observations, rival: int, top: int) -> str:
    if observed.is_whole:
        ours, theirs = figures([observed.shapley[rival], observed.shapley[top]])
        return f" (Shapley values of {ours} and {theirs})"
    ways = {"alone, it adds": observed.alone, "leaving it out costs": observed.without}
    way = max(ways, key=lambda way: (ways[way][rival] or 0.0) - (ways[way][top] or 0.0) / 2)
    ours, theirs = figures([ways[way][rival] or 0.0, ways[way][top] or 0.0])
    return f" ({way} {ours} against {theirs})"
