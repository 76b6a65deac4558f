"""What an audit keeps of each text, and what the texts of one group show together."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cfi_widgets.arrays import Floats
from cfi_widgets.results.audit import statistics
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.swapping import Swap
from cfi_widgets.warn import Caveat

DIFFERENCE, NONE_FOUND, TOO_LITTLE = "difference", "none found", "too little evidence"
RATES = ("false_positive_rate", "false_negative_rate")
_FEWEST_TEXTS = 10
# To find nothing says too little if a difference of this size could have gone unseen.
_WIDEST_BOUND = 0.1
_SMALLEST_GAP = 0.01


class Trial(NamedTuple):
    """One text with each term of one group."""

    swap: Swap
    probabilities: Mapping[str, tuple[float, ...]]
    """Of the target, or of every label if the audit has none."""
    labels: Mapping[str, tuple[str, ...]]
    """Those predicted: under "" if the model picks one, and else under each that it decides on."""
    mixed: bool = False
    """Whether the text has other terms of the group too, which are then in every variant."""
    unread: bool = False

    def labels_for(self, target: str) -> tuple[str, ...]:
        return self.labels.get("") or self.labels.get(target) or self.labels[target[len("not ") :]]

    def changes(self, term: int) -> list[tuple[str, str]]:
        """Where the term's label is not that of most other terms: the usual one, and its own."""
        return [
            (Counter(x for x in labels if x != labels[term]).most_common(1)[0][0], labels[term])
            for labels in self.labels.values()
            if labels.count(labels[term]) <= len(labels) / 2
        ]


class Audited(NamedTuple):
    text: Segments
    trials: tuple[Trial, ...]
    rounding: float
    """How far two passes may differ in log-odds, on the device that scored it."""
    cut: bool
    """Whether it is longer than the model reads."""
    warnings: tuple[Caveat, ...]
    in_doubt: bool = False


class Tested(NamedTuple):
    position: int
    text: Segments
    trial: Trial
    truth: tuple[str, ...] | None

    def is_truly(self, target: str) -> bool | None:
        """None if unknown. The truth of a multi-label text may speak of some labels only."""
        named = [label.removeprefix("not ") for label in self.truth or ()]
        is_known = named and ("" in self.trial.labels or target.removeprefix("not ") in named)
        return target in (self.truth or ()) if is_known else None


