"""The methods that score real texts with some of the edits on, and sparsify."""

from itertools import combinations, permutations

import numpy as np
import pytest
import torch

from tests import tiny
from tests.methods.games import switches

PAIR = "dull plot and slow cast but not warm", "clever story and fine cast but great"


def test_shapley_is_the_mean_gain_over_every_order(lexicon):
    result = lexicon.explain(*PAIR, methods=["shapley", "shap"])
    orders = list(permutations(range(len(result.edits))))
    expected = np.zeros(len(result.edits))
    for order in orders:
        path = tiny.lexicon([result.apply(order[:k]) for k in range(len(order) + 1)])[:, 1]
        expected[list(order)] += np.diff(path) / len(orders)
    assert result.scores["shapley"] == pytest.approx(expected)
    assert result.scores["shap"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("method", ["shapley", "lime", "shap"])
def test_an_additive_output_is_recovered_exactly(lexicon, method):
    result = lexicon.explain(*PAIR, methods=[method], output="logit")
    assert result.scores[method] == pytest.approx([6, 0, 1.5, 4.5], abs=0.01)


@pytest.mark.filterwarnings("ignore:The budget ended")
def test_the_linear_fits_are_seeded_and_leave_torchs_generator_alone():
    explainer, pair, _ = switches(lambda on: 0.1 + 0.8 * (len(on) > 6), 12)
    state = torch.get_rng_state()
    first, again = (explainer.explain(*pair, methods=["lime", "shap"]) for _ in range(2))
    assert first == again
    assert torch.equal(torch.get_rng_state(), state)


def test_passes_are_batched_and_shared():
    explainer, pair, calls = switches(lambda on: 0.1 + 0.8 * ({1, 3} <= on), 5)
    result = explainer.explain(*pair, methods=["shapley", "lime", "shap"])
    assert [len(call) for call in calls] == [2, 30]
    calls.clear()
    assert explainer.sparsify(result).counterfactual == "w0 W1 w2 W3 w4"
    assert calls == [list(pair)]


@pytest.mark.parametrize("seed", range(8))
def test_sparsify_finds_the_minimum_where_edits_can_hurt(seed):
    subsets = [frozenset(s) for size in range(8) for s in combinations(range(7), size)]
    random = np.random.default_rng(seed)
    flipping = {s for s in subsets[1:] if random.random() < 0.04} | {subsets[-1]}
    explainer, pair, _ = switches(lambda on: 0.9 if frozenset(on) in flipping else 0.1, 7)
    result = explainer.sparsify(explainer.explain(*pair))
    assert len(result.edits) == min(map(len, flipping))
    assert frozenset(result.details["sparsify"]["kept"]) in flipping
    assert (result.flipped, result.details["sparsify"]["guarantee"]) == (True, "minimum")


@pytest.mark.filterwarnings("ignore:The budget ended Shapley")
def test_beyond_ten_edits_no_single_edit_can_be_dropped():
    def rule(on):
        return 0.9 if {2, 7, 11} <= on and (4 not in on or 9 in on) else 0.1 + 0.3 * (0 in on)

    explainer, pair, _ = switches(rule, 14)
    details = explainer.sparsify(explainer.explain(*pair)).details["sparsify"]
    kept = set(details["kept"])
    assert (rule(kept), details["guarantee"]) == (0.9, "irreducible")
    assert all(rule(kept - {edit}) < 0.5 for edit in kept)


def test_sparsify_says_when_its_budget_ended(lexicon):
    explainer, pair, _ = switches(lambda on: 0.1 + 0.8 * (len(on) >= 11), 12)
    with pytest.warns(UserWarning, match="budget ended"):
        result = explainer.sparsify(explainer.explain(*pair, methods=["lime"], max_passes=15))
    assert (result.flipped, result.details["sparsify"]["guarantee"]) == (True, "budget")


def test_sparsify_refuses_what_cannot_flip(lexicon):
    with pytest.raises(ValueError, match="No subset of these edits flips the label to positive"):
        lexicon.sparsify(lexicon.explain("awful plot", "slow story"))
    with pytest.raises(ValueError, match="already negative"):
        lexicon.sparsify(lexicon.explain("awful", "good", target="negative"))
