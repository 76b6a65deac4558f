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
