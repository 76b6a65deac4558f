"""Estimate Shapley values from a fit to the measured subsets, and choose those to measure next.

A probability is close to a step, and its log-odds is smooth. So the fit is of the log-odds, and
the values are those of the fit's sigmoid, which cost no pass.
"""

from collections import Counter
from itertools import combinations

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.caching import cached_property
from cfi_widgets.methods.case import Subset
from cfi_widgets.methods.subsets.exact import Estimate, shapley_sum, size_weights
from cfi_widgets.methods.subsets.measured import Masks, Measured, draw_masks, every_mask, subset_of
from cfi_widgets.methods.subsets.process import Kernel, Process, Warp, likeliest_warp, signs
from cfi_widgets.methods.subsets.rules import has_ties

MOST_ROWS = 2_048
"""A fit costs the cube of its rows."""
_AVERAGED = 4_096
_AVERAGED_FOR_ERRORS = 512
_PARITIES = 256
_POOL = 768
_BLOCK = 256
_FEW_ROWS = 32
_RETUNING_GROWTH = 1.25
# A function's probabilities of exactly 0 and 1 come as log-odds beyond this.
_CLIPPED = 27.0
# The standard deviation of the prior on the logarithms of the relevances. An output that moves in
# steps says less about them, and would otherwise be put down to a few edits by chance.
_SPREAD, _STEPPED_SPREAD = 2.0, 0.7


class Fitter:
    """Keeps a fit up to date as subsets are measured."""

    def __init__(self, measured: Measured) -> None:
        self.measured = measured
        self._fit: Fit | None = None
        self._tuned_on = 0

    @property
    def fit(self) -> "Fit":
        rows = len(self.measured)
        if self._fit is None or self._fit.rows != rows:
            tune = rows >= _RETUNING_GROWTH * self._tuned_on
            self._fit = Fit(self.measured, self._fit, tune=tune)
            self._tuned_on = rows if tune else self._tuned_on
        return self._fit


