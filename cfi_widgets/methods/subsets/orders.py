"""Shapley values as mean gains over random orders, for more edits or passes than a fit can take."""

import numpy as np

from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.case import Case
from cfi_widgets.methods.subsets.estimate import Estimate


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
