"""Shapley values by the fit, beside those by paired random orders alone."""

from contextlib import nullcontext
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks import data
from benchmarks.timing import run_parts
from cfi_widgets import Explainer
from cfi_widgets.methods import METHODS
from cfi_widgets.methods.case import Scored
from cfi_widgets.methods.shapley import by_orders, pairs_within, shapley
from cfi_widgets.text.align import align
from tests.methods import games

SEEDS = 10


def paired_orders(case):
    """The peer: exact where every subset fits, and else the whole budget in paired orders."""
    budget = case.max_passes or 1_024
    if 2**case.size - 2 <= budget:
        return (yield from shapley(case))
    pairs = max(2, pairs_within(budget, case.size))
    estimate = yield from by_orders(case, pairs, "Shapley")
    details = {"standard_errors": estimate.errors.tolist()}
    return Scored(estimate.values.tolist(), case.total, details)


def estimators():
    return {"fit": nullcontext(), "orders": patch.dict(METHODS, shapley=paired_orders)}


def compare(title, cases, budget, seeds):
    """`cases` are an explainer, a pair and its true values each."""
    line = f"{title:26}{budget:5} passes"
    for name, estimator in estimators().items():
        errors, covered, passes = [], [], []
        with estimator:
            for (explainer, pair, truth), seed in ((c, s) for c in cases for s in range(seeds)):
                result = explainer.explain(*pair, max_passes=budget, seed=seed)
                misses, details = (
                    np.abs(result.scores["shapley"] - truth),
                    result.details["shapley"],
                )
                # All the values of an even parity are 0, so its misses stand as they are.
                errors.append(misses.sum() / (np.abs(truth).sum().round(9) or 1))
                covered += list(misses <= 2 * np.array(details["standard_errors"]) + 1e-9)
                passes.append(details["passes"])
        line += (
            f" | {name}: error {np.mean(errors):6.1%}, within 2 SE {np.mean(covered):4.0%}, "
            f"{np.mean(passes):4.0f} made"
        )
    print(line, flush=True)


def game(rule, count):
    return *games.switches(rule, count)[:2], games.true_shapley(rule, count)


def tables(is_tiny):
    """Four real pairs of 11 or 12 edits, against every subset."""
    cases = [game(*games.from_table(table)) for table in games.TABLES]
    for budget in (64,) if is_tiny else (64, 128, 256):
        compare("Four real pairs", cases, budget, 1 if is_tiny else SEEDS)


def rules(is_tiny):
    """Votes, trees and other rules over 14 edits."""
    for name, rule in games.RULES.items():
        case = game(games.as_probability(rule), 14)
        for budget in (32,) if is_tiny else (128, 256):
            compare(name, [case], budget, 1 if is_tiny else SEEDS)


def verify(is_tiny):
    """The sets that `verify` finds in 256 passes, against every subset."""
    seeds = 1 if is_tiny else SEEDS
    for table in games.TABLES[:seeds]:
        rule, count = games.from_table(table)
        explainer, pair, _ = games.switches(rule, count)
        truth, smallest, found = games.true_sufficient(rule, count), 0, []
        for seed in range(seeds):
            # The cheapest method's passes count too.
            first = explainer.explain(*pair, methods=["lime"], max_passes=count + 2, seed=seed)
            sets = explainer.verify(first, max_passes=256 - count - 2).findings.sufficient
            smallest += min(map(len, sets), default=0) == min(map(len, truth))
            found.append(len(truth.intersection(sets)))
        print(
            f"verify, {count} edits, 256 passes: a smallest set in {smallest} of {seeds} "
            f"runs, and {np.mean(found):.1f} of its {len(truth)} sets"
        )


@cache
def regression():
    """A logistic regression on the TF-IDF of short reviews' words."""
    rows = pd.read_csv(data.folder() / "imdb_short.csv")
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=30))
    return model.fit(rows["text"], rows["label"])


def regression_truth(explanation, orders=20_000):
    """Mean gains over many orders. Word counts add up over edits, so these need no pass."""
    vectorizer, model = regression()
    edits = len(explanation.edits)
    texts = [explanation.original, *(explanation.apply([edit]) for edit in range(edits))]
    rows = CountVectorizer.transform(vectorizer, texts).toarray() * vectorizer.idf_
    rows[1:] -= rows[0]
    sums, products = rows @ model.coef_[0], rows @ rows.T
    sign = 1 if explanation.target == str(model.classes_[1]) else -1
    random, values = np.random.default_rng(0), np.zeros(edits)
    for _ in range(orders // 2):
        forward = random.permutation(edits)
        for order in (forward, forward[::-1]):
            path = np.r_[0, order + 1]
            squares = products[path][:, path].cumsum(0).cumsum(1).diagonal()
            outputs = games.sigmoid(sign * (sums[path].cumsum() / squares**0.5 + model.intercept_))
            values[order] += np.diff(outputs) / orders
    assert np.isclose(outputs[-1], explanation.p_counterfactual)
    return values


def with_edits(pairs, edits, count):
    """Pairs of about so many edits: reviews are joined until they have enough."""
    found, original, counterfactual = [], "", ""
    for pair in pairs:
        original, counterfactual = f"{original} {pair[0]}", f"{counterfactual} {pair[1]}"
        diff, _ = align((original,), (counterfactual,))
        if len(diff.changes) >= edits:
            found.append((original, *diff.apply(range(edits))))
            original = counterfactual = ""
        if len(found) == count:
            break
    return found


def many(is_tiny):
    """Reviews of 30 and 100 edits under TF-IDF, against 20,000 orders."""
    explainer, pairs = Explainer(regression()), data.pairs("ceval_imdb_llama.csv")
    for edits in (12,) if is_tiny else (30, 100):
        cases = [
            (explainer, pair, regression_truth(explainer.explain(*pair, methods=["lime"])))
            for pair in with_edits(pairs, edits, 1 if is_tiny else 3)
        ]
        compare(f"{edits} edits of reviews", cases, 1_024, 1 if is_tiny else 2)


if __name__ == "__main__":
    run_parts(__doc__, [tables, rules, many, verify])
