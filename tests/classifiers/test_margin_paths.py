"""A path against another class gives the margin, which plain passes confirm."""

from itertools import product

import numpy as np
import pytest
import torch

from cfi_widgets import Explainer
from cfi_widgets.text.align import align
from tests import tiny
from tests.classifiers import test_zero_shot as nli
from tests.classifiers.gates import output_at
from tests.prompted import tiny_language_models as lm

DIFF = align(("the plot was dull and the acting felt slow",), ("plot was very good and warm",))[0]


def transformer():
    model, tokenizer = tiny.build("bert", ("a", "b", "c", "d"))
    return Explainer(model, tokenizer), lambda t: tiny.plain_probabilities(model, tokenizer, t)


def prompted():
    (model, tokenizer), answers = lm.build(), {**lm.ANSWERS, "fine": [" fine"]}
    explainer = lm.explainer(model, tokenizer, labels=answers)
    return explainer, lambda t: lm.plain(model, tokenizer, lm.PROMPT.format(text=t), answers)


def zero_shot():
    made = nli.zero_shot()
    return Explainer(made, labels=nli.LABELS), lambda t: nli.own_scores(made, t)


@pytest.mark.parametrize("make", [transformer, prompted, zero_shot])
def test_the_corners_are_margins_and_the_gradients_add_up(make):
    explainer, probabilities = make()
    gradients = explainer._classifier.gradients
    margin, alone = gradients.path(DIFF, 2, against=0), gradients.path(DIFF, 2)
    corners = torch.tensor([[*on, 0.0] for on in product([0.0, 1.0], repeat=margin.gates - 1)])
    p = np.array([probabilities(DIFF.apply(c.nonzero()[:, 0].tolist())[0]) for c in corners])
    margins, log_odds = np.log(p[:, 2] / p[:, 0]), np.log(p[:, 2] / (1 - p[:, 2]))
    assert np.abs(margins - log_odds).min() > 0.01
    assert output_at(margin, corners).tolist() == pytest.approx(margins, abs=1e-4)

    # Both kinds of path share a batch.
    ends = [(margin, 0.0), (alone, 0.0), (margin, 1.0)]
    expected = [margins[0], log_odds[0], margins[-1]]
    assert gradients.values(ends) == pytest.approx(expected, abs=1e-4)
    assert [value for value, _ in gradients.points(ends)] == pytest.approx(expected, abs=1e-4)
    before, (_, slopes), after = gradients.points([(margin, s) for s in (0.395, 0.4, 0.405)])
    assert slopes.sum() == pytest.approx((after[0] - before[0]) / 0.01, rel=0.02, abs=2e-3)
