"""Shapley values by the fit, beside those by paired random orders alone.

python -m benchmarks.shapley [tables rules many verify corpus bert] [--seeds 10] [--rows 60]

`many`, `corpus` and `bert` need CFI_DATA. Only `corpus` and `bert` are timed.
"""

import argparse
import time
from contextlib import nullcontext
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks import data, timing
from cfi_widgets import Explainer
from cfi_widgets.methods import METHODS
from cfi_widgets.methods.case import Scored
from cfi_widgets.methods.shapley import by_orders, pairs_within, shapley
from cfi_widgets.text.align import align
from tests.methods import games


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


def tables(options):
    cases = [game(*games.from_table(table)) for table in games.TABLES]
    for budget in (64, 128, 256):
        compare("Four real pairs", cases, budget, options.seeds)


def rules(options):
    for name, rule in games.RULES.items():
        case = game(games.as_probability(rule), 14)
        for budget in (128, 256):
            compare(name, [case], budget, options.seeds)


def verify(options):
    for table in games.TABLES:
        rule, count = games.from_table(table)
        explainer, pair, _ = games.switches(rule, count)
        truth, smallest, found = games.true_sufficient(rule, count), 0, []
        for seed in range(options.seeds):
            # The cheapest method's passes count too.
            first = explainer.explain(*pair, methods=["lime"], max_passes=count + 2, seed=seed)
            sets = explainer.verify(first, max_passes=256 - count - 2).findings.sufficient
            smallest += min(map(len, sets), default=0) == min(map(len, truth))
            found.append(len(truth.intersection(sets)))
        print(
            f"verify, {count} edits, 256 passes: a smallest set in {smallest} of {options.seeds} "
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


def many(options):
    explainer, pairs = Explainer(regression()), data.pairs("ceval_imdb_llama.csv")
    for edits in (30, 100):
        cases = [
            (explainer, pair, regression_truth(explainer.explain(*pair, methods=["lime"])))
            for pair in with_edits(pairs, edits, 3)
        ]
        compare(f"{edits} edits of reviews", cases, 1_024, max(1, options.seeds // 5))


def corpus(options):
    for name in ("human_imdb_dev.tsv", "ceval_imdb_llama.csv"):
        explainer = Explainer(regression())
        sides = list(zip(*data.pairs(name)[: options.rows], strict=True))
        seconds, passes = {}, {}
        for kind, estimator in estimators().items():
            with estimator:
                start = time.process_time()
                rows = explainer.explain_corpus(*sides, progress=False)
                seconds[kind] = time.process_time() - start
            passes[kind] = sum(row.details["shapley"]["passes"] for row in rows)
        print(
            f"{options.rows} rows of {name}: {seconds['fit']:.1f} s of CPU and {passes['fit']:,} "
            f"passes, against {seconds['orders']:.1f} s and {passes['orders']:,}: "
            f"{seconds['orders'] / seconds['fit']:.1f}x"
        )


def bert(_options):
    explainer = Explainer(data.MODEL)
    (pair,) = with_edits(sorted(data.human_pairs("dev"), key=lambda p: len(p[0])), 14, 1)
    explainer.explain(*pair, methods=["lime"], max_passes=20)
    forward, inside = explainer._classifier.log_odds, []

    def log_odds(texts):
        seconds, answers = timing.timed(forward, texts)
        inside.append(seconds)
        return answers

    with patch.object(explainer._classifier, "log_odds", log_odds):
        seconds, result = timing.timed(explainer.explain, *pair, methods=["shapley"])
    print(
        f"DistilBERT, {len(result.edits)} edits, {result.details['shapley']['passes']} passes: "
        f"{sum(inside):.1f} s in the model and {seconds - sum(inside):.1f} s outside"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, rules, many, verify, corpus, bert)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rows", type=int, default=60, help="of each corpus")
    arguments = parser.parse_args()
    timing.start("Shapley values")
    for chosen in arguments.parts:
        parts[chosen](arguments)
