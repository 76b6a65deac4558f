"""The estimate of Shapley values where not every subset fits, and the two linear fits."""

from importlib import import_module

import numpy as np
import pytest
import torch
from captum._utils.models.linear_model import SkLearnLinearRegression
from captum.attr import Lime
from scipy.optimize import approx_fprime
from scipy.stats import binom

from cfi_widgets.methods.subsets.measured import draw_masks
from cfi_widgets.methods.subsets.process import Kernel, Process, _misfit, signs
from tests.methods import games
from tests.methods.games import relative_error, sigmoid, switches, true_shapley

pytestmark = pytest.mark.filterwarnings("ignore:The budget ended")


def covered(result, truth, name="shapley"):
    errors = np.array(result.details[name]["standard_errors"])
    return list(np.abs(result.scores[name] - truth) <= 2 * errors + 1e-9)


def two_kinds(strong, weak):
    """A rule that only counts two kinds of edits, and its values, however many edits it has."""

    def output(a, b):
        return sigmoid(5 * a / strong + 2 * b / weak + a * b / (strong * weak) - 4)

    nodes, weights = np.polynomial.legendre.leggauss(60)
    values = np.zeros(2)
    for share, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        for kind, (da, db) in enumerate([(1, 0), (0, 1)]):
            a, b = np.ogrid[: strong + db, : weak + da]
            chance = binom.pmf(a, strong - da, share) * binom.pmf(b, weak - db, share)
            values[kind] += weight * (chance * (output(a + da, b + db) - output(a, b))).sum()

    def rule(on):
        return output(sum(i < strong for i in on), sum(i >= strong for i in on))

    return rule, np.repeat(values, [strong, weak])


@pytest.mark.parametrize(("budget", "bar"), [(128, 0.05), (256, 0.03)])
def test_real_pairs_are_estimated_closely_and_with_honest_errors(budget, bar):
    errors, within = [], []
    for rule, count in map(games.from_table, games.TABLES):
        explainer, pair, calls = switches(rule, count)
        truth = true_shapley(rule, count)
        for seed in range(2):
            calls.clear()
            result = explainer.explain(*pair, max_passes=budget, seed=seed)
            assert sum(map(len, calls)) - 2 == result.details["shapley"]["passes"] <= budget
            assert result.residual["shapley"] == pytest.approx(0, abs=1e-12)
            errors.append(relative_error(result.scores["shapley"], truth))
            within += covered(result, truth)
    assert np.mean(errors) < bar
    assert np.mean(within) > 0.9


@pytest.mark.parametrize(("strong", "weak"), [(5, 25), (10, 90)])
def test_many_edits_need_only_part_of_the_budget(strong, weak):
    rule, truth = two_kinds(strong, weak)
    explainer, pair, _ = switches(rule, strong + weak)
    result = explainer.explain(*pair)
    assert relative_error(result.scores["shapley"], truth) < 0.04
    assert np.mean(covered(result, truth)) >= 0.9
    assert result.details["shapley"]["converged"]
    assert result.details["shapley"]["passes"] < 700


@pytest.mark.parametrize("name", games.RULES)
def test_rules_that_are_not_smooth(name):
    rule = games.as_probability(games.RULES[name])
    explainer, pair, _ = switches(rule, 14)
    result, truth = explainer.explain(*pair, max_passes=256), true_shapley(rule, 14)
    if name in ("OR of three ANDs", "Weighted vote"):
        assert relative_error(result.scores["shapley"], truth) < 0.35
        assert np.mean(covered(result, truth)) > 0.85
    else:
        assert result.scores["shapley"] == pytest.approx(truth, abs=1e-9)


def test_a_rule_on_a_few_of_many_edits_is_found_out():
    explainer, pair, _ = switches(lambda on: 0.6 * ({0, 41, 99} <= on) + 0.4 * (5 in on), 100)
    expected = np.zeros(100)
    expected[[0, 41, 99, 5]] = 0.2, 0.2, 0.2, 0.4
    assert explainer.explain(*pair).scores["shapley"] == pytest.approx(expected, abs=1e-9)


def test_edits_that_do_nothing_get_nothing():
    explainer, pair, _ = switches(lambda on: 0.3, 20)
    for budget in (40, None):
        result = explainer.explain(*pair, max_passes=budget)
        assert (result.scores["shapley"], result.warnings) == ((0.0,) * 20, ())


