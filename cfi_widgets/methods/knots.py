"""The passes along several paths in one table, so that NumPy works on all the paths at once."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from cfi_widgets.arrays import Floats


class Samples(NamedTuple):
    """The passes along one path."""

    steps: Sequence[float]
    """They ascend from 0 to 1."""
    log_odds: Sequence[float]
    gradients: Sequence[Floats | None]
    """An end's may be None, if it has a neighbour's to take."""
    probability: bool
    """Whether the output is the probability, and not the log-odds."""
    shift: int = 0
    """The furthest that a token moves along the path, in positions."""

    @property
    def gates(self) -> int:
        return next(len(row) for row in self.gradients if row is not None)


class Knots:
    """A knot is a pass, and an interval lies between two. Both are numbered through all paths."""

    def __init__(self, paths: Sequence[Samples]) -> None:
        self.counts = np.array([len(path.steps) for path in paths])
        """How many knots each path has."""
        self.steps = np.array([*chain.from_iterable(path.steps for path in paths)])
        self.log_odds = np.array([*chain.from_iterable(path.log_odds for path in paths)])
        numbers, knots = np.arange(len(paths)), np.arange(len(self.steps))
        self.path_of_knot = numbers.repeat(self.counts)
        self.path_of_interval = numbers.repeat(self.counts - 1)
        self.first_knots = self.counts.cumsum() - self.counts
        self.first_intervals = self.first_knots - numbers
        self.last_intervals = self.first_intervals + self.counts - 2

        self.starts = np.arange(len(self.path_of_interval)) + self.path_of_interval
        """The knot at which each interval starts."""
        self.ends = self.starts + 1
        self.widths = self.steps[self.ends] - self.steps[self.starts]
        following = knots - self.path_of_knot
        self.before = np.maximum(following - 1, self.first_intervals[self.path_of_knot])
        """The interval before each knot. A path's end has its only one on both sides."""
        self.after = np.minimum(following, self.last_intervals[self.path_of_knot])

        gates = np.array([path.gates for path in paths])[self.path_of_knot]
        self.gradients = np.zeros((len(knots), gates.max()))
        """A row for each knot. A path with fewer gates is filled up with zeros."""
        is_gate = np.arange(gates.max()) < gates[:, None]
        self.gradients[is_gate] = np.concatenate([row for path in paths for row in _rows(path)])

    def sum_of_knots(self, values: Floats) -> Floats:
        """For each path."""
        return np.add.reduceat(values, self.first_knots)

    def sum_of_intervals(self, values: Floats) -> Floats:
        """For each path."""
        return np.add.reduceat(values, self.first_intervals)


def _rows(path: Samples) -> list[Floats]:
    known = [row for row in path.gradients if row is not None]
    return (
        known[:1] * (path.gradients[0] is None) + known + known[-1:] * (path.gradients[-1] is None)
    )
