"""What a sample of texts can show: which of them are separate evidence, and bounds from those."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import ArrayLike
from scipy import stats

from cfi_widgets.arrays import Floats

RISK = 0.05

_NUMBER_OR_ADDRESS = regex.compile(r"(?<![!-~])[!-~]*?(?:\d|@|://)[!-~]*")
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{M}]+")
_LIKENESS = 0.9
_MOST_COMPARED = 30


def copies_among(texts: Iterable[str]) -> list[int]:
    """A number for each text, from 0 up, which its copies and near-copies share.

    Case, spacing, punctuation, numbers and addresses make no new text. Nor does a change that keeps
    nine tenths of the pairs of neighbouring words.
    """
    plain = (unicodedata.normalize("NFKC", text).casefold() for text in texts)
    keys = [tuple(_WORD.findall(_NUMBER_OR_ADDRESS.sub(" ", text))) for text in plain]
    pairs = {key: set(pairwise(("", *key, ""))) for key in keys}
    counts = Counter(pair for own in pairs.values() for pair in own)
    firsts: list[set[tuple[str, str]]] = []
    holding, numbers = defaultdict[tuple[str, str], list[int]](list), {}
    for key, own in pairs.items():
        # Two texts that are so alike share one of their rarest pairs (prefix filtering).
        rarest = sorted(own, key=lambda pair: (counts[pair], pair))
        rarest = rarest[: int(len(own) * (1 - _LIKENESS) + 1.001)]
        near = (
            number
            for pair in rarest
            for number in holding[pair][-_MOST_COMPARED:]
            if len(own & firsts[number]) >= _LIKENESS * max(len(own), len(firsts[number]))
        )
        numbers[key] = next(near, len(firsts))
        if numbers[key] == len(firsts):
            firsts.append(own)
            for pair in rarest:
                holding[pair].append(numbers[key])
    return [numbers[key] for key in keys]


def means(values: ArrayLike, copies: list[int]) -> Floats:
    """One row for each text with its copies."""
    rows = np.asarray(values, float)
    _, numbers, counts = np.unique(np.array(copies, int), return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), *rows.shape[1:]))
    np.add.at(sums, numbers, rows)
    return np.asarray((sums.T / counts).T)


def share_interval(count: ArrayLike, total: int) -> tuple[Floats, Floats]:
    """The exact 95% interval of Clopper and Pearson. With no texts it is from 0 to 1."""
    hits = np.asarray(count, float)
    low = stats.beta.ppf(RISK / 2, hits, total - hits + 1)
    high = stats.beta.isf(RISK / 2, hits + 1, total - hits)
    return np.where(hits > 0, low, 0.0), np.where(hits < total, high, 1.0)


def mean_interval(values: Floats, limit: float, risk: float, unknown: int) -> tuple[Floats, Floats]:
    """For the mean along the first axis, of values that lie within ±`limit`.

    Most swaps move a text hardly at all and a few move it far, so a t interval or a bootstrap is
    too sure of a sample that lacks those few. Gaffke's bound adds one value at the limit, weights
    all values uniformly at random, and takes a quantile of their mean. Each `unknown` value is put
    at the limit too. A gamma distribution with the first three moments of that mean stands in for
    drawing the weights, and a short tail is taken for a normal one, to be safe.
    """
    values, added = np.stack([-values, values], axis=1), 1 + unknown
    size = len(values) + added
    mean = (values.sum(axis=0) + added * limit) / size
    second, third = (
        (((values - mean) ** power).sum(axis=0) + added * (limit - mean) ** power) / size
        for power in (2, 3)
    )
    spread = np.sqrt(second / (size + 1)).clip(1e-12)
    skew = 2 * third / ((size + 1) * (size + 2)) / spread**3
    below, above = stats.pearson3.isf(risk / 2, skew.clip(0), mean, spread).clip(max=limit)
    return -below, above


def is_one_sided(differences: Floats, risk: float) -> bool:
    """The sign test: whether so many would hardly fall on one side by chance."""
    up, down = int((differences > 0).sum()), int((differences < 0).sum())
    return bool(2 * stats.binom.cdf(min(up, down), up + down, 0.5) < risk)