class Fit:
    def __init__(self, measured: Measured, earlier: "Fit | None", *, tune: bool) -> None:
        self.rows = len(measured)
        self._measured = measured
        self._case = measured.case
        self._masks, self._outputs = measured.masks, measured.outputs
        is_stepped = has_ties(measured)
        self._is_direct = self._case.output != "probability" or is_stepped
        values = self._outputs if self._is_direct else _unclipped(measured.log_odds)
        masks, values = self._masks[:MOST_ROWS], values[:MOST_ROWS]
        edits = self._case.size
        kernel: Kernel = earlier.process.kernel if earlier else Kernel(np.full(edits, 1 / edits))
        self._warp: Warp = earlier._warp if earlier and not is_stepped else Warp()
        if tune:
            spread = _STEPPED_SPREAD if is_stepped else _SPREAD
            kernel = kernel.tuned(masks, self._warp.apply(values), spread)
        self.process: Process = Process(kernel, masks, self._warp.apply(values))
        if tune and not is_stepped:
            self._warp = likeliest_warp(values, self.process.inverse)
            self.process = Process(kernel, masks, self._warp.apply(values), self.process.inverse)

    def estimate(self, *, rough: bool = False) -> Estimate:
        """A rough one is quick, and tells only how sure the real one would be."""
        edits = self._case.size
        is_listed = 2**edits <= _AVERAGED
        if is_listed and not rough:
            masks = every_mask(edits)
            shares = size_weights(edits + 1)[masks.sum(1)]
        else:
            count = _BLOCK if rough else _AVERAGED
            masks = draw_masks(np.random.default_rng(self._case.seed), count, edits)
            shares = np.full(count, 1 / count)
        gains = self._gains(masks)
        # The measured subsets count as they were measured, not as they were fitted.
        fitted = self._output(self.process.predict(self._masks))
        values = shares @ gains + shapley_sum(self._masks, self._outputs - fitted)
        # Averaging over a sample leaves a gap, most of which is a factor common to all edits.
        sizes = shares @ np.abs(gains) + 1e-300
        parts = sizes / sizes.sum()
        values += parts * (self._case.total - values.sum())
        variances = self._variances
        if not is_listed:
            variances = variances + (gains - np.outer(gains.sum(1), parts)).var(0) / _AVERAGED
        return Estimate(values, np.sqrt(variances), float(np.ptp(self._outputs)))

    def interactions(self, edits: Subset) -> dict[tuple[int, int], float]:
        """For each pair of these edits, how much more the one adds where the other is on."""
        random = np.random.default_rng(self._case.seed)
        masks = draw_masks(random, _BLOCK, self._case.size)
        gains = self._gains(masks)
        lifts = {}
        for edit in edits:
            toggled = masks ^ (np.arange(self._case.size) == edit)
            lifts[edit] = signs(masks[:, edit]) @ (gains - self._gains(toggled)) / len(masks)
        return {(i, j): float(lifts[i][j]) for i, j in combinations(sorted(edits), 2)}

    def least_known(self, random: np.random.Generator, count: int) -> list[Subset]:
        """New subsets whose outputs the fit is least sure of, given those chosen before them."""
        drawn = draw_masks(random, max(_POOL, 2 * count), self._case.size)
        subsets = list(map(subset_of, drawn))
        rows = dict(zip(subsets, drawn, strict=True))
        times = Counter(subset for subset in subsets if subset not in self._measured)
        if len(times) <= count:
            return list(times)
        process, pool = self.process, np.array([rows[subset] for subset in times])
        kernel, at = process.kernel, signs(pool)
        across = kernel(at, process.points)
        predicted, explained = across @ process.weights + process.mean, across @ process.inverse
        prior = kernel(at[:1], at[:1])[0, 0]
        variances = (prior - (explained * across).sum(1)).clip(0) + kernel.noise
        worth = np.sqrt(list(times.values()))
        # Each choice is a step of a pivoted Cholesky factorisation of the covariance.
        factors = np.zeros((count, len(pool)))
        chosen: list[int] = []
        for step in range(count):
            reach = 2 * np.sqrt(variances * process.variance)
            low, high = self._output(predicted - reach), self._output(predicted + reach)
            doubts = worth * (high - low)
            doubts[chosen] = -1
            best = int(doubts.argmax())
            known = explained @ across[best] + factors[:step, best] @ factors[:step]
            factors[step] = (kernel(at[[best]], at)[0] - known) / np.sqrt(variances[best])
            variances = (variances - factors[step] ** 2).clip(kernel.noise)
            chosen.append(best)
        return [subset_of(mask) for mask in pool[chosen]]

    def _gains(self, masks: Masks) -> Floats:
        """What each edit adds to the output of each subset's other edits."""
        gains = signs(masks)
        # In blocks that fit the processor's cache.
        for start in range(0, len(masks), _BLOCK):
            here, toggled, _ = self.process.around(masks[start : start + _BLOCK])
            gains[start : start + _BLOCK] *= self._output(here)[:, None] - self._output(toggled)
        return gains

    def _output(self, fitted: Floats) -> Floats:
        fitted = self._warp.undo(fitted)
        # Several times as fast as `sigmoid`, which this would spend most of its time in.
        return fitted if self._is_direct else 1 / (1 + np.exp(-fitted.clip(-700)))

    @cached_property
    def _variances(self) -> Floats:
        """The posterior variance of each value, or its jackknife variance if that is larger.

        To first order the values are linear in the log-odds. The prior is a sum of parities of
        sets of edits, so the variance is the mean squared error that the estimate makes on those.
        """
        process, edits = self.process, self._case.size
        random = np.random.default_rng(self._case.seed)
        kernel, points = process.kernel, process.points
        masks = draw_masks(random, _AVERAGED_FOR_ERRORS, edits)
        at = signs(masks)
        here, toggled, nearness = process.around(masks)
        # How each edit's value answers to the log-odds at each subset, and at its neighbour.
        on_here = (at * self._slope(here)[:, None]).T / len(at)
        on_toggled = (-at * self._slope(toggled)).T / len(at)
        on_both, on_turned = on_here + on_toggled, on_toggled * at.T

        of_constant = on_both.sum(1)
        of_linear = on_both @ at - 2 * np.diag(on_turned.sum(1))
        cosh, sinh = np.cosh(kernel.relevance)[:, None], np.sinh(kernel.relevance)[:, None]
        of_nearness = (on_here + cosh * on_toggled) @ nearness
        of_nearness -= sinh * points.T * (on_turned @ nearness)
        linear_prior = kernel.linear * kernel.relevance
        of_kernel = of_constant[:, None] + (of_linear * linear_prior) @ points.T + of_nearness
        on_passes = of_kernel @ process.inverse

        sets = random.random((edits, _PARITIES)) < -np.expm1(-kernel.relevance)[:, None] / 2
        parities = _parities(at, sets)
        of_parities = on_here @ parities - signs(sets) * (on_toggled @ parities)
        posterior = process.variance * (
            (of_linear - on_passes @ points) ** 2 @ linear_prior
            + kernel.curved * ((of_parities - on_passes @ _parities(points, sets)) ** 2).mean(1)
            + kernel.noise * (on_passes**2).sum(1)
        )
        variances: Floats = np.maximum(posterior, on_passes**2 @ process.misses**2)
        # The kernel was tuned on the same passes, which flatters a fit to few of them.
        return variances * (1 + (_FEW_ROWS / len(points)) ** 2) ** 2

    def _slope(self, fitted: Floats) -> Floats:
        """The output's slope, averaged over how far the fit may be off."""
        reach = 1.5 * np.sqrt(np.mean(self.process.misses**2)) + 1e-6
        slopes: Floats = (self._output(fitted + reach) - self._output(fitted - reach)) / (2 * reach)
        return slopes


def _parities(points: Floats, sets: Masks) -> Floats:
    counts = (points < 0).astype(np.float32) @ sets.astype(np.float32)
    return 1.0 - 2 * (counts.astype(np.int32) & 1)


def _unclipped(log_odds: Floats) -> Floats:
    """Bring certain answers near the others, which they would otherwise drown."""
    inner = np.abs(log_odds[np.abs(log_odds) < _CLIPPED])
    reach = max(float(inner.max(initial=0.0)) + 1, 6.0)
    return log_odds.clip(-reach, reach) if np.abs(log_odds).max() < _CLIPPED + 1 else log_odds
