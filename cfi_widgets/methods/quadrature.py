"""Integrate each gate's gradient along the path from a few passes.

The probability often does all its moving within a few percent of the path, while the log-odds
is far smoother. So the log-odds is interpolated between passes, and the sigmoid is taken
exactly. Each pass's gradients say how the movement is shared among the gates.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from cfi_widgets.arrays import Floats, sigmoid

_CELLS = 32
_EDGES = np.linspace(0.0, 1.0, _CELLS + 1)
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2
# Adds up to 1 and vanishes at both passes, where the gradients are known.
_BULGE = np.diff(_EDGES**2 * (3 - 2 * _EDGES))
_NARROWEST = 1e-6
# The direction of a gradient far below this share of the largest counts for little.
_SMALLEST = 0.02
_MOST_AT_ONCE = 4
# Weights of the error estimate, tuned on real reviews against dense even grids.
_DEVIATIONS = 2.5
_SURELY_NEEDED = 0.6
_MISSED = 0.5
_TURNING = 0.02
# An interval is split where half its change lies, but no nearer than this to an end.
_CLIP = 0.2


@dataclass(frozen=True)
class Estimate:
    scores: Floats
    errors: Floats
    """For each interval between passes, an estimate of its scores' summed absolute errors."""
    splits: Floats
    """For each interval, where a further pass would help most. NaN if it is too narrow."""

    @property
    def error(self) -> float:
        return _combined(self.errors)

    def next_steps(self, allowed: float) -> list[float]:
        """A step in the worst interval, and in others that will almost surely need one too.

        Passes that share a batch cost about two thirds as much.
        """
        order = [i for i in np.argsort(-self.errors, kind="stable") if not np.isnan(self.splits[i])]
        return [
            float(self.splits[interval])
            for n, interval in enumerate(order[:_MOST_AT_ONCE])
            if n == 0 or _combined(self.errors[order[n:]]) > _SURELY_NEEDED * allowed
        ]


def _combined(errors: Floats) -> float:
    """The errors of a few intervals may add up, while those of many mostly cancel."""
    return float(min(errors.sum(), _DEVIATIONS * np.linalg.norm(errors)))


def integrate(steps: Floats, log_odds: Floats, gradients: Floats, *, probability: bool) -> Estimate:
    """`steps` ascend from 0 to 1, with a log-odds and a row of gradients for each."""
    widths = np.diff(steps)[:, None, None]
    places = steps[:-1, None] + widths[:, 0] * _MIDDLES
    # The gradients' size can grow a hundredfold between passes while their direction hardly turns.
    sizes = np.abs(gradients).sum(1, keepdims=True)
    sizes += _SMALLEST * sizes.max() + 1e-300
    direction = PchipInterpolator(steps, gradients / sizes)(places)
    # Indexed by interval, cell and gate: how far the gate moves the log-odds in that cell.
    curved = direction * np.exp(PchipInterpolator(steps, np.log(sizes))(places)) * widths / _CELLS
    u = _MIDDLES[:, None]
    straight = (gradients[:-1, None] * (1 - u) + gradients[1:, None] * u) * widths / _CELLS

    moves, missed = _reconciled(curved, log_odds)
    scores, slopes = _in_output(moves, log_odds, probability)
    rougher, _ = _in_output(_reconciled(straight, log_odds)[0], log_odds, probability)

    # Reconciling makes the sum right whatever the shares are, so the error is judged by what it
    # had to add, by how far a rougher model disagrees, and by how much the gradients turn.
    errors = np.abs(scores - rougher).sum(1) + _MISSED * np.abs(missed) * (slopes @ _BULGE)
    turning = np.abs(np.diff(gradients, axis=0)).sum(1) * widths[:, 0, 0]
    errors += _TURNING * turning * (slopes @ _BULGE)
    masses = np.pad(np.cumsum(slopes, axis=1), ((0, 0), (1, 0)))
    middles = [np.interp(mass[-1] / 2, mass, _EDGES) if mass[-1] > 0 else 0.5 for mass in masses]
    splits = steps[:-1] + np.diff(steps) * np.clip(middles, _CLIP, 1 - _CLIP)
    return Estimate(scores.sum(0), errors, np.where(np.diff(steps) > _NARROWEST, splits, np.nan))


def _reconciled(moves: Floats, log_odds: Floats) -> tuple[Floats, Floats]:
    """Make each interval's moves add up to its true change, sharing the gap by their size."""
    missed = np.diff(log_odds) - moves.sum((1, 2))
    sizes = np.abs(moves).sum(1)
    shares = sizes / sizes.sum(1, keepdims=True).clip(1e-300)
    return moves + missed[:, None, None] * _BULGE[:, None] * shares[:, None], missed


def _in_output(moves: Floats, log_odds: Floats, probability: bool) -> tuple[Floats, Floats]:
    """Each gate's effect on the output in each interval, and the output's slope in each cell."""
    rises = moves.sum(2)
    slopes = np.ones_like(rises)
    if probability:
        ends = log_odds[:-1, None] + np.cumsum(rises, axis=1)
        low, high = np.minimum(ends - rises, ends), np.maximum(ends - rises, ends)
        span = (high - low).clip(1e-12)
        # (σ(high) − σ(low)) / span, in a form that keeps its digits when σ saturates.
        slopes = sigmoid(high) * sigmoid(-low) * -np.expm1(-span) / span
    return np.einsum("icg,ic->ig", moves, slopes), slopes
