"""Classifiers of which edits are on, whose right answers come from trying every subset."""

import json
from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np

from cfi_widgets import Explainer

TABLES = [
    np.array(table["log_odds"])
    for table in json.loads((Path(__file__).parents[1] / "samples/subset_tables.json").read_text())
]


def switches(rule, count):
    """A classifier of which of `count` words are in capitals, and the pair that changes all."""

    def function(texts):
        calls.append(list(texts))
        return [rule({i for i, word in enumerate(t.split()) if word.isupper()}) for t in texts]

    calls = []
    original = " ".join(f"w{i}" for i in range(count))
    return Explainer(function, labels=["no", "yes"]), (original, original.upper()), calls


def sigmoid(log_odds):
    return 1 / (1 + np.exp(-log_odds))


def from_table(table):
    """The rule and the number of edits of a table of log-odds."""
    return lambda on: sigmoid(table[sum(1 << i for i in on)]), len(table).bit_length() - 1


def subsets(count):
    return [frozenset(s) for size in range(count + 1) for s in combinations(range(count), size)]


def true_shapley(rule, count):
    values = {subset: rule(subset) for subset in subsets(count)}
    return np.array(
        [
            sum(
                (values[subset | {edit}] - value) / (count * comb(count - 1, len(subset)))
                for subset, value in values.items()
                if edit not in subset
            )
            for edit in range(count)
        ]
    )


def true_sufficient(rule, count):
    found = []
    for subset in subsets(count):
        if rule(subset) > 0.5 and not any(part < subset for part in found):
            found.append(subset)
    return {tuple(sorted(subset)) for subset in found}


def relative_error(scores, truth):
    return np.abs(np.array(scores) - truth).sum() / np.abs(truth).sum()


def as_probability(rule):
    return lambda on: 0.9 if rule(on) else 0.1


# For 14 edits.
RULES = {
    "AND of 2": lambda on: {3, 8} <= on,
    "AND of 5": lambda on: {0, 3, 4, 8, 13} <= on,
    "AND of all": lambda on: len(on) == 14,
    "OR of 3": lambda on: bool({1, 5, 9} & on),
    "Parity of 3": lambda on: len({1, 5, 9} & on) % 2,
    "Parity of 8": lambda on: sum(edit < 8 for edit in on) % 2,
    "OR of three ANDs": lambda on: {0, 1} <= on or {2, 3, 4} <= on or {5, 6, 7, 8} <= on,
    "Majority": lambda on: len(on) > 7,
    "Weighted vote": lambda on: sum(1.3**edit for edit in on) > 64,
}
