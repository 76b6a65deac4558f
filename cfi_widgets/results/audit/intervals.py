"""Intervals for mean shifts that are mostly near zero and now and then large.

A t interval or a bootstrap is too sure of a term whose texts happen to lack the rare large shift.
So each bound allows for one more text, with a shift as far out as any in the whole group. This is
Gaffke's bound for a mean, with that shift in place of a known limit.
"""

import numpy as np
from scipy import stats

from cfi_widgets.arrays import Floats

FEWEST_TEXTS = 10
RISK = 0.05
_ROUNDING_ERROR = 1e-12
_THINNEST_TAIL = 1e-14


def margins(residuals: Floats, risk: float) -> tuple[Floats, Floats]:
    """How far below and above each column's mean the truth may lie, missed with this risk.

    `residuals` has a row for each independent text, and its columns have a mean of zero.
    """
    size, reach = len(residuals), float(np.abs(residuals).max())
    if reach < _ROUNDING_ERROR:
        return np.zeros(residuals.shape[1]), np.zeros(residuals.shape[1])
    # The spread is itself estimated, so the tail is moved out as far as Student's is.
    tail = max(_THINNEST_TAIL, float(stats.norm.sf(stats.t.isf(risk / 2, size - 1))))
    return reach * _upper(-residuals / reach, tail), reach * _upper(residuals / reach, tail)


def _upper(residuals: Floats, tail: float) -> Floats:
    """A quantile of the randomly weighted mean of the residuals and a 1.

    The weights are uniform on the simplex. A gamma distribution with that mean's first three
    moments stands in for drawing them. A short tail is taken for a normal one, to be safe.
    """
    values = np.vstack([residuals, np.ones(residuals.shape[1])])
    size, mean = len(values), values.mean(axis=0)
    variance = values.var(axis=0) / (size + 1)
    third = 2 * ((values - mean) ** 3).mean(axis=0) / ((size + 1) * (size + 2))
    skew = (third / variance**1.5).clip(0)
    quantile: Floats = stats.pearson3.ppf(1 - tail, skew, mean, np.sqrt(variance))
    return quantile.clip(max=1)
