"""The subsets of the edits whose real texts have been scored, and the passes that are left."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from cfi_widgets.arrays import Floats
from cfi_widgets.jobs.requests import Job, counted
from cfi_widgets.methods.case import Case, Subset

Masks = NDArray[np.bool_]
"""A row for each subset, and a column for each edit."""

# Texts are put together a batch at a time, so that a driver can stop between two.
_BATCH, _WIDE_BATCH = 64, 4_096


class Measured:
    """Row 0 is the original, and row 1 the counterfactual.

    With `reuse`, earlier passes are taken in and cost nothing. Without, every subset counts, so
    that a result does not depend on what ran before it.
    """

    def __init__(self, case: Case, budget: int, stage: str, *, reuse: bool = False) -> None:
        self.case = case
        self.left = budget
        self._stage = stage
        self._reuse = reuse
        self._answers: dict[Subset, Floats] = {}
        self._masks: list[Masks] = []
        self._holding: dict[Subset, bool] = {}
        self.everything: Subset = tuple(range(case.size))
        self._add([((), case.original), (self.everything, case.counterfactual)])
        if reuse:
            self._add(case.asked.items())

    def __len__(self) -> int:
        return len(self._answers)

    def __contains__(self, subset: Subset) -> bool:
        return subset in self._answers

    @property
    def subsets(self) -> list[Subset]:
        return list(self._answers)

    @property
    def masks(self) -> Masks:
        return np.array(self._masks)

    @property
    def log_odds(self) -> Floats:
        return self.case.logits(list(self._answers.values()))

    @property
    def outputs(self) -> Floats:
        return self.case.in_output(self.log_odds)

    @property
    def missing(self) -> int:
        return int(2**self.case.size) - len(self)

    def output(self, subset: Subset) -> float:
        return float(self.case.in_output(self.case.logits([self._answers[subset]])[0]))

    def lead(self, subset: Subset) -> float:
        """How far the target's log-odds is above its best rival's, which decides the label."""
        row, head = self._answers[subset], self.case.passes.classifier.head
        target = self.case.target
        return float(row[target] - (0 if head.multi_label else np.delete(row, target).max()))

    def flips(self, subset: Subset) -> bool:
        """Whether the subset's text is predicted as the target, and the original is not."""
        return self._holds(subset) and self.can_flip

    @property
    def can_flip(self) -> bool:
        return not self._holds(())

    @contextmanager
    def spending(self, share: float) -> Iterator[None]:
        """Hold back the rest of the passes that are left."""
        held = int(self.left * (1 - share))
        self.left -= held
        yield
        self.left += held

    def measure(self, subsets: Iterable[Subset]) -> Job[bool]:
        """Score the subsets in order. False if the budget ended first."""
        batch: dict[Subset, None] = {}
        size = _WIDE_BATCH if self.case.passes.classifier.is_wide else _BATCH
        for subset in subsets:
            if subset not in self:
                if self.left <= 0:
                    return False
                batch[subset] = None
                if len(batch) >= min(size, self.left):
                    yield from self._ask(list(batch))
                    batch = {}
        yield from self._ask(list(batch))
        return True

    def _ask(self, subsets: list[Subset]) -> Job[None]:
        job = self.case.log_odds(subsets, self._stage)
        answers, passes = yield from counted(job, self.case.passes.classifier.log_odds)
        self.left -= passes if self._reuse else len(subsets)
        self._add(zip(subsets, answers, strict=True))

    def _add(self, answers: Iterable[tuple[Subset, Floats]]) -> None:
        for subset, answer in answers:
            if subset not in self:
                self._answers[subset] = answer
                self._masks.append(mask_of(subset, self.case.size))

    def _holds(self, subset: Subset) -> bool:
        if subset not in self._holding:
            head = self.case.passes.classifier.head
            self._holding[subset] = head.holds(self._answers[subset], self.case.target)
        return self._holding[subset]


def mask_of(subset: Subset, edits: int) -> Masks:
    mask = np.zeros(edits, bool)
    mask[list(subset)] = True
    return mask


def subset_of(mask: Masks) -> Subset:
    return tuple(mask.nonzero()[0].tolist())


def every_mask(edits: int) -> Masks:
    """Row r has edit i on where bit i of r is set."""
    return ((np.arange(2**edits)[:, None] >> np.arange(edits)) & 1).astype(bool)


def draw_masks(random: np.random.Generator, count: int, edits: int) -> Masks:
    """Subsets as Shapley values weigh them: every size is as likely as any other."""
    shares = (random.permutation(count) + random.random(count)) / count
    return random.random((count, edits)) < shares[:, None]
