"""Integrate each gate's gradient along the path from a few passes.

The probability often does all its moving within a few percent of the path, while the log-odds
is far smoother. So the log-odds is interpolated between passes, and the sigmoid is taken
exactly. Each pass's gradients say how the movement is shared among the gates.

A corpus refits this after every round of every row, so no array has an entry for each interval,
cell and gate: curves stay as their four coefficients.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cfi_widgets.arrays import Floats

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
_NARROWEST = 1e-6
# The direction of a gradient far below this share of the largest counts for little.
_SMALLEST = 0.02
_MOST_AT_ONCE = 4
# An interval is split where half its movement lies, but no nearer than this to an end.
_CLIP = 0.25

# The error estimate's weights were fitted to the true errors on 48 crowd-edited reviews.
_MISSED_WHILE_TURNING, _MISSED_ANYWHERE = 0.68, 0.33
_BENDING, _UNREAD_END = 0.1, 0.1
_SLIDING, _SLIDING_WHILE_TURNING = 0.07, 0.11
_MARGIN = 2.8


@dataclass(frozen=True)
class Estimate:
    scores: Floats
    errors: Floats
    """For each interval between passes, the likely sum of its scores' absolute errors."""
    steps: Floats
    movement: Floats
    """How much the output moves in each cell of each interval, in either direction."""

    @property
    def error(self) -> float:
        return _combined(self.errors)

    def next_steps(self, allowed: float) -> list[float]:
        """A step in the worst interval, and in others that will need one whatever it shows."""
        order = np.argsort(-self.errors, kind="stable")
        order = order[(self.steps[1:] - self.steps[:-1])[order] > _NARROWEST]
        further = []
        for n, interval in enumerate(order[:_MOST_AT_ONCE]):
            if n and _combined(self.errors[order[n:]]) <= allowed:
                break
            further.append(self._split(interval))
        return further

    def _split(self, interval: int) -> float:
        moved = self.movement[interval].cumsum()
        middle = float(np.interp(moved[-1] / 2, moved, _EDGES[1:])) if moved[-1] > 0 else 0.5
        start, end = self.steps[interval : interval + 2].tolist()
        return float(start + (end - start) * min(max(middle, _CLIP), 1 - _CLIP))


def _combined(errors: Floats) -> float:
    """Neighbouring intervals' errors mostly cancel, so the worst few decide."""
    return _MARGIN * float(np.cbrt((errors * errors) @ errors))


def integrate(
    steps: Floats,
    log_odds: Floats,
    gradients: Sequence[Floats | None],
    *,
    probability: bool,
    shift: int = 0,
) -> Estimate:
    """`steps` ascend from 0 to 1. An end's gradient may be None, if it has a neighbour's to take.

    `shift` is the furthest that a token moves along the path, in positions.
    """
    known = [row for row in gradients if row is not None]
    unread = gradients[0] is None, gradients[-1] is None
    rows = np.array(known[:1] * unread[0] + known + known[-1:] * unread[1])
    widths = steps[1:] - steps[:-1]
    # The gradients' size can grow a hundredfold between passes while their direction hardly turns.
    sizes = np.abs(rows).sum(1, keepdims=True)
    sizes += _SMALLEST * sizes.max() + _TINY
    directions = rows / sizes
    curves, bends = _monotone_cubics(np.concatenate([directions, np.log(sizes)], 1), widths)
    cell_sizes = np.exp(curves[:, :, -1] @ _HERMITE) * (widths / _CELLS)[:, None]
    curves = curves[:, :, :-1]

    # The passes' values say how far each interval really goes, so what the curves miss is added.
    rises = cell_sizes * (curves.sum(2) @ _HERMITE)
    missed = log_odds[1:] - log_odds[:-1] - rises.sum(1)
    added = missed[:, None] * _BULGE
    slopes = _sigmoid_slopes(log_odds, rises + added) if probability else np.ones_like(rises)
    moved, added = cell_sizes * slopes, added * slopes
    gaps = added.sum(1)
    scores = (moved @ _HERMITE.T).ravel() @ curves.reshape(-1, rows.shape[1])
    scores += gaps @ _shares_of_a_gap(directions)

    # The sum is now right whatever the shares are, so it says nothing of their error.
    turns = np.abs(directions[1:] - directions[:-1]).sum(1)
    spread = np.abs(directions - directions.sum(0) / len(rows)).sum() / len(rows)
    # The gradients ripple once for each position that a token passes, so passes must be closer.
    ripples = np.minimum(1, widths * shift) ** 2 * (_SLIDING + _SLIDING_WHILE_TURNING * spread)
    doubts = _BENDING * bends + ripples
    doubts[0] += _UNREAD_END * unread[0]
    doubts[-1] += _UNREAD_END * unread[1]
    errors = moved.sum(1) * doubts
    errors += np.abs(gaps) * (_MISSED_WHILE_TURNING * turns + _MISSED_ANYWHERE * spread)
    # A gate that has the path to itself gets the whole change, which is known.
    is_contested = np.count_nonzero(rows.any(0)) > 1
    return Estimate(scores, errors * is_contested, steps, moved + np.abs(added))


def _monotone_cubics(values: Floats, widths: Floats) -> tuple[Floats, Floats]:
    """PCHIP's coefficients by interval and column, and how far the directions bend in each.

    scipy's interpolator takes longer to build than this whole module takes to run.
    """
    spans = np.concatenate([widths[:1], widths, widths[-1:]])[:, None]
    secants = (values[1:] - values[:-1]) / spans[1:-1]
    secants = np.concatenate([secants[:1], secants, secants[-1:]])
    before, after, left, right = secants[:-1], secants[1:], spans[:-1], spans[1:]
    mean = ((2 * right + left) * after + (right + 2 * left) * before) / (3 * (left + right))
    slopes = np.maximum(before * after, 0) / (mean + _TINY)
    curves = np.array([values[:-1], slopes[:-1] * left[1:], values[1:], slopes[1:] * left[1:]])
    # How far a pass lies off the line between its neighbours. The wider side takes more of it.
    off = np.abs(after - before)[:, :-1].sum(1) * (left * right / (left + right) ** 2)[:, 0]
    return curves.transpose(1, 0, 2), (off[:-1] + off[1:]) * widths


def _sigmoid_slopes(log_odds: Floats, rises: Floats) -> Floats:
    """(σ(high) − σ(low)) / (high − low) in each cell, in a form that survives saturation."""
    spans = np.maximum(np.abs(rises), 1e-12)
    low = log_odds[:-1, None] + rises.cumsum(1) - np.maximum(rises, 0)
    slopes: Floats = expit(low + spans) * expit(-low) * -np.expm1(-spans) / spans
    return slopes


def _shares_of_a_gap(directions: Floats) -> Floats:
    """For each interval. Gates get as much as they have been seen to move with the whole."""
    with_whole = directions * directions.sum(1, keepdims=True)
    near = with_whole + 0.1 * np.abs(directions)
    shares = near[:-1] + near[1:] + with_whole.sum(0) / len(directions)
    result: Floats = shares / (shares.sum(1, keepdims=True) + _TINY)
    return result
