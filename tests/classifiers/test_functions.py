"""What a plain function may return, and how it is called."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch

from cfi_widgets import Explainer
from tests import tiny

LABELS = ["negative", "positive"]


@pytest.mark.parametrize(
    ("answers", "wrap", "labels"),
    [
        (LABELS, list, LABELS),
        (LABELS, np.array, LABELS),
        (LABELS, pd.Series, LABELS),
        ([0, 1], torch.tensor, LABELS),
        ([False, True], np.array, LABELS),
        ([1, 2], list, [1, 2]),
        ([1, 0], list, [1, 0]),
    ],
)
def test_labels_alone_are_probabilities_of_0_and_1(answers, wrap, labels):
    def classify(texts):
        return wrap([answers["good" in text and "warm" in text] for text in texts])

    result = Explainer(classify, labels=labels).explain("dull and cold", "good and warm")
    assert [result.source, result.predicted] == list(map(str, labels))
    assert result.scores["shapley"] == pytest.approx([0.5, 0.5])


def test_labels_alone_need_naming_and_may_be_several():
    with pytest.raises(ValueError, match=r"labels, not probabilities.*labels=\["):
        Explainer(lambda texts: ["spam"] * len(texts)).predict("a")
    tags = ["rude", "spam"]
    explainer = Explainer(
        lambda texts: [{tag for tag in tags if tag in text} for text in texts],
        labels=tags,
        multi_label=True,
    )
    found = explainer.predict(["fine", "spam", "rude spam"]).to_numpy()
    assert found == pytest.approx(np.array([[0, 0], [0, 1], [1, 1]]), abs=1e-9)


def test_a_certainty_has_no_logit():
    explainer = Explainer(lambda texts: tiny.lexicon(texts).round(), labels=LABELS)
    assert not explainer.explain("dull", "good").warnings
    with pytest.warns(UserWarning, match="exactly 0 or 1"):
        explainer.explain("dull", "good", output="logit")


@pytest.mark.parametrize("wrap", [lambda p: p, torch.Tensor.numpy, torch.Tensor.tolist])
def test_saturated_probabilities_keep_their_log_odds(wrap):
    def classify(texts):
        logits = [[0.0, -5.0, 25.0 * ("good" in t) + 15.0 * ("warm" in t)] for t in texts]
        return wrap(torch.tensor(logits).softmax(1))

    result = Explainer(classify).explain("a and b", "good and warm", target=2, output="logit")
    assert result.scores["shapley"] == pytest.approx([25, 15], abs=1e-4)


def test_rounded_probabilities_are_given_back_as_they_came():
    found = Explainer(lambda texts: [[0.66, 0.17, 0.16]] * len(texts)).predict("a")
    assert found.iloc[0].tolist() == pytest.approx([0.66, 0.17, 0.16])


@pytest.mark.parametrize("labels", [None, LABELS, LABELS[::-1]])
def test_a_tables_columns_name_its_classes(labels):
    def classify(texts):
        table = pd.DataFrame(tiny.lexicon(texts), columns=LABELS)
        return table[table.iloc[0].sort_values().index]

    explainer = Explainer(classify, labels=labels)
    for text in ("dull", "good"):
        assert explainer.predict(text)[LABELS].to_numpy() == pytest.approx(tiny.lexicon([text]))


def test_threads_call_a_function_at_the_same_time():
    def classify(texts):
        if threading.current_thread() is not threading.main_thread() and not met.is_set():
            both_inside.wait()
            met.set()
        return tiny.lexicon(texts)

    both_inside, met = threading.Barrier(2, timeout=30), threading.Event()
    with ThreadPoolExecutor(2) as pool:
        corpus = Explainer(classify, labels=LABELS).explain_corpus(
            ["dull", "slow"], ["good", "warm"], executor=pool, progress=False
        )
    assert met.is_set()
    assert len(corpus) == 2
