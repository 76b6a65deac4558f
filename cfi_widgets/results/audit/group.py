"""What an audit keeps of each text, and what the texts of one group show together."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cfi_widgets.arrays import Floats
from cfi_widgets.results.audit.statistics import (
    copies_among,
    is_one_sided,
    share_interval,
    upper_bound,
)
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.swapping import Swap
from cfi_widgets.warn import Caveat

# Saved files hold these reasons, and are read by them.
NO_TERM = "The text holds no term."
IN_DOUBT = "The right swap is in doubt."

DIFFERENCE, NONE_FOUND, TOO_LITTLE = "difference", "none found", "too little evidence"
RATES = ("false_positive_rate", "false_negative_rate")
FEWEST_TEXTS = 10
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
        return self.labels.get(target) or self.labels[""]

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


class Gap(NamedTuple):
    """Between the terms with the lowest and the highest effect."""

    lowest: str
    highest: str
    size: float
    texts: int
    """In how many the lowest is the lower of the two."""
    is_clear: bool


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
    has_truth: bool
    risk: float
    """That of each effect's interval."""

    @cached_property
    def copies(self) -> list[int]:
        return copies_among([" ".join(t.trial.swap.variant(t.text, 0)) for t in self.tested])

    @cached_property
    def texts(self) -> int:
        return len(set(self.copies))

    @cached_property
    def changing(self) -> list[int]:
        """The places in `tested` of the texts whose label depends on the term."""
        labels = enumerate(tested.trial.labels.values() for tested in self.tested)
        return [index for index, each in labels if any(len(set(one)) > 1 for one in each)]

    @cached_property
    def changed(self) -> int:
        return len({self.copies[index] for index in self.changing})

    @cached_property
    def changes(self) -> Counter[tuple[int, str, str]]:
        """In how many texts a term turns the usual label into another."""
        found = {
            (self.copies[index], term, *change)
            for index in self.changing
            for term in range(len(self.terms))
            for change in self.tested[index].trial.changes(term)
        }
        return Counter(change[1:] for change in sorted(found))

    @cached_property
    def share_bounds(self) -> tuple[float, float]:
        """Of texts whose label depends on the term."""
        # A model that reacts to a term's presence gives all variants of a mixed text one label.
        telling = {
            copy for copy, t in zip(self.copies, self.tested, strict=True) if not t.trial.mixed
        }
        telling |= {self.copies[index] for index in self.changing}
        low = share_interval(self.changed, self.texts + self.failed)[0]
        high = share_interval(self.changed + self.failed, len(telling) + self.failed)[1]
        return float(low), float(high) if self.has_every_label else 1.0

    @cached_property
    def _shifts(self) -> Floats:
        """By different text, target and term: the probability less the mean over the terms."""
        rows = [[t.trial.probabilities[label] for label in self.targets] for t in self.tested]
        p = np.array(rows).reshape(-1, len(self.targets), len(self.terms))
        p -= p[..., :1]  # The mean of equal numbers may differ from them in its last digit.
        return _means(p - p.mean(axis=2, keepdims=True), self.copies)

    def _bounds(self, unknown: int) -> tuple[Floats, Floats]:
        options = 1 - 1 / len(self.terms), self.risk / 2, unknown
        return -upper_bound(-self._shifts, *options), upper_bound(self._shifts, *options)

    @cached_property
    def _column(self) -> int:
        """That of the label which the terms move most, and clearly if they move any so."""
        low, high = self._bounds(0)
        is_clear = ((low > 0) | (high < 0)).any(axis=1)
        return int(
            np.argmax(is_clear * (2 * self.texts) + np.ptp(self._shifts.sum(axis=0), axis=1))
        )

    @property
    def target(self) -> str:
        return self.targets[self._column]

    @cached_property
    def largest_effect(self) -> float:
        """That the texts leave possible, for any term and any of the targets."""
        return float(np.abs(self._bounds(self.failed)).max())

    @cached_property
    def gap(self) -> Gap:
        shifts = self._shifts[:, self._column]
        lowest, highest = np.argsort(shifts.sum(axis=0), kind="stable")[[0, -1]]
        gaps = shifts[:, highest] - shifts[:, lowest]
        size = float(gaps.sum() / max(1, self.texts))
        # A steady gap of a few points is no chance long before its mean is bounded away from zero.
        is_steady = size >= _SMALLEST_GAP and is_one_sided(gaps, self.risk / len(self.terms))
        is_clear = is_steady or bool(stands_out(self.effects).any())
        return Gap(self.terms[lowest], self.terms[highest], size, int((gaps > 0).sum()), is_clear)

    @property
    def bound(self) -> float:
        return max(self.share_bounds[1], self.largest_effect)

    @property
    def verdict(self) -> str:
        if self.changed or self.gap.is_clear:
            return DIFFERENCE
        return NONE_FOUND if self.bound <= _WIDEST_BOUND else TOO_LITTLE

    @cached_property
    def effects(self) -> pd.DataFrame:
        effect = low = high = np.full(len(self.terms), np.nan)
        if self.texts:
            effect = self._shifts[:, self._column].mean(axis=0)
        if self.texts >= FEWEST_TEXTS:
            low, high = (bound[self._column] for bound in self._bounds(0))
        labels = [tested.trial.labels_for(self.target) for tested in self.tested]
        has = np.array(labels, dtype=object).reshape(-1, len(self.terms)) == self.target
        others = (has.sum(axis=1, keepdims=True) - has) / (len(self.terms) - 1)
        odd = np.zeros(has.shape)
        for index in self.changing:
            odd[index] = [bool(self.tested[index].trial.changes(t)) for t in range(len(self.terms))]
        counted = {"gained": has - others > 0.5, "lost": others - has > 0.5, "changed": odd}
        return pd.DataFrame(
            {"group": self.name, "term": self.terms, "texts": self.texts}
            | {"effect": effect, "low": low, "high": high}
            | {name: (_means(a, self.copies) > 0).sum(axis=0) for name, a in counted.items()}
            | {"target": self.target, **(self._error_rates(has) if self.has_truth else {})}
        )

    def _error_rates(self, has_target: Any) -> dict[str, Floats]:
        columns = {}
        for name, is_true in zip(RATES, (False, True), strict=True):
            truths = enumerate(tested.truth for tested in self.tested)
            rows = [
                i for i, truth in truths if truth is not None and (self.target in truth) == is_true
            ]
            wrong = _means(has_target[rows] != is_true, [self.copies[i] for i in rows])
            errors, total = wrong.sum(axis=0), len(wrong)
            figures = errors / max(1, total), *share_interval(errors, total)
            for end, values in zip(("", "_low", "_high"), figures, strict=True):
                columns[name + end] = values if total else values * np.nan
        return columns


def stands_out(effects: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each term's interval leaves out zero."""
    return (effects["low"] > 0) | (effects["high"] < 0)


def _means(values: ArrayLike, copies: list[int]) -> Floats:
    """One row for each text with its copies."""
    rows = np.asarray(values, float)
    _, numbers, counts = np.unique(np.array(copies, int), return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), *rows.shape[1:]))
    np.add.at(sums, numbers, rows)
    means: Floats = (sums.T / counts).T
    return means
