"""Shapley values of the edits, each on or off in a real text."""

import numpy as np

from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.case import Case, Scored
from cfi_widgets.methods.subsets.exact import Estimate, as_table, exact_values
from cfi_widgets.methods.subsets.fit import MOST_ROWS, Fitter
from cfi_widgets.methods.subsets.measured import Measured, draw_masks, every_mask, subset_of
from cfi_widgets.methods.subsets.rules import by_rule, has_ties
from cfi_widgets.warn import ConvergenceWarning


def pairs_within(passes: int, edits: int) -> int:
    return passes // (2 * (edits - 1))


def by_orders(case: Case, pairs: int, stage: str) -> Job[Estimate]:
    """Each order is also run backwards, which cancels much of its noise."""
    random = np.random.default_rng(case.seed)
    gains = np.zeros((pairs, case.size))
    for row in gains:
        forward = random.permutation(case.size).tolist()
        for order in (forward, forward[::-1]):
            values = yield from case.outputs((order[:k] for k in range(case.size + 1)), stage)
            row[order] += np.diff(values) / 2
    return Estimate(gains.mean(0), gains.std(0, ddof=1) / pairs**0.5)


_STAGE = "Shapley"
_DEFAULT_PASSES = 1_024
_MOST_FITTED_EDITS = 400
_FIRST_ROUND = 32
_GROWTH = 1.5
_BLIND_ONE_IN = 5
# A few texts can agree on a wrong picture, unless a sum explains all but this share of them.
_LEAST_ROWS, _ADDITIVE = 128, 0.1


def shapley(case: Case) -> Job[Scored]:
    # Two pairs of orders are the fewest that give a standard error.
    needed = 2 * case.size if case.size <= _MOST_FITTED_EDITS else 4 * (case.size - 1)
    budget = case.budget(_DEFAULT_PASSES, min(2**case.size - 2, needed), _STAGE)
    measured = Measured(case, budget, _STAGE)
    if measured.missing <= budget:
        return (yield from exact(measured))
    estimates = []
    if case.size <= _MOST_FITTED_EDITS:
        estimates.append((yield from sample(Fitter(measured))))
    pairs = pairs_within(measured.left, case.size)
    if pairs > 1 and not any(estimate.is_sharp for estimate in estimates):
        estimates.append((yield from by_orders(case, pairs, _STAGE)))
    return as_scored(case, min(estimates, key=lambda estimate: estimate.errors.sum()))


def exact(measured: Measured) -> Job[Scored]:
    case = measured.case
    yield from measured.measure(map(subset_of, every_mask(case.size)))
    scores = exact_values(as_table(measured.masks, measured.outputs))
    details = {"converged": True, "exact": True, "standard_errors": [0.0] * case.size}
    return Scored(scores.tolist(), case.total, details)


def sample(fitter: Fitter) -> Job[Estimate]:
    """Measure in rounds, until the standard errors are small or the budget ends."""
    measured, edits = fitter.measured, fitter.measured.case.size
    random = np.random.default_rng(measured.case.seed)
    drawn = draw_masks(random, max(_FIRST_ROUND, edits + _FIRST_ROUND // 2) // 2, edits)
    yield from measured.measure(subset_of(side) for mask in drawn for side in (mask, ~mask))
    if has_ties(measured) and (ruled := (yield from by_rule(measured, random))):
        return ruled
    while True:
        fit = fitter.fit
        count = min(int(len(measured) * (_GROWTH - 1)), measured.left, MOST_ROWS - len(measured))
        may_stop = len(measured) >= _LEAST_ROWS or _is_additive(measured)
        if count <= 0 or (may_stop and fit.estimate(rough=True).is_sharp):
            return fit.estimate()
        # Some are drawn blindly, since a fit cannot doubt what it has seen no sign of.
        blind = draw_masks(random, count // _BLIND_ONE_IN, edits)
        yield from measured.measure(map(subset_of, blind))
        yield from measured.measure(fit.least_known(random, count - len(measured) + fit.rows))
        if len(measured) == fit.rows:
            return fit.estimate()


def _is_additive(measured: Measured) -> bool:
    """Whether the log-odds is all but a sum over the edits, as that of a linear model is."""
    terms, log_odds = np.c_[measured.masks, np.ones(len(measured))], measured.log_odds
    misses = log_odds - terms @ np.linalg.lstsq(terms, log_odds)[0]
    return bool(misses @ misses <= _ADDITIVE**2 * log_odds.var() * (len(terms) - terms.shape[1]))


def as_scored(case: Case, estimate: Estimate) -> Scored:
    converged = estimate.is_usable
    warning = ConvergenceWarning.about(
        "shapley",
        f"The budget ended Shapley with {estimate.in_words}. Raise max_passes for surer scores, "
        'or explain fewer edits with unit="phrase" or "sentence".',
    )
    details = {"converged": converged, "exact": False, "standard_errors": estimate.errors.tolist()}
    return Scored(estimate.values.tolist(), case.total, details, () if converged else (warning,))
