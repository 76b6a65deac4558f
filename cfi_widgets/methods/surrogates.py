"""LIME and KernelSHAP: weighted linear fits to real texts with some of the edits on."""

from itertools import takewhile
from math import comb

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.case import Case, Scored
from cfi_widgets.methods.subsets.exact import Estimate
from cfi_widgets.methods.subsets.measured import Masks, Measured, every_mask, subset_of
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.warn import Caveat, ConvergenceWarning

_DEFAULT_PASSES = 512
# A subset that is drawn again costs no pass, and steadies the fit.
_DRAWS_A_PASS = 8
# With fewer, the fit follows its samples so closely that its standard errors mean little.
_PASSES_AN_EDIT = 4
_LIME_KERNEL_WIDTH = 0.75


def surrogate(case: Case, method: str) -> Job[Scored]:
    """The method is "lime" or "shap"."""
    edits, stage = case.size, METHOD_TITLES[method]
    if edits < 2:
        details = {"converged": True, "samples": 0, "standard_errors": [0.0] * edits}
        return Scored([case.total] * edits, case.total, details)
    budget = case.budget(_DEFAULT_PASSES, min(2**edits - 2, edits + 2), stage)
    measured = Measured(case, budget, stage)
    is_whole = measured.missing <= budget
    random = np.random.default_rng(case.seed)
    draw = _draw_evenly if method == "lime" else _draw_by_kernel
    masks = every_mask(edits) if is_whole else draw(random, _DRAWS_A_PASS * budget, edits)
    yield from measured.measure(map(subset_of, masks))

    outputs = dict(zip(measured.subsets, measured.outputs - measured.output(()), strict=True))
    reached = list(takewhile(outputs.__contains__, map(subset_of, masks)))
    changes = np.array([outputs[subset] for subset in reached])
    masks = masks[: len(reached)]
    estimate = _lime(masks, changes) if method == "lime" else _shap(case, masks, changes, is_whole)
    errors = np.zeros(edits) if is_whole else estimate.errors
    too_few = not is_whole and budget < _PASSES_AN_EDIT * edits
    warnings: tuple[Caveat, ...] = ()
    if too_few or not (is_whole or estimate.is_usable):
        why = f"too few for {edits} edits" if too_few else f"with {estimate.in_words}"
        message = (
            f"The budget ended {stage} at {budget:,} passes, {why}. It has not converged: raise "
            'max_passes, or use the method "shapley", which needs far fewer.'
        )
        warnings = (ConvergenceWarning.about(method, message),)
    details = {
        "converged": not warnings,
        "samples": len(reached),
        "standard_errors": errors.tolist(),
    }
    return Scored(estimate.values.tolist(), case.total, details, warnings)


def _draw_evenly(random: np.random.Generator, count: int, edits: int) -> Masks:
    return random.integers(2, size=(count, edits), dtype=np.bool_)


def _draw_by_kernel(random: np.random.Generator, count: int, edits: int) -> Masks:
    sizes = np.arange(1, edits)
    odds = 1 / (sizes * (edits - sizes))
    drawn = random.choice(sizes, count, p=odds / odds.sum())
    return random.permuted(np.arange(edits) < drawn[:, None], axis=1)


def _lime(masks: Masks, changes: Floats) -> Estimate:
    nearness = np.exp(-(((1 - masks.mean(1)) / _LIME_KERNEL_WIDTH) ** 2))
    shares = nearness / nearness.sum()
    return _regress(masks - shares @ masks, changes - shares @ changes, nearness)


def _shap(case: Case, masks: Masks, changes: Floats, is_whole: bool) -> Estimate:
    """Each edit gets an equal share of the total, plus a fitted term. Those add up to 0."""
    edits, sizes = case.size, masks.sum(1)
    weights = np.ones(len(masks))
    if is_whole:
        kernel = [1 / (comb(edits, size) * size * (edits - size)) for size in range(1, edits)]
        weights = np.array([0.0, *kernel, 0.0])[sizes]
    shares = sizes / edits
    fitted = _regress(masks - shares[:, None], changes - case.total * shares, weights)
    return Estimate(fitted.values + case.total / edits, fitted.errors, float(np.ptp(changes)))


def _regress(features: Floats, targets: Floats, weights: Floats) -> Estimate:
    """Weighted least squares, with standard errors by the jackknife."""
    weighted = features.T * weights
    influence = np.linalg.pinv(weighted @ features, rtol=1e-10, hermitian=True) @ weighted
    values = influence @ targets
    leverage = (features * influence.T).sum(1)
    misses = (targets - features @ values) / (1 - leverage).clip(0.01)
    return Estimate(values, np.sqrt(influence**2 @ misses**2), float(np.ptp(targets)))
