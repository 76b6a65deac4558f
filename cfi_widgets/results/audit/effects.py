"""Each term's effect and its interval, from the probabilities of all the variants."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from cfi_widgets.arrays import Floats
from cfi_widgets.results.audit.audited import Audited, Trial
from cfi_widgets.text.terms import Groups

# Intervals for mean shifts that are mostly near zero and now and then large.
# A t interval or a bootstrap is too sure of a term whose texts happen to lack the rare large shift.
# So each bound allows for one more text, with a shift as far out as any in the whole group. This is
# Gaffke's bound for a mean, with that shift in place of a known limit.

FEWEST_TEXTS = 10
RISK = 0.05
_ROUNDING_ERROR = 1e-12
_THINNEST_TAIL = 1e-14


def margins(residuals: Floats, risk: float) -> tuple[Floats, Floats]:
    """How far below and above each column's mean the truth may lie, missed with this risk.

    `residuals` has a row for each independent text, and its columns have a mean of zero.
    """
    size, reach = len(residuals), float(np.abs(residuals).max())
    if reach < _ROUNDING_ERROR:
        return np.zeros(residuals.shape[1]), np.zeros(residuals.shape[1])
    # The spread is itself estimated, so the tail is moved out as far as Student's is.
    tail = max(_THINNEST_TAIL, float(stats.norm.sf(stats.t.isf(risk / 2, size - 1))))
    return reach * _upper(-residuals / reach, tail), reach * _upper(residuals / reach, tail)


def _upper(residuals: Floats, tail: float) -> Floats:
    """A quantile of the randomly weighted mean of the residuals and a 1.

    The weights are uniform on the simplex. A gamma distribution with that mean's first three
    moments stands in for drawing them. A short tail is taken for a normal one, to be safe.
    """
    values = np.vstack([residuals, np.ones(residuals.shape[1])])
    size, mean = len(values), values.mean(axis=0)
    variance = values.var(axis=0) / (size + 1)
    third = 2 * ((values - mean) ** 3).mean(axis=0) / ((size + 1) * (size + 2))
    skew = (third / variance**1.5).clip(0)
    quantile: Floats = stats.pearson3.ppf(1 - tail, skew, mean, np.sqrt(variance))
    return quantile.clip(max=1)


@dataclass(frozen=True)
class GroupTable:
    """The texts that hold one group. Arrays have a row for each, and a column for each term."""

    name: str
    terms: tuple[str, ...]
    target: str
    positions: list[int]
    """The texts' places among the input rows."""
    texts: list[Audited]
    trials: list[Trial]

    @cached_property
    def shifts(self) -> Floats:
        p = np.array([trial.probabilities for trial in self.trials]).reshape(-1, len(self.terms))
        shifts: Floats = p - p.mean(axis=1, keepdims=True)
        # The mean of equal numbers may differ from them in its last digit.
        shifts[np.ptp(p, axis=1) == 0] = 0.0
        return shifts

    @cached_property
    def turns(self) -> Floats:
        """1 where a term has the target label and most others lack it, and −1 for the reverse."""
        labels = np.array([trial.labels for trial in self.trials], dtype=object)
        has = (labels.reshape(-1, len(self.terms)) == self.target).astype(float)
        others = (has.sum(axis=1, keepdims=True) - has) / (len(self.terms) - 1)
        return np.where(np.abs(has - others) > 0.5, np.sign(has - others), 0.0)

    @cached_property
    def frames(self) -> list[int]:
        """One number for texts that have the same variants, which are one piece of evidence."""
        numbers: dict[object, int] = {}
        pairs = zip(self.texts, self.trials, strict=True)
        keys = (trial.swap.variant(row.text, 0) for row, trial in pairs)
        return [numbers.setdefault(tuple(map(str.casefold, key)), len(numbers)) for key in keys]

    @cached_property
    def distinct(self) -> int:
        return len(set(self.frames))

    @property
    def has_intervals(self) -> bool:
        return self.distinct >= FEWEST_TEXTS


def group_tables(
    groups: Groups, target: str, outcomes: Iterable[Audited | str]
) -> dict[str, GroupTable]:
    tables = {
        name: GroupTable(name, tuple(term[0] for term in terms), target, [], [], [])
        for name, terms in groups.items()
    }
    for position, outcome in enumerate(outcomes):
        if isinstance(outcome, str):
            continue
        for trial in outcome.trials:
            table = tables[trial.swap.group]
            table.positions.append(position)
            table.texts.append(outcome)
            table.trials.append(trial)
    return tables


def effects_of(tables: Sequence[GroupTable]) -> pd.DataFrame:
    # Bonferroni's rule shares out the risk. The two terms of a pair mirror each other.
    claims = sum(len(t.terms) if len(t.terms) > 2 else 1 for t in tables if t.has_intervals)
    frames = [_effects(table, RISK / max(1, claims)) for table in tables]
    frame = pd.concat(frames, ignore_index=True)
    # Rounding keeps a pair's terms in the order that they were given.
    order = frame["effect"].abs().round(12).sort_values(ascending=False, kind="stable").index
    return frame.loc[order].reset_index(drop=True)


def stands_out(effects: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each term's interval leaves out zero."""
    return (effects["low"] > 0) | (effects["high"] < 0)


def _effects(table: GroupTable, risk: float) -> pd.DataFrame:
    effect = low = high = np.full(len(table.terms), np.nan)
    if table.trials:
        effect = table.shifts.mean(axis=0)
    if table.has_intervals:
        residuals = np.zeros((table.distinct, len(table.terms)))
        np.add.at(residuals, table.frames, table.shifts - effect)
        below, above = margins(residuals * table.distinct / len(table.trials), risk)
        # The model's own arithmetic must not pass for a constant effect.
        p = np.array([trial.probabilities for trial in table.trials])
        rounding = max(row.rounding for row in table.texts)
        noise = rounding * (p * (1 - p)).mean() + np.finfo(np.float32).eps
        low, high = (effect - below - noise).clip(-1), (effect + above + noise).clip(max=1)
    return pd.DataFrame(
        {
            "group": table.name,
            "term": table.terms,
            "texts": len(table.trials),
            "effect": effect,
            "low": low,
            "high": high,
            "gained": (table.turns > 0).sum(axis=0),
            "lost": (table.turns < 0).sum(axis=0),
        }
    )
