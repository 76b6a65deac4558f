"""A Gaussian process that predicts the log-odds of any subset from those of a few.

Its kernel is linear plus exponential. Both weigh each edit by a relevance, which is fitted by
maximum likelihood, so that the edits that do little cost few passes.
"""

from dataclasses import dataclass

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.caching import cached_property
from cfi_widgets.methods.subsets.measured import Masks

# The likelihood costs the cube of the rows that it is taken over.
_TUNING_ROWS = 384
_TUNING_STEPS = 10
_RELEVANCE_BOUNDS = (-12.0, 2.0)
_OTHER_BOUNDS = [(-8.0, 5.0), (-10.0, 5.0), (-14.0, 0.0)]


@dataclass(frozen=True)
class Kernel:
    relevance: Floats
    linear: float = 1.0
    curved: float = 0.5
    noise: float = 1e-3

    @classmethod
    def of(cls, logarithms: Floats) -> "Kernel":
        values = np.exp(logarithms)
        return cls(values[:-3], *values[-3:])

    def parts(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        """The linear and the exponential kernel between rows of ±1."""
        products = (a * self.relevance) @ b.T
        nearness = products - self.relevance.sum()
        nearness /= 2
        np.exp(nearness, out=nearness)
        nearness *= self.curved
        products *= self.linear
        return products, nearness

    def __call__(self, a: Floats, b: Floats) -> Floats:
        total, nearness = self.parts(a, b)
        total += nearness
        total += 1
        return total

    def tuned(self, masks: Masks, values: Floats, spread: float) -> "Kernel":
        """Some steps toward the kernel under which the values are likeliest."""
        from scipy.optimize import minimize

        if not np.ptp(values):
            return self
        rows = np.linspace(0, len(values) - 1, min(len(values), _TUNING_ROWS)).astype(int)
        best = minimize(
            _misfit,
            np.log([*self.relevance, self.linear, self.curved, self.noise]),
            args=(signs(masks[rows]), (values[rows] - values.mean()) / np.ptp(values), spread),
            jac=True,
            method="L-BFGS-B",
            bounds=[_RELEVANCE_BOUNDS] * len(self.relevance) + _OTHER_BOUNDS,
            options={"maxfun": _TUNING_STEPS},
        )
        return Kernel.of(best.x)


class Process:
    def __init__(
        self, kernel: Kernel, masks: Masks, values: Floats, inverse: Floats | None = None
    ) -> None:
        self.kernel = kernel
        self.points = signs(masks)
        self.mean = float(values.mean())
        if inverse is None:
            inverse, _ = _inverted(kernel(self.points, self.points), kernel.noise)
        self.inverse = inverse
        self.weights = self.inverse @ (values - self.mean)
        self.variance = max(float(self.weights @ (values - self.mean)) / len(values), 0.0)
        """The factor that brings the kernel to the values' scale."""

    @cached_property
    def misses(self) -> Floats:
        """How far each value is from what the others predict for it."""
        return self.weights / np.diag(self.inverse)

    def predict(self, masks: Masks) -> Floats:
        return self.kernel(signs(masks), self.points) @ self.weights + self.mean

    def around(self, masks: Masks) -> tuple[Floats, Floats, Floats]:
        """The prediction for each subset, that with each edit toggled, and the exponential kernel.

        Toggling an edit scales the exponential kernel by one of two factors, so that one product
        of matrices gives all the neighbours.
        """
        at, relevance = signs(masks), self.kernel.relevance
        nearness = self.kernel.parts(at, self.points)[1]
        slopes = self.kernel.linear * relevance * (self.weights @ self.points)
        straight = self.mean + self.weights.sum() + at @ slopes
        curved = nearness @ self.weights
        leaning = at * (nearness @ (self.weights[:, None] * self.points))
        toggled = straight[:, None] - 2 * at * slopes
        toggled += np.cosh(relevance) * curved[:, None] - np.sinh(relevance) * leaning
        return straight + curved, toggled, nearness


def signs(masks: Masks) -> Floats:
    return masks * 2.0 - 1


def _inverted(matrix: Floats, noise: float) -> tuple[Floats, float]:
    """The inverse of the matrix with noise on its diagonal, and the log of its determinant."""
    from scipy.linalg import lapack

    factor, _ = lapack.dpotrf(matrix + noise * np.eye(len(matrix)), lower=True)
    half, _ = lapack.dpotri(factor, lower=True)
    return half + half.T - np.diag(np.diag(half)), 2 * np.log(np.diag(factor)).sum()


def _misfit(
    logarithms: Floats, points: Floats, values: Floats, spread: float
) -> tuple[float, Floats]:
    """Minus twice the log of the posterior, with the scale maximised out, and its gradient."""
    kernel = Kernel.of(logarithms)
    products, nearness = kernel.parts(points, points)
    inverse, log_determinant = _inverted(1 + products + nearness, kernel.noise)
    weights = inverse @ values
    squares = weights @ values + 1e-300
    by_entry = inverse - np.outer(weights, weights * len(values) / squares)
    by_nearness = by_entry * nearness
    by_relevance = ((kernel.linear * by_entry + by_nearness / 2) @ points * points).sum(0)
    outlying = (logarithms[:-3] - logarithms[:-3].mean()) / spread
    gradient = [
        *(kernel.relevance * (by_relevance - by_nearness.sum() / 2) + 2 * outlying / spread),
        np.vdot(by_entry, products),
        by_nearness.sum(),
        kernel.noise * np.trace(by_entry),
    ]
    return len(values) * np.log(squares) + log_determinant + outlying @ outlying, np.array(gradient)


# A rising function of the log-odds under which the edits come closer to adding up.
# A transformer's log-odds levels off at both ends. Undoing that once is cheaper than learning it as
# an interaction between every two edits.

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
