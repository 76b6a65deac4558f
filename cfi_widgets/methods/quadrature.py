"""Integrate each gate's gradient along the path from a few passes.

The probability often does all its moving within a few percent of the path, while the log-odds
is far smoother. So the log-odds is interpolated between passes, and the sigmoid is taken
exactly. Each pass's gradients say how the movement is shared among the gates.

A corpus refits this after every round of every row, so many paths are fitted in one call, and no
array has an entry for each interval, cell and gate: curves stay as their four coefficients.
"""

import math
from collections.abc import Iterator, Sequence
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


_CELLS = 32
_EDGES = np.linspace(0.0, 1.0, _CELLS + 1)
_U = (_EDGES[1:] + _EDGES[:-1]) / 2
# A cubic in each cell, from its value and slope at the start and at the end of the interval.
_HERMITE = np.array(
    [1 - _U * _U * (3 - 2 * _U), _U * (1 - _U) ** 2, _U * _U * (3 - 2 * _U), _U * _U * (_U - 1)]
)
# Adds up to 1 and vanishes at both passes, where the gradients are known.
_BULGE = np.diff(_EDGES**2 * (3 - 2 * _EDGES))
_TINY = 1e-300
# Paths with up to 15 gates share a table, then those with up to 31, and so on.
_FEW_GATES = 15
_NARROWEST = 1e-6
# The direction of a gradient far below this share of the largest counts for little.
_SMALLEST = 0.02
# The weight of a gate's part beside its swings, and the passes that swings need to say much.
_TIE, _FEW_PASSES = 0.03, 8
_MOST_AT_ONCE = 4
# An interval is split where half its movement lies, but no nearer than this to an end.
_CLIP = 0.25

# The error estimate's weights were fitted to the true errors on 48 crowd-edited reviews.
_MISSED_WHILE_TURNING, _MISSED_ANYWHERE = 0.68, 0.33
_BENDING, _UNREAD_END = 0.1, 0.1
_SLIDING, _SLIDING_WHILE_TURNING = 0.07, 0.11
_MARGIN = 2.8


class Estimate(NamedTuple):
    scores: Floats
    size: float
    """The sum of the scores' absolute values."""
    error: float
    errors: list[float]
    """For each interval between passes, the likely sum of its scores' absolute errors."""
    splits: list[float]
    """For each interval, the step to read in it."""
    steps: Sequence[float]

    def next_steps(self, allowed: float) -> list[float]:
        """A step in the worst interval, and in others that will need one whatever it shows."""
        errors, steps = self.errors, self.steps
        order = [i for i in range(len(errors)) if steps[i + 1] - steps[i] > _NARROWEST]
        order.sort(key=errors.__getitem__, reverse=True)
        cubes = [errors[i] ** 3 for i in order]
        further = []
        for n, interval in enumerate(order[:_MOST_AT_ONCE]):
            if n and _combined(sum(cubes[n:])) <= allowed:
                break
            further.append(self.splits[interval])
        return further

    def spread_steps(self, count: int) -> list[float]:
        """So many steps, each in the interval whose parts then have the largest error."""
        widths = np.diff(self.steps)
        errors, parts = np.where(widths > _NARROWEST, self.errors, 0), np.ones(len(widths), int)
        for _ in range(count if errors.any() else 0):
            parts[np.argmax(errors / parts**2)] += 1
        # The worst come first, since the budget may end before the others.
        worst = np.argsort(-errors)
        return [self.steps[i] + widths[i] * k / parts[i] for i in worst for k in range(1, parts[i])]


def _combined(cubes: float) -> float:
    """From the sum of the errors' cubes. Neighbours' mostly cancel, so the worst few decide."""
    return _MARGIN * math.cbrt(cubes)


def integrate(paths: Sequence[Samples]) -> list[Estimate]:
    """An estimate for each path, which the others change by rounding at most."""
    alike: dict[int, list[int]] = {}
    for index, path in enumerate(paths):
        alike.setdefault(max(path.gates, _FEW_GATES).bit_length(), []).append(index)
    found: dict[int, Estimate] = {}
    for indices in alike.values():
        found.update(zip(indices, _integrate([paths[i] for i in indices]), strict=True))
    return [found[index] for index in range(len(paths))]


def _integrate(paths: list[Samples]) -> Iterator[Estimate]:
    knots = Knots(paths)
    rows, starts, ends = knots.gradients, knots.starts, knots.ends
    # The gradients' size can grow a hundredfold between passes while their direction hardly turns.
    sizes = _row_sums(np.abs(rows))
    sizes += _SMALLEST * np.maximum.reduceat(sizes, knots.first_knots)[knots.path_of_knot] + _TINY
    directions = rows / sizes[:, None]
    curves, bends = _monotone_cubics(np.column_stack([directions, np.log(sizes)]), knots)
    cell_sizes = np.exp(curves[:, :, -1].T @ _HERMITE) * (knots.widths / _CELLS)[:, None]
    curves = curves[:, :, :-1]

    # The passes' values say how far each interval really goes, so what the curves miss is added.
    rises = cell_sizes * (_row_sums(curves).T @ _HERMITE)
    missed = knots.log_odds[ends] - knots.log_odds[starts] - _row_sums(rises)
    added = missed[:, None] * _BULGE
    slopes = _sigmoid_slopes(knots.log_odds[starts], rises + added)
    slopes[np.array([not path.probability for path in paths])[knots.path_of_interval]] = 1
    moved, added = cell_sizes * slopes, added * slopes
    gaps = _row_sums(added)
    gains = np.einsum("ik,kig->ig", moved @ _HERMITE.T, curves)
    scores = knots.sum_of_intervals(gains + gaps[:, None] * _shares_of_a_gap(directions, knots))

    # The sum is now right whatever the shares are, so it says nothing of their error.
    errors = _errors(paths, knots, directions, bends, _row_sums(moved), gaps)
    splits = knots.steps[starts] + knots.widths * _middles(moved + np.abs(added))
    return _by_path(paths, knots, scores, errors, splits)


