"""Ranks of scores, and how far two rankings agree."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

METHOD_TITLES = {
    "ig": "IG-CFI",
    "tigtec": "TIGTEC-CFI",
    "shapley": "Shapley",
    "lime": "LIME",
    "shap": "KernelSHAP",
}


class Agreement(NamedTuple):
    """Rank correlations. Both are NaN below two edits, or where one method ties them all."""

    spearman: float
    kendall: float


def ranks(scores: Sequence[float]) -> list[int]:
    """1 for the highest score. Equal scores share the better rank."""
    ordered = sorted(scores)
    return [len(scores) - bisect_right(ordered, score) + 1 for score in scores]


def rank_agreement(a: Sequence[float], b: Sequence[float]) -> Agreement:
    if len(set(a)) < 2 or len(set(b)) < 2:
        return Agreement(math.nan, math.nan)
    from scipy import stats

    return Agreement(float(stats.spearmanr(a, b)[0]), float(stats.kendalltau(a, b)[0]))


def best_first(scores: Sequence[float]) -> list[int]:
    return sorted(range(len(scores)), key=lambda index: -scores[index])


def choose_method(wanted: str | None, methods: list[str], owner: str) -> str:
    """The wanted one of a result's methods, or else its first."""
    if wanted is not None and wanted not in methods:
        raise ValueError(
            f"This {owner} has no {wanted!r} scores, only {methods}. Explain it with that method "
            "among methods=[...]."
        )
    return wanted or methods[0]
