"""A rising function of the log-odds under which the edits come closer to adding up.

A transformer's log-odds levels off at both ends. Undoing that once is cheaper than learning it as
an interaction between every two edits.
"""

from dataclasses import dataclass

import numpy as np

from cfi_widgets.arrays import Floats

_KNOTS = 7
_GRID = 61
_STEPS = 30
# How much a warp must raise the log-likelihood to be used at all.
_LEAST_GAIN = 6.0
# The standard deviation of the prior on the logarithm of the slope, from knot to knot.
_BEND = 0.5
# Bounds that logarithm. A freer warp would stretch the noise on a plateau, and hide the step.
_STEEPEST = 1.0


@dataclass(frozen=True)
class Warp:
    """Straight between its points. With none, it leaves values as they are."""

    plain: Floats | None = None
    warped: Floats | None = None

    def apply(self, values: Floats) -> Floats:
        if self.plain is None or self.warped is None:
            return values
        return np.interp(values, self.plain, self.warped)

    def undo(self, values: Floats) -> Floats:
        return Warp(self.warped, self.plain).apply(values)


def likeliest_warp(values: Floats, inverse: Floats) -> Warp:
    """For a Gaussian process whose covariance over the values has this inverse."""
    from scipy.optimize import minimize

    low, span = values.min(), np.ptp(values)
    if not span:
        return Warp()
    # The slope runs straight from knot to knot, so the warp is linear in the slopes at the knots.
    grid, places = np.linspace(0, 1, _GRID), (values - low) / span
    on_grid, slopes = (
        (1 - np.abs(at[:, None] * (_KNOTS - 1) - np.arange(_KNOTS))).clip(0)
        for at in (grid, places)
    )
    rises = (on_grid.cumsum(0) - (on_grid + on_grid[0]) / 2) / (_GRID - 1)
    bases = np.column_stack([np.interp(places, grid, rise) for rise in rises.T])
    bases -= bases.mean(0)
    squares = bases.T @ inverse @ bases

    def misfit(logarithms: Floats) -> tuple[float, Floats]:
        heights, bends = np.exp(logarithms), np.diff(logarithms) / _BEND
        square, steepness = heights @ squares @ heights, slopes @ heights
        gradient = heights * (len(values) * squares @ heights / square - (1 / steepness) @ slopes)
        gradient -= np.diff(bends, prepend=0, append=0) / _BEND
        cost = len(values) * np.log(square) / 2 - np.log(steepness).sum() + bends @ bends / 2
        return cost, gradient

    straight = np.zeros(_KNOTS)
    best = minimize(
        misfit,
        straight,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-_STEEPEST, _STEEPEST)] * _KNOTS,
        options={"maxfun": _STEPS},
    )
    if misfit(straight)[0] - best.fun < _LEAST_GAIN:
        return Warp()
    heights = np.exp(best.x)
    # Beyond the values that were seen, it goes on straight.
    far = 100.0
    curve = rises @ heights
    warped = np.r_[-far * heights[0], curve, curve[-1] + far * heights[-1]]
    return Warp(low + span * np.r_[-far, grid, 1 + far], warped)
