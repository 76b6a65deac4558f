"""Shapley values of the edits, each on or off in a real text."""

from math import comb

import numpy as np

from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.case import Case, Scored

_STAGE = "Shapley"
_DEFAULT_PASSES = 1_024
# The largest standard error, as a share of the scores' summed sizes, that draws no warning.
_TOLERANCE = 0.05


def shapley(case: Case) -> Job[Scored]:
    every_subset = 2**case.size - 2
    # Two pairs of orders are the fewest that give a standard error.
    least = min(every_subset, 4 * (case.size - 1))
    budget = case.budget(_DEFAULT_PASSES, least, _STAGE)
    if every_subset <= budget:
        return (yield from _exact(case))
    return (yield from _sampled(case, pairs=budget // (2 * (case.size - 1))))


def _exact(case: Case) -> Job[Scored]:
    n = case.size
    masks = np.arange(2**n)
    members = (masks[:, None] >> np.arange(n)) & 1
    values = yield from case.outputs((np.flatnonzero(row).tolist() for row in members), _STAGE)
    weights = np.array([1 / (n * comb(n - 1, size)) for size in range(n)])
    scores = []
    for edit in range(n):
        without = masks[members[:, edit] == 0]
        gains = values[without | 1 << edit] - values[without]
        scores.append(float(gains @ weights[members[without].sum(1)]))
    details = {"converged": True, "exact": True, "standard_errors": [0.0] * n}
    return Scored(scores, case.total, details)


def _sampled(case: Case, pairs: int) -> Job[Scored]:
    """Each random order is also run backwards, which cancels much of its noise."""
    n = case.size
    random = np.random.default_rng(case.seed)
    gains = np.zeros((pairs, n))
    for row in gains:
        forward = random.permutation(n).tolist()
        for order in (forward, forward[::-1]):
            values = yield from case.outputs((order[:k] for k in range(n + 1)), _STAGE)
            row[order] += np.diff(values) / 2
    scores, errors = gains.mean(0), gains.std(0, ddof=1) / pairs**0.5
    converged = bool(errors.max() <= _TOLERANCE * np.abs(scores).sum() + 1e-9)
    warning = (
        f"The budget ended Shapley after {2 * pairs} orders of the {n} edits, with standard "
        f"errors of up to {errors.max():.2g}. Raise max_passes for surer scores."
    )
    details = {"converged": converged, "exact": False, "standard_errors": errors.tolist()}
    return Scored(scores.tolist(), case.total, details, () if converged else (warning,))
