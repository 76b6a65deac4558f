"""Find the sets of edits that flip the label and have no needless member."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.case import Subset
from cfi_widgets.methods.subsets.fit import Fitter
from cfi_widgets.methods.subsets.measured import Masks, Measured, mask_of

_ROUND = 8
_BEAM = 32
_LARGEST_GUESS = 12
_PATIENCE = 4
# Enough for any summary. Real texts with many edits can have thousands.
_MOST_SETS = 32
_MOST_DETOURS = 64
# Up to this size, every part of a set is tried, and not just those that lack one member.
_SMALL_SET = 4


def confirmed_sets(measured: Measured) -> list[Subset]:
    """The flipping sets that were tried without each member, and of which no part flipped."""
    smallest: dict[Subset, set[int]] = {}
    for subset in _flipping(measured):
        members = set(subset)
        if not any(part <= members for part in smallest.values()):
            smallest[subset] = members
    return [s for s in smallest if all(without(s, edit) in measured for edit in s)]


def _flipping(measured: Measured) -> list[Subset]:
    return sorted(filter(measured.flips, measured.subsets), key=len)


def without(subset: Subset, *edits: int) -> Subset:
    return tuple(edit for edit in subset if edit not in edits)


class Search:
    """A fit guesses which sets flip. Passes confirm them, and that each member is needed."""

    def __init__(self, fitter: Fitter, values: Floats) -> None:
        self._fitter = fitter
        self._measured = fitter.measured
        self._values = values
        self._fit = fitter.fit
        self._found: list[Subset] = []

    def run(self) -> Job[None]:
        measured, idle = self._measured, 0
        while measured.left and idle < _PATIENCE and len(self._found) < _MOST_SETS:
            known = list(self._found)
            yield from self.follow_leads(1)
            yield from measured.measure([*self._guesses(), *self._detours()])
            yield from self.follow_leads(_ROUND)
            self._fit = self._fitter.fit
            idle = idle + 1 if self._found == known else 0
        # What is left goes into the smallest sets, which no fit can be trusted to guess.
        for size in (2, 3):
            sets = combinations(np.argsort(-self._values, kind="stable").tolist(), size)
            if size == 2 or min(map(len, self._found), default=size + 1) > size:
                spare = measured.left - size * _ROUND
                fresh = (s for s in map(_sorted, sets) if self._is_new(s) and s not in measured)
                yield from measured.measure(s for _, s in zip(range(spare), fresh, strict=False))
                yield from self.follow_leads()

    def _is_new(self, subset: Subset) -> bool:
        members = set(subset)
        return not any(members.issuperset(found) for found in self._found)

    def follow_leads(self, most: int = _MOST_SETS) -> Job[None]:
        """Shrink the smallest flipping sets that hold none of those found."""
        for _ in range(most):
            lead = next(filter(self._is_new, _flipping(self._measured)), None)
            if lead is None or not (found := (yield from self._shrink(lead))):
                return
            self._found = [*(s for s in self._found if not set(found) <= set(s)), found]

    def _shrink(self, subset: Subset) -> Job[Subset]:
        """A part that flips and needs each of its members, or none if the budget ended."""
        measured = self._measured
        stride = max(len(subset) // 2, 1)
        while True:
            for smaller in self._parts(subset, stride):
                if not (yield from measured.measure([smaller])):
                    return () if len(smaller) == len(subset) - 1 or stride > 1 else subset
                if measured.flips(smaller):
                    subset = smaller
                    stride = min(stride, max(len(subset) // 2, 1))
                    break
            else:
                if stride == 1:
                    return subset
                stride //= 2

    def _parts(self, subset: Subset, stride: int) -> Iterator[Subset]:
        """The set without its least useful `stride` members, or at 1, without each in turn."""
        toggled = self._fit.process.around(self._masks([subset]))[1][0]
        spare = sorted(subset, key=lambda edit: -toggled[edit])
        if stride > 1:
            yield without(subset, *spare[:stride])
            return
        yield from (without(subset, edit) for edit in spare)
        if len(subset) <= _SMALL_SET:
            for size in range(1, len(subset) - 1):
                yield from combinations(subset, size)

    def _guesses(self) -> list[Subset]:
        """Untried sets that the fit rates highest: smaller than any found, or likely to flip."""
        measured = self._measured
        flips = [measured.flips(subset) for subset in measured.subsets]
        bar = measured.log_odds[flips].min(initial=np.inf)
        fewest = min(map(len, self._found), default=measured.case.size)
        rated = [(subset, rating) for subset, rating in self._beam() if subset not in measured]
        smaller = sorted((item for item in rated if len(item[0]) < fewest), key=lambda r: -r[1])
        likely = (item for item in rated if item[1] >= bar)
        return [subset for subset, _ in [*smaller[:_ROUND], *list(likely)[:_ROUND]]]

    def _beam(self) -> Iterator[tuple[Subset, float]]:
        """For each size in turn, the best rated sets that hold none of those found."""
        beam: list[Subset] = [()]
        for _ in range(min(self._measured.case.size, _LARGEST_GUESS)):
            masks = self._masks(beam)
            ratings = np.where(masks, -np.inf, self._fit.process.around(masks)[1])
            if self._found:
                found = self._masks(self._found).astype(float)
                ratings[((~masks) @ found.T == 1) @ found > 0] = -np.inf
            grown: dict[Subset, float] = {}
            for place in np.argsort(-ratings, axis=None, kind="stable").tolist():
                row, edit = divmod(place, masks.shape[1])
                if len(grown) == _BEAM or ratings[row, edit] == -np.inf:
                    break
                grown[_sorted((*beam[row], edit))] = ratings[row, edit]
            if not grown:
                return
            yield from grown.items()
            beam = list(grown)

    def _detours(self) -> list[Subset]:
        """All edits but one of each set found. If edits only help, any other set is in one."""
        blocks: list[frozenset[int]] = [frozenset()]
        for found in map(frozenset, self._found):
            kept = [block for block in blocks if block & found]
            grown = (block | {edit} for block in blocks if not block & found for edit in found)
            fresh = (block for block in grown if not any(part <= block for part in kept))
            blocks = sorted([*kept, *dict.fromkeys(fresh)], key=len)[:_MOST_DETOURS]
        rests = (without(self._measured.everything, *block) for block in blocks)
        return [rest for rest in rests if rest not in self._measured][: _ROUND // 2]

    def _masks(self, subsets: list[Subset]) -> Masks:
        return np.array([mask_of(subset, self._measured.case.size) for subset in subsets])


def _sorted(edits: tuple[int, ...]) -> Subset:
    return tuple(sorted(edits))
