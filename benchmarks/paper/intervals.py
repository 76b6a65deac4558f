"""Figures with 95% bootstrap intervals. Texts are resampled whole: their edits are related."""

import warnings

import numpy as np
from scipy import stats

_RESAMPLES = 1000

Scores = list[tuple[tuple[float, ...], tuple[float, ...]]]
"""For each text, its edits' scores by two methods."""


def estimate(items: list, statistic) -> np.ndarray:
    """The statistic of the items, and the ends of its interval."""
    draws = np.random.default_rng(0).integers(len(items), size=(_RESAMPLES, len(items)))
    with warnings.catch_warnings(action="ignore"):  # A resample may have nothing to rank.
        values = [statistic([items[i] for i in draw]) for draw in draws]
        return np.array([statistic(items), *np.nanpercentile(values, [2.5, 97.5], axis=0)])


def correlations(texts: Scores) -> dict[str, tuple[int, np.ndarray | None]]:
    """By each reading of the paper: the texts used, and an estimate of Spearman and Kendall."""
    several = [(a, b) for a, b in texts if len(a) > 1]
    each = [_pooled([(a, b)]) for a, b in several if len(set(a)) > 1 and len(set(b)) > 1]
    readings = {
        "pooled": (texts, _pooled),
        "pooled, two edits or more": (several, _pooled),
        "averaged": (each, lambda values: np.mean(values, axis=0)),
    }
    return {
        name: (len(items), estimate(items, statistic) if items else None)
        for name, (items, statistic) in readings.items()
    }


def _pooled(texts: Scores) -> list[float]:
    a, b = (np.concatenate(side) for side in zip(*texts, strict=True))
    return [stats.spearmanr(a, b)[0], stats.kendalltau(a, b)[0]]
