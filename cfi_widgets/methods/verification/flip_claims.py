"""Say which edits flip the label, and what the others do."""

from collections.abc import Iterator

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.methods.case import Subset
from cfi_widgets.methods.subsets.exact import as_table
from cfi_widgets.methods.verification.names import counted, figures, number
from cfi_widgets.methods.verification.observations import Observations
from cfi_widgets.methods.verification.sufficient import without
from cfi_widgets.results.findings import Claim

_MOST_NAMED_SETS = 2
# An edit does next to nothing if it never moves the output by this share of its span.
_SLIGHT = 0.01


def outcome(observed: Observations) -> Iterator[Claim]:
    """What all the edits do, unless they flip the label."""
    measured, case = observed.measured, observed.measured.case
    head, everything = case.passes.classifier.head, measured.everything
    source, result = (
        head.classes[head.predicted(row, case.target)]
        for row in (case.original, case.counterfactual)
    )
    subject, s = ("The edit", "s") if case.size == 1 else ("Together the edits", "")
    if source == observed.target:
        yield Claim(f"The original is already {source}, so there is no flip to explain.", ())
    if source != result and result != observed.target:
        missed = "" if source == observed.target else f", not to {observed.target}"
        yield Claim(f"{subject} turn{s} the label to {result}{missed}.", everything)
    elif source == result != observed.target:
        yield Claim(f"{subject} do{s and 'es'} not flip it: it stays {source}.", everything)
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
