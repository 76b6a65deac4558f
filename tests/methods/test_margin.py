"""The margin, and edits that flip a label while the target's probability falls."""

from itertools import permutations

import numpy as np
import pytest

from cfi_widgets import Explainer
from tests import tiny

LABELS = ["lost", "late", "fees", "other"]
TABLE = {
    "my old card": [0.45, 0.35, 0.10, 0.10],
    "my new card": [0.20, 0.29, 0.26, 0.25],
    "my old parcel": [0.44, 0.40, 0.08, 0.08],
    "my new parcel": [0.15, 0.30, 0.28, 0.27],
}


@pytest.fixture
def intents():
    return Explainer(lambda texts: [TABLE[text] for text in texts], labels=LABELS)


def margin(text):
    return np.log(TABLE[text][1] / TABLE[text][0])


def test_shapley_values_share_the_change_in_the_margin(intents):
    result = intents.explain("my old card", "my new parcel", output="margin")
    expected = np.zeros(2)
    for first, second in permutations(range(2)):
        between = margin(result.apply([first]))
        expected[first] += (between - margin("my old card")) / 2
        expected[second] += (margin("my new parcel") - between) / 2
    assert result.scores["shapley"] == pytest.approx(expected)
    assert result.ends == pytest.approx([margin("my old card"), margin("my new parcel")])


@pytest.mark.parametrize("output", ["probability", "logit", "margin"])
@pytest.mark.parametrize("edited", ["my new card", "my new parcel"])
def test_an_edit_that_flips_is_never_said_to_work_against_the_flip(intents, edited, output):
    result = intents.verify(intents.explain("my old card", edited, output=output))
    assert result.findings.sufficient == ((0,),)
    assert "against" not in result.findings.summary
    assert ("margin" in result.findings.summary) == (output != "margin")


def test_a_target_that_is_the_source_has_its_margin_over_the_next_label(intents):
    result = intents.explain("my old card", "my new card", target="lost", output="margin")
    assert result.rival == "late"
    assert sum(result.scores["shapley"]) == pytest.approx(
        margin("my old card") - margin("my new card")
    )


@pytest.mark.parametrize("multi_label", [False, True])
def test_with_one_rival_the_margin_is_the_logit(multi_label):
    explainer = Explainer(*tiny.build(), multi_label=multi_label)
    logit, margin = (
        explainer.explain("a dull plot", "a good story", output=output, methods=["shapley"])
        for output in ("logit", "margin")
    )
    assert margin.scores == logit.scores
    assert margin.ends[1] - margin.ends[0] == pytest.approx(sum(logit.scores["shapley"]), abs=1e-5)


@pytest.mark.parametrize("options", [{}, {"ig_steps": 64}])
def test_ig_shares_the_change_in_the_margin(options):
    model, tokenizer = tiny.build(labels=LABELS)
    pair = "the plot was dull and slow", "the story was clever and slow"
    result = Explainer(model, tokenizer).explain(*pair, output="margin", **options)
    before, after = (tiny.plain_logits(model, tokenizer, text).flatten() for text in pair)
    source, target = LABELS.index(result.source), LABELS.index(result.target)
    change = (after - before)[target] - (after - before)[source]
    assert list(result.scores) == ["ig"]
    assert sum(result.scores["ig"]) == pytest.approx(change.item(), abs=5e-3)