def test_the_logit_of_a_linear_model_takes_one_round():
    weights = np.linspace(-0.3, 0.6, 20)
    explainer, pair, _ = switches(lambda on: sigmoid(weights[list(on)].sum() - 2), 20)
    result = explainer.explain(*pair, output="logit")
    assert result.scores["shapley"] == pytest.approx(weights, abs=0.005)
    assert result.details["shapley"]["passes"] <= 60


def test_the_estimate_is_seeded_and_ignores_what_ran_before():
    explainer, pair, _ = switches(*games.from_table(games.TABLES[1]))
    first = explainer.explain(*pair, max_passes=48)
    after_lime = explainer.explain(*pair, max_passes=48, methods=["lime", "shapley"])
    assert after_lime.scores["shapley"] == first.scores["shapley"]
    assert explainer.explain(*pair, max_passes=48, seed=1).scores != first.scores
    assert not first.details["shapley"]["converged"]
    assert "Raise max_passes" in first.warnings[0]
    with pytest.raises(ValueError, match="at least 22"):
        explainer.explain(*pair, max_passes=10)


def test_orders_take_over_from_the_fit_where_it_cannot_go(monkeypatch):
    rule, count = games.from_table(games.TABLES[1])
    explainer, pair, _ = switches(rule, count)
    for limit, value in (("_MOST_FITTED_EDITS", 5), ("MOST_ROWS", 8)):
        with monkeypatch.context() as patch:
            patch.setattr(import_module("cfi_widgets.methods.shapley"), limit, value)
            result = explainer.explain(*pair, max_passes=2_000)
        assert result.details["shapley"]["passes"] > 500
        assert relative_error(result.scores["shapley"], true_shapley(rule, count)) < 0.25


def test_the_fits_shortcuts_agree_with_plain_arithmetic():
    random = np.random.default_rng(0)
    masks, values = draw_masks(random, 30, 6), random.normal(size=30)
    kernel = Kernel(random.uniform(0.1, 1, 6), 0.7, 1.3, 0.05)
    process = Process(kernel, masks, values)
    here, toggled, _ = process.around(masks[:1])
    assert here == pytest.approx(process.predict(masks[:1]))
    assert toggled[0] == pytest.approx(process.predict(masks[0] ^ np.eye(6, dtype=bool)))

    def misfit(logarithms):
        return _misfit(logarithms, signs(masks), values, 2.0)

    start = np.log([*kernel.relevance, kernel.linear, kernel.curved, kernel.noise])
    numeric = approx_fprime(start, lambda logarithms: misfit(logarithms)[0])
    assert misfit(start)[1] == pytest.approx(numeric, abs=1e-3)


def test_over_every_subset_kernel_shap_is_exact_and_lime_is_captums():
    def rule(on):
        return sigmoid(3 * ({0, 1} <= on) + 2 * (2 in on) - (3 in on) - 2)

    def nearness(_all_on, gates, *_args, **_kwargs):
        return torch.exp(-(((1 - gates).mean() / 0.75) ** 2))

    def forward(gates):
        return torch.tensor([rule(set(row.nonzero()[:, 0].tolist())) for row in gates])

    explainer, pair, _ = switches(rule, 4)
    result = explainer.explain(*pair, methods=["shap", "lime"])
    assert result.scores["shap"] == pytest.approx(true_shapley(rule, 4))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        captums = Lime(forward, SkLearnLinearRegression(), nearness).attribute(
            torch.ones(1, 4), n_samples=2_000, perturbations_per_eval=2_000
        )
    assert result.scores["lime"] == pytest.approx(captums[0].tolist(), abs=0.025)
    assert (result.details["lime"]["samples"], result.warnings) == (16, ())


def test_sampled_kernel_shap_adds_up_and_has_honest_errors():
    rule, count = games.from_table(games.TABLES[3])
    explainer, pair, _ = switches(rule, count)
    results = [explainer.explain(*pair, methods=["shap"], seed=seed) for seed in range(4)]
    truth = true_shapley(rule, count)
    assert np.mean([covered(result, truth, "shap") for result in results]) > 0.85
    assert results[0].residual["shap"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("name", ["shap", "lime"])
def test_a_linear_fit_says_when_it_has_not_converged(name):
    explainer, pair, _ = switches(lambda on: sigmoid((len(on) - 49.9) * 2), 100)
    result = explainer.explain(*pair, methods=[name])
    assert not result.details[name]["converged"]
    assert "has not converged" in result.warnings[0]
    explainer, pair, _ = switches(lambda on: 0.1 + 0.005 * len(on), 100)
    assert explainer.explain(*pair, methods=[name]).details[name]["converged"]
    assert not explainer.explain(*pair, methods=[name], max_passes=102).details[name]["converged"]
