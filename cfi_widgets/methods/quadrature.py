"""Integrate each gate's gradient along the path from a few passes.

The probability often does all its moving within a few percent of the path, while the log-odds
is far smoother. So the log-odds is modelled by a cubic between passes, and the sigmoid is taken
exactly. Each pass's gradients say how the movement is shared among the gates.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

from cfi_widgets.classifiers.head import Floats, sigmoid

_CELLS = 32
_EDGES = np.linspace(0.0, 1.0, _CELLS + 1)
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2
# Adds up to 1 and vanishes at both passes, where the gradients are known.
_BULGE = np.diff(_EDGES**2 * (3 - 2 * _EDGES))
_NARROWEST = 1e-6
# Weights of the error estimate, tuned on real reviews against 257 even steps.
_MISSED = 0.5
_TURNING = 0.02
# An interval is split where half its change lies, but no nearer than this to an end.
_CLIP = 0.2


@dataclass(frozen=True)
class Estimate:
    scores: Floats
    error: float
    """An estimate of the sum of the scores' absolute errors."""
    next_step: float | None
    """Where a further pass would help most."""


def integrate(steps: Floats, log_odds: Floats, gradients: Floats, *, probability: bool) -> Estimate:
    """`steps` ascend from 0 to 1, with a log-odds and a row of gradients for each."""
    widths = np.diff(steps)[:, None, None]
    places = steps[:-1, None] + widths[:, 0] * _MIDDLES
    # Indexed by interval, cell and gate: how far the gate moves the log-odds in that cell.
    curved = PchipInterpolator(steps, gradients)(places) * widths / _CELLS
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
    worst = int(np.argmax(np.where(widths[:, 0, 0] > _NARROWEST, errors, -1)))
    mass = np.cumsum(slopes[worst])
    middle = np.interp(mass[-1] / 2, np.append(0, mass), _EDGES) if mass[-1] > 0 else 0.5
    next_step = steps[worst] + widths[worst, 0, 0] * np.clip(middle, _CLIP, 1 - _CLIP)
    can_split = widths[worst, 0, 0] > _NARROWEST
    return Estimate(scores.sum(0), float(errors.sum()), float(next_step) if can_split else None)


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
