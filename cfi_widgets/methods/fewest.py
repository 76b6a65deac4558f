"""Find the fewest edits that still flip the label. Adding an edit may undo a flip."""

from collections.abc import Sequence
from itertools import combinations

from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.case import Case, Subset

_STAGE = "Fewest edits"
_DEFAULT_PASSES = 1_024


def fewest_edits(case: Case, ranking: Sequence[int]) -> Job[tuple[Subset, str]]:
    """The subset, and what is known of it: "minimum", "irreducible" or "budget"."""
    search = _Search(case)
    if 2**case.size - 2 <= search.budget:
        for size in range(1, case.size + 1):
            if best := (yield from search.best(list(combinations(range(case.size), size)))):
                return best, "minimum"
        raise _no_flip(case, "No subset of these edits flips")

    if best := (yield from search.best([(i,) for i in ranking])):
        return best, "minimum"
    for size in range(2, case.size + 1):
        if best := (yield from search.best([tuple(ranking[:size])])):
            break
    else:
        raise _no_flip(case, "No subset that was tried flips")
    while len(best) > 2:
        smaller = yield from search.best(list(combinations(best, len(best) - 1)))
        if not smaller:
            break
        best = smaller
    if search.ended:
        return best, "budget"
    return best, "minimum" if len(best) == 2 else "irreducible"


class _Search:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.budget = case.budget(_DEFAULT_PASSES, 1, "sparsify")
        self.ended = False

    def best(self, subsets: list[Subset]) -> Job[Subset]:
        """The subset that flips most surely, or none. The full set is known, and costs nothing."""
        if len(subsets[0]) < self.case.size:
            self.ended |= len(subsets) > self.budget
            subsets = subsets[: self.budget]
            self.budget -= len(subsets)
        rows = yield from self.case.log_odds(subsets, _STAGE)
        head, target = self.case.passes.classifier.head, self.case.target
        flips = [
            (r[target], s) for r, s in zip(rows, subsets, strict=True) if head.holds(r, target)
        ]
        return max(flips)[1] if flips else ()


def _no_flip(case: Case, what: str) -> ValueError:
    label = case.passes.classifier.head.classes[case.target]
    return ValueError(f"{what} the label to {label}. Edit the text until it flips, then try again.")