def _errors(
    paths: list[Samples],
    knots: Knots,
    directions: Floats,
    bends: Floats,
    moved: Floats,
    gaps: Floats,
) -> Floats:
    """For each interval."""
    owner = knots.path_of_interval
    turns = _row_sums(np.abs(directions[knots.ends] - directions[knots.starts]))
    mean = knots.sum_of_knots(directions) / knots.counts[:, None]
    apart = _row_sums(np.abs(directions - mean[knots.path_of_knot]))
    spread = (knots.sum_of_knots(apart) / knots.counts)[owner]
    # The gradients ripple once for each position that a token passes, so passes must be closer.
    passed = np.minimum(1, knots.widths * np.array([path.shift for path in paths])[owner])
    doubts = _BENDING * bends + passed**2 * (_SLIDING + _SLIDING_WHILE_TURNING * spread)
    for end, intervals in ((0, knots.first_intervals), (-1, knots.last_intervals)):
        doubts[intervals] += [_UNREAD_END * (path.gradients[end] is None) for path in paths]
    errors = moved * doubts
    errors += np.abs(gaps) * (_MISSED_WHILE_TURNING * turns + _MISSED_ANYWHERE * spread)
    # A gate that has the path to itself gets the whole change, which is known.
    is_contested = (knots.sum_of_knots(np.abs(knots.gradients)) > 0).sum(1) > 1
    result: Floats = errors * is_contested[owner]
    return result


def _by_path(
    paths: list[Samples], knots: Knots, scores: Floats, errors: Floats, splits: Floats
) -> Iterator[Estimate]:
    sizes, cubes = _row_sums(np.abs(scores)).tolist(), knots.sum_of_intervals(errors**3).tolist()
    all_errors, all_splits, first = errors.tolist(), splits.tolist(), 0
    for path, row, size, cubed in zip(paths, scores, sizes, cubes, strict=True):
        own = slice(first, first := first + len(path.steps) - 1)
        yield Estimate(
            row[: path.gates], size, _combined(cubed), all_errors[own], all_splits[own], path.steps
        )


def _monotone_cubics(values: Floats, knots: Knots) -> tuple[Floats, Floats]:
    """PCHIP's four coefficients by interval and column, and how far the directions bend in each.

    scipy's interpolator takes longer to build than this whole module takes to run.
    """
    starts, ends, widths = knots.starts, knots.ends, knots.widths[:, None]
    first, last = values[starts], values[ends]
    secants = (last - first) / widths
    before, after = secants[knots.before], secants[knots.after]
    left, right = widths[knots.before], widths[knots.after]
    weight = (2 * right + left) / (3 * (left + right))
    turn = after - before
    slopes = np.maximum(before * after, 0) / (before + weight * turn + _TINY)
    curves = np.array([first, slopes[starts] * widths, last, slopes[ends] * widths])
    # How far a pass lies off the line between its neighbours. The wider side takes more of it.
    off = _row_sums(np.abs(turn[:, :-1])) * (left * right / (left + right) ** 2)[:, 0]
    return curves, (off[starts] + off[ends]) * knots.widths


def _sigmoid_slopes(starts: Floats, rises: Floats) -> Floats:
    """(σ(high) − σ(low)) / (high − low) in each cell, in a form that survives saturation."""
    spans = np.maximum(np.abs(rises), 1e-12)
    low = starts[:, None] + rises.cumsum(1) - np.maximum(rises, 0)
    with np.errstate(over="ignore"):  # Infinity gives the right slope, which is 0.
        slopes: Floats = np.expm1(-spans) / (
            -spans * (1 + np.exp(-low - spans)) * (1 + np.exp(low))
        )
    return slopes


def _shares_of_a_gap(directions: Floats, knots: Knots) -> Floats:
    """For each interval. What the curves miss is a swing between two passes, so gates get as much
    as they have been seen to swing with the whole. Until then, their part in the whole decides."""
    with_whole = directions * _row_sums(directions)[:, None]
    near = with_whole + 0.1 * np.abs(directions)
    mean = knots.sum_of_knots(with_whole) / knots.counts[:, None]
    parts = near[knots.starts] + near[knots.ends] + mean[knots.path_of_interval]
    swings = directions[knots.ends] - directions[knots.starts]
    swung = (
        knots.sum_of_intervals(swings * _row_sums(swings)[:, None]) / (knots.counts - 1)[:, None]
    )
    tie = (_TIE + (_FEW_PASSES / knots.counts) ** 5)[knots.path_of_interval, None]
    shares = swung[knots.path_of_interval] + tie * parts / (_row_sums(parts)[:, None] + _TINY)
    result: Floats = shares / (_row_sums(shares)[:, None] + _TINY)
    return result


def _middles(movement: Floats) -> Floats:
    """The share of each interval in which the output makes half of its movement."""
    moved, intervals = movement.cumsum(1), np.arange(len(movement))
    half = moved[:, -1] / 2
    cell = (moved > half[:, None]).argmax(1)
    beyond = (moved[intervals, cell] - half) / (movement[intervals, cell] + _TINY)
    middles: Floats = np.where(half > 0, (cell + 1 - beyond) / _CELLS, 0.5).clip(_CLIP, 1 - _CLIP)
    return middles


def _row_sums(table: Floats) -> Floats:
    """A product is several times as fast as `sum` over short rows."""
    return table @ np.ones(table.shape[-1])
