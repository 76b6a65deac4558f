"""What every method is given, and what it returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.classifiers.protocol import PassCache
from cfi_widgets.generators.language_models import Cost
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Step
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import Caveat

Subset = tuple[int, ...]
"""Indices of edits, in rising order."""

# A cache knows texts by their hashes, so it cannot say which subsets it holds.
_ASKED: WeakKeyDictionary[PassCache, dict[Diff, dict[Subset, Floats]]] = WeakKeyDictionary()
_REMEMBERED_DIFFS = 4


@dataclass(frozen=True)
class StepTrail:
    """The texts that led to the counterfactual, and the edits that each one worked on."""

    texts: tuple[Segments, ...]
    edits: tuple[tuple[int, ...], ...]
    origin: str
    """Where the order comes from: "search", "given" or "replayed"."""


@dataclass(frozen=True)
class Case:
    diff: Diff
    passes: PassCache
    original: Floats
    counterfactual: Floats
    """Like `original`, the log-odds of every class."""
    target: int
    output: str
    ig_steps: int | None
    max_passes: int | None
    seed: int
    cost: Callable[[], Cost]
    trail: StepTrail | None = None
    against: int | None = None
    """The class over which the margin is taken, if that is the output and not the log-odds."""

    @property
    def size(self) -> int:
        return len(self.diff.edit_changes)

    @property
    def ends(self) -> Floats:
        return self.logits([self.original, self.counterfactual])

    @property
    def total(self) -> float:
        """The change in the output that the scores share."""
        before, after = self.in_output(self.ends)
        return float(after - before)

    @property
    def asked(self) -> dict[Subset, Floats]:
        """The log-odds of each subset that any method has scored with these passes."""
        by_diff = _ASKED.setdefault(self.passes, {})
        by_diff[self.diff] = asked = by_diff.pop(self.diff, {})
        for diff in list(by_diff)[:-_REMEMBERED_DIFFS]:
            del by_diff[diff]
        return asked

    def logits(self, rows: Sequence[Floats]) -> Floats:
        """From every class's log-odds for some texts to the target's, or to its margin."""
        table = np.array(rows, float).reshape(len(rows), len(self.original))
        if self.against is None:
            return table[:, self.target]
        surprisals: Floats = np.logaddexp(0, -table)
        return surprisals[:, self.against] - surprisals[:, self.target]

    def in_output(self, logits: ArrayLike) -> Floats:
        return sigmoid(logits) if self.output == "probability" else np.asarray(logits, float)

    def log_odds(self, subsets: Iterable[Iterable[int]], stage: str) -> Job[list[Floats]]:
        """Every class's log-odds for the real text that each subset of the edits makes."""
        chosen = [tuple(sorted(subset)) for subset in subsets]
        texts = [
            self.diff.counterfactual if len(subset) == self.size > 0 else self.diff.apply(subset)
            for subset in chosen
        ]
        rows = yield from self.passes.log_odds(texts, stage)
        self.asked.update(zip(chosen, rows, strict=True))
        return rows

    def outputs(self, subsets: Iterable[Iterable[int]], stage: str) -> Job[Floats]:
        rows = yield from self.log_odds(subsets, stage)
        return self.in_output(self.logits(rows))

    def budget(self, default: int, least: int, method: str) -> int:
        if self.max_passes is None:
            return max(default, least)
        if self.max_passes < least:
            raise ValueError(
                f"max_passes is {self.max_passes}, and {method} needs at least {least} for "
                f"{self.size} edits. Raise it, or leave it out."
            )
        return self.max_passes


@dataclass(frozen=True)
class Scored:
    scores: Sequence[float]
    total: float
    details: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[Caveat, ...] = ()
    steps: tuple[Step, ...] = ()
    accounts: bool = True
    """Whether the edits' scores account for the model's change on this text."""


Method = Callable[[Case], Job[Scored]]
