"""Say which edits flip the label, which pull against each other, and where IG-CFI errs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.methods.case import Subset
from cfi_widgets.methods.subsets.exact import as_table
from cfi_widgets.methods.verify.observations import Observations, counted, figures, number
from cfi_widgets.methods.verify.sufficient import without
from cfi_widgets.results.explanation import Claim
from cfi_widgets.results.ranking import METHOD_TITLES, best_first

_MOST_NAMED_SETS = 2
# An edit does next to nothing if it never moves the output by this share of its span.
_SLIGHT = 0.01
_MOST_OPPONENTS = 2
# An opponent has a negative Shapley value of at least this share of the values' summed sizes.
_SLIGHT_CONFLICT = 0.02
# Two edits cancel if one moves the output by this share of its span, and the pair by at most this
# share of that.
_LARGE, _LEFT_OVER = 0.25, 0.15
# IG-CFI puts one edit far above another from this share of its scores' summed sizes.
_FAR = 0.25
# A score needs a word of explanation if it is this many times the edit's effect at either end.
_SURPRISING = 10


def outcome(observed: Observations) -> Iterator[Claim]:
    """What all the edits do, unless they flip the label."""
    measured, case = observed.measured, observed.measured.case
    head, everything = case.passes.classifier.head, measured.everything
    source, result = (
        head.classes[head.predicted(row, case.target)]
        for row in (case.original, case.counterfactual)
    )
    subject, s = ("The edit", "s") if case.size == 1 else ("Together the edits", "")
    if source == result == observed.target:
        yield Claim(f"The original is already {source}, so there is no flip to explain.", ())
    if source != result and result != observed.target:
        missed = "" if source == observed.target else f", not to {observed.target}"
        yield Claim(f"{subject} turn{s} the label to {result}{missed}.", everything)
    elif source == result != observed.target:
        yield Claim(f"{subject} do{s and 'es'} not flip it: it stays {source}.", everything)
    elif source != result and case.total < 0 < measured.lead(everything) - measured.lead(()):
        before, after = figures(map(measured.output, [(), everything]))
        yield Claim(
            f"The label flips though {observed.quantity} falls from {before} to {after}, since "
            f'that of {source} falls further. Scores on output="margin" follow the flip.',
            (),
        )
    if source != observed.target and case.size > 1 and not observed.sufficient:
        yield from _nothing_confirmed(observed)


def _nothing_confirmed(observed: Observations) -> Iterator[Claim]:
    measured = observed.measured
    if flipping := [subset for subset in measured.subsets if measured.flips(subset)]:
        fewest = min(flipping, key=len)
        who = f"All {number(len(fewest))} edits" if fewest == measured.everything else ""
        yield Claim(f"{who or observed.names(*fewest)} flip it together, and fewer may do.", fewest)
        return
    tried = "No subset of them" if observed.is_whole else "No subset that was tried"
    yield Claim(f"{tried} makes it {observed.target}.", ())
    outputs = measured.outputs
    if outputs.max() - outputs[0] >= observed.notable:
        near = np.flatnonzero(outputs >= outputs.max() - observed.notable)
        subsets = measured.subsets
        best = min((subsets[row] for row in near if row), key=len)
        before, after = figures([outputs[0], measured.output(best)])
        takes = "alone takes" if len(best) == 1 else "take"
        text = f"{observed.names(*best)} {takes} {observed.quantity} from {before} to {after}."
        yield Claim(text, best)


def sufficient_sets(observed: Observations) -> Iterator[Claim]:
    measured, names = observed.measured, observed.names
    singles = tuple(subset[0] for subset in observed.sufficient if len(subset) == 1)
    larger = [subset for subset in observed.sufficient if len(subset) > 1]
    lead = "" if measured.flips(measured.everything) else "Yet "
    if singles:
        flip = "flips it alone" if len(singles) == 1 else "each flip it alone"
        yield Claim(f"{lead}{names(*singles)} {flip}.", singles)
        lead = f"Without {'it' if len(singles) == 1 else 'them'}, "
    if len(larger) == 1 and observed.is_whole and lead != "Yet ":
        yield Claim(lead + _all_needed(observed, larger[0], is_first=not lead), larger[0])
        return
    for place, subset in enumerate(larger[:_MOST_NAMED_SETS]):
        needed = "neither does alone" if len(subset) == 2 else "none of them can be left out"
        first = f"{lead}{names(*subset)} flip it together, and {needed}."
        yield Claim(f"So do {names(*subset)}." if place else first, subset)
    if more := larger[_MOST_NAMED_SETS:]:
        sizes = " to ".join(dict.fromkeys(number(len(more[end])) for end in (0, -1)))
        does = "does" if len(more) == 1 else "do"
        yield Claim(f"So {does} {counted(len(more), 'more set')} of {sizes} edits.", ())
    if len(larger) > 1 or (larger and not observed.is_whole):
        yield from _necessary(observed)


def _all_needed(observed: Observations, subset: Subset, *, is_first: bool) -> str:
    if subset == observed.measured.everything and len(subset) > 2:
        return f"All {number(len(subset))} edits are needed to flip it."
    needed = f"{observed.names(*subset)} are {'both' if len(subset) == 2 else 'all'} needed"
    return f"{needed}, and together they flip it." if is_first else f"{needed}."


def _necessary(observed: Observations) -> Iterator[Claim]:
    everything = observed.measured.everything
    shared = [e for e in everything if all(e in subset for subset in observed.sufficient)]
    if not observed.is_whole:
        shared = [e for e in shared if observed.flips(without(everything, e)) is False]
    if not shared or not observed.sufficient or not observed.flips(everything):
        return
    names = observed.names(*shared)
    if observed.is_whole:
        yield Claim(f"Every set that flips it includes {names}.", tuple(shared))
    elif tuple(shared) != everything:
        which = {1: "", 2: "either of "}.get(len(shared), "any one of ")
        yield Claim(f"Taking back {which}{names} undoes the flip.", tuple(shared))


def the_rest(observed: Observations, spoken_of: set[int]) -> Iterator[Claim]:
    """The edits that are in no sufficient set, and that no other claim names."""
    named = spoken_of.union(*observed.sufficient)
    rest = without(observed.measured.everything, *named)
    if not rest or not observed.sufficient:
        return
    subject, s = (
        (f"The other {counted(len(rest), 'edit')}", "")
        if len(rest) > 1
        else (f"The other edit, {observed.names(*rest)},", "s")
    )
    if observed.is_whole:
        yield Claim(f"{subject} {_most_that_they_do(observed, rest, s)}.", rest)
    elif observed.flips(rest) is False:
        does_not = "does not flip it alone" if s else "do not flip it, even together"
        yield Claim(f"{subject} {does_not}.", rest)


def _most_that_they_do(observed: Observations, rest: Subset, s: str) -> str:
    measured, masks = observed.measured, observed.measured.masks

    def reach(values: Floats) -> float:
        """How far any of the rest, in any number, move the values of any other edits."""
        table = as_table(masks, values).reshape([2] * measured.case.size)
        return float(np.ptp(table, axis=tuple(-1 - edit for edit in rest)).max())

    if reach(np.array([measured.flips(subset) for subset in measured.subsets], float)):
        return f"{'is' if s else 'are'} never needed"
    if reach(measured.log_odds) <= measured.case.passes.classifier.rounding:
        return f"change{s} nothing"
    if reach(measured.outputs) <= _SLIGHT * observed.span:
        return f"change{s} next to nothing"
    return f"never change{s} the label"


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
    is_negative = observed.shapley[second] < -_SLIGHT_CONFLICT * observed.span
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
    if any(edit in subset for subset in observed.sufficient) or observed.flips((edit,)):
        # It flips the label itself, or helps to, whatever it does beside other edits.
        if observed.flips(others) and not observed.flips(everything):
            return Claim(f"Leaving out {observed.names(edit)} flips it too.", (edit,))
        return None
    if observed.flips(others) and not observed.flips(everything):
        rest = "edit flips" if len(others) == 1 else "edits flip"
        return Claim(f"{opening} without it, the other {rest} it.", (edit,))
    # Almost any edit can tip a set that barely flips.
    if -observed.shapley[edit] < _SLIGHT_CONFLICT * sum(map(abs, observed.shapley)):
        return None
    for subset in observed.sufficient:
        if observed.flips(tuple(sorted({*subset, edit}))) is False:
            return Claim(f"{opening} added to {observed.names(*subset)}, it undoes it.", (edit,))
    for context, before, after in (
        ("added to all the others", others, everything),
        ("alone", (), (edit,)),
    ):
        is_loss = (observed.gain(before, after) or 0.0) <= -observed.notable
        # Among many classes, an edit may cost the target less than it costs the rival.
        if is_loss and measured.lead(after) < measured.lead(before):
            high, low = figures(map(measured.output, (before, after)))
            text = f"{opening} {context}, it lowers {observed.quantity} from {high} to {low}."
            return Claim(text, (edit,))
    return None


def in_between(observed: Observations, scores: Mapping[str, Sequence[float]]) -> Iterator[Claim]:
    """Why an edit has a large score, though it does nothing alone and is not missed.

    Of an edit that helps to flip the label, another claim has told that.
    """
    values = next((s for method, s in scores.items() if method != "tigtec"), observed.shapley)
    ends = zip(observed.alone, observed.without, strict=True)
    puzzling = [
        edit
        for edit, (a, b) in enumerate(ends)
        if a is not None and b is not None and not any(edit in s for s in observed.sufficient)
        if abs(values[edit]) >= max(2 * observed.notable, _SURPRISING * max(abs(a), abs(b)))
    ]
    if not puzzling:
        return
    edit = max(puzzling, key=lambda e: abs(values[e]))
    measured, names, score = observed.measured, observed.names, values[edit]
    steps = [(without(after, edit), after) for after in measured.subsets if edit in after]
    telling = [step for step in steps if (observed.gain(*step) or 0.0) / score >= 0.5]
    opening = (
        f"{names(edit)} scores {figures([score])[0]}, though it does next to nothing alone or "
        "with all the others:"
    )
    if telling:
        before, after = min(telling, key=lambda s: (len(s[0]), -(observed.gain(*s) or 0.0) / score))
        start, end = figures(map(measured.output, (before, after)))
        effect = f"it takes {observed.quantity} from {start} to {end}"
        if observed.is_whole and observed.shapley[edit] / score < 0.5:
            mean = figures([observed.shapley[edit]])[0]
            effect += f". The score overstates its part: its Shapley value is {mean}"
        yield Claim(f"{opening} added to just {names(*before)}, {effect}.", after)
    elif observed.is_whole:
        reason = "it is an estimate, and no set of the edits bears it out"
        yield Claim(f"{opening} {reason}.", (edit,))
    else:
        yield Claim(f"{opening} its score comes from texts between the two.", (edit,))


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
            does = "less" if how == "more" else "no more"
            yield Claim(
                f"{title} ranks {names(top)} above {names(rival)} ({high} against {low}), but on "
                f"real texts {names(top)} does {does}{_support(observed, rival, top)}.",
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
    """Its figures stand in the order of the scores before them."""
    if observed.is_whole:
        first, second = figures([observed.shapley[top], observed.shapley[rival]])
        return f" (a Shapley value of {first} against {second})"
    ways = {"alone, it adds": observed.alone, "leaving it out costs": observed.without}
    way = max(ways, key=lambda way: (ways[way][rival] or 0.0) - (ways[way][top] or 0.0) / 2)
    first, second = figures([ways[way][top] or 0.0, ways[way][rival] or 0.0])
    return f" ({way} {first} against {second})"