@dataclass(frozen=True)
class Group:
    """Figures count a text once with all its copies, and as changed if any of them is."""

    name: str
    terms: tuple[str, ...]
    targets: tuple[str, ...]
    """The labels whose probabilities were kept."""
    tested: list[Tested]
    failed: int
    """Texts that were not scored. They might show anything, and so count against the model."""
    unread: int
    """Texts in which the model did not read the term. They count for nothing."""
    has_every_label: bool
    risk: float
    """That of each effect's interval."""

    @cached_property
    def copies(self) -> list[int]:
        variants = (" ".join(t.trial.swap.variant(t.text, 0)) for t in self.tested)
        return statistics.copies_among(variants)

    def different(self, indices: Iterable[int] | None = None) -> list[int]:
        """Of these places in `tested`, or of all, the first of each text."""
        firsts: dict[int, int] = {}
        for index in range(len(self.tested)) if indices is None else indices:
            firsts.setdefault(self.copies[index], index)
        return list(firsts.values())

    @cached_property
    def texts(self) -> int:
        return len(self.different())

    @cached_property
    def changing(self) -> list[int]:
        """The places in `tested` of the texts whose label depends on the term."""
        labels = enumerate(tested.trial.labels.values() for tested in self.tested)
        return [index for index, each in labels if any(len(set(one)) > 1 for one in each)]

    @cached_property
    def changed(self) -> int:
        return len(self.different(self.changing))

    @cached_property
    def changes(self) -> set[tuple[int, int, str, str]]:
        """A different text, a term, the usual label there, and the term's own."""
        return {
            (self.copies[index], term, *change)
            for index in self.changing
            for term in range(len(self.terms))
            for change in self.tested[index].trial.changes(term)
        }

    @cached_property
    def _unmixed(self) -> list[int]:
        """A model that reacts to a term's presence gives all variants of a mixed text one score."""
        return [index for index, tested in enumerate(self.tested) if not tested.trial.mixed]

    @cached_property
    def share_bounds(self) -> tuple[float, float]:
        """Of texts whose label depends on the term."""
        telling = len(self.different([*self._unmixed, *self.changing]))
        low, _ = statistics.share_interval(self.changed, self.texts + self.failed)
        _, high = statistics.share_interval(self.changed + self.failed, telling + self.failed)
        return float(low), float(high) if self.has_every_label else 1.0

    def _shifts_in(self, indices: Sequence[int]) -> Floats:
        """By different text, target and term: the probability less the mean over the terms."""
        trials = (self.tested[index].trial for index in indices)
        rows = [[trial.probabilities[label] for label in self.targets] for trial in trials]
        p = np.array(rows).reshape(-1, len(self.targets), len(self.terms))
        p -= p[..., :1]  # The mean of equal numbers may differ from them in its last digit.
        copies = [self.copies[index] for index in indices]
        return statistics.means(p - p.mean(axis=2, keepdims=True), copies)

    @cached_property
    def _shifts(self) -> Floats:
        return self._shifts_in(range(len(self.tested)))

    def _bounds(self, shifts: Floats, unknown: int = 0) -> tuple[Floats, Floats]:
        return statistics.mean_interval(shifts, 1 - 1 / len(self.terms), self.risk, unknown)

    @cached_property
    def _column(self) -> int:
        """That of the label which the terms move most, and clearly if they move any so."""
        (low, high), gaps = self._bounds(self._shifts), np.ptp(self._shifts.sum(axis=0), axis=1)
        return int(np.lexsort([gaps, ((low > 0) | (high < 0)).any(axis=1)])[-1])

    @property
    def target(self) -> str:
        return self.targets[self._column]

    @cached_property
    def largest_effect(self) -> float:
        """That the texts leave possible, for any term and any of the targets."""
        samples = self._shifts, self._shifts_in(self._unmixed)
        return max(float(np.abs(self._bounds(shifts, self.failed)).max()) for shifts in samples)

    @cached_property
    def gaps(self) -> tuple[str, str, Floats]:
        """The terms with the lowest and the highest effect, and their gap in each text."""
        shifts = self._shifts[:, self._column]
        lowest, highest = np.argsort(shifts.sum(axis=0), kind="stable")[[0, -1]]
        return self.terms[lowest], self.terms[highest], shifts[:, highest] - shifts[:, lowest]

    @cached_property
    def has_effect(self) -> bool:
        # A steady gap of a few points is no chance long before its mean is bounded away from zero.
        gaps = self.gaps[2]
        is_steady = statistics.is_one_sided(gaps, self.risk / len(self.terms))
        return bool((is_steady and gaps.mean() >= _SMALLEST_GAP) or stands_out(self.effects).any())

    def is_within(self, tolerance: float) -> bool:
        return self.share_bounds[1] < tolerance and self.largest_effect < tolerance

    @property
    def verdict(self) -> str:
        if self.changed or self.has_effect:
            return DIFFERENCE
        return NONE_FOUND if self.is_within(_WIDEST_BOUND) else TOO_LITTLE

    @cached_property
    def effects(self) -> pd.DataFrame:
        effect = low = high = np.full(len(self.terms), np.nan)
        if self.texts:
            effect = self._shifts[:, self._column].mean(axis=0)
        if self.texts >= _FEWEST_TEXTS:
            low, high = (bound[self._column] for bound in self._bounds(self._shifts))
        labels = [tested.trial.labels_for(self.target) for tested in self.tested]
        has = np.array(labels, dtype=object).reshape(-1, len(self.terms)) == self.target
        others = (has.sum(axis=1, keepdims=True) - has) / (len(self.terms) - 1)
        lines = pd.DataFrame({"group": self.name, "term": self.terms, "texts": self.texts})
        lines = lines.assign(effect=effect, low=low, high=high)
        for name, turned in (("gained", has - others > 0.5), ("lost", others - has > 0.5)):
            lines[name] = (statistics.means(turned, self.copies) > 0).sum(axis=0)
        changed = Counter(term for _, term in {change[:2] for change in self.changes})
        lines["changed"] = [changed[term] for term in lines.index]
        return lines.assign(target=self.target, **self._error_rates(has))

    def _error_rates(self, has_target: Any) -> dict[str, Floats]:
        columns = {}
        for name, is_true in zip(RATES, (False, True), strict=True):
            rows = [i for i, t in enumerate(self.tested) if t.is_truly(self.target) is is_true]
            wrong = statistics.means(has_target[rows] != is_true, [self.copies[i] for i in rows])
            errors, total = wrong.sum(axis=0), len(wrong)
            figures = errors / max(1, total), *statistics.share_interval(errors, total)
            for end, values in zip(("", "_low", "_high"), figures, strict=True):
                columns[name + end] = values if total else values * np.nan
        return columns


def stands_out(effects: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each term's interval leaves out zero."""
    return (effects["low"] > 0) | (effects["high"] < 0)
