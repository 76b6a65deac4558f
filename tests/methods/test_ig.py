import numpy as np
import pytest
import torch
from captum.attr import LayerIntegratedGradients
from hypothesis import given, settings
from scipy.integrate import quad
from scipy.interpolate import PchipInterpolator

from cfi_widgets import Explainer, load
from cfi_widgets.methods import quadrature
from cfi_widgets.methods.quadrature import Knots, Samples, integrate
from tests import strategies, tiny

PAIR = (
    "the plot was dull and the acting felt wooden",
    "the story was clever and the acting felt good",
)


@pytest.mark.parametrize("output", ["probability", "logit"])
@pytest.mark.parametrize("ig_steps", [None, 64])
def test_equal_lengths_give_captums_integrated_gradients(bert, output, ig_steps):
    def forward(ids):
        logits = model(ids).logits
        return logits.softmax(1)[:, 1] if output == "probability" else logits[:, 1] - logits[:, 0]

    model, tokenizer = tiny.build()
    original, edited = (tokenizer(text, return_tensors="pt")["input_ids"] for text in PAIR)
    captum = LayerIntegratedGradients(forward, model.get_input_embeddings())
    expected = captum.attribute(edited, original, n_steps=500).sum(-1)[edited != original].numpy()
    result = bert.explain(*PAIR, target=1, output=output, ig_steps=ig_steps)
    assert np.abs(result.scores["ig"] - expected).sum() < 0.01 * np.abs(expected).sum()


def test_unequal_lengths_agree_with_a_fine_fixed_grid(bert):
    pair = "the plot was not dull but slow", "a warm story was dull but very very slow"
    adaptive, fixed = (bert.explain(*pair, ig_steps=steps) for steps in (None, 400))
    assert abs(fixed.residual["ig"]) < 1e-4
    error = np.abs(np.subtract(adaptive.scores["ig"], fixed.scores["ig"])).sum()
    assert error < min(adaptive.details["ig"]["error"], 0.01 * np.abs(fixed.scores["ig"]).sum())


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=25)
@given(strategies.pairs(most=3))
def test_scores_add_up_and_a_swap_negates_them(bert, pair):
    there, back = (bert.explain(*texts, target=1, max_passes=24) for texts in (pair, pair[::-1]))
    ids = tiny.wordpiece()
    assert there.apply([]) == pair[0]
    assert ids(there.apply(range(len(there.edits))))["input_ids"] == ids(pair[1])["input_ids"]
    mirrored = [(edit.replacement, edit.original) for edit in back.edits]
    assert [(edit.original, edit.replacement) for edit in there.edits] == mirrored
    assert there.scores["ig"] == pytest.approx([-s for s in back.scores["ig"]], abs=1e-3)
    if not any("is cut" in warning for warning in there.warnings):
        total = there.p_counterfactual - there.p_original
        assert sum(there.scores["ig"]) == pytest.approx(total, abs=1e-4)


@pytest.mark.parametrize("family", ["bert", "roberta", "gpt2"])
@pytest.mark.filterwarnings("ignore:IG-CFI did not converge")
def test_the_merged_sequence_may_outgrow_the_model(family):
    model, tokenizer = tiny.build(family)
    shared = " the plot" * 15
    result = Explainer(model, tokenizer).explain(
        "a" + " dull" * 25 + shared, "a" + shared + " good" * 25, max_passes=4
    )
    assert abs(result.residual["ig"]) < 1e-4


@pytest.mark.parametrize("options", [{"max_passes": 3}, {"ig_steps": 2}])
def test_an_unconverged_integral_says_so(options):
    model, tokenizer = tiny.build()
    with torch.no_grad():
        model.classifier.weight *= 30
        middle = sum(tiny.plain_logits(model, tokenizer, text).diff() for text in PAIR) / 2
        model.classifier.bias[1] -= middle.item()
    with pytest.warns(UserWarning, match="did not converge"):
        widget = Explainer(model, tokenizer).show(*PAIR, **options)
    assert not widget.explanation.details["ig"]["converged"]
    assert "did not converge" in widget._view["warnings"][0]


def test_the_error_estimate_sees_wrong_shares_behind_a_right_sum():
    def gradients(t):
        return np.array([20 + 30 * np.sin(7 * t), 20 - 30 * np.sin(7 * t)]).T

    def slope(t):
        return 0.25 / np.cosh((40 * t - 12) / 2) ** 2

    exact = [quad(lambda t, i=i: slope(t) * gradients(t)[i], 0, 1)[0] for i in (0, 1)]
    for count, least, most in ((3, 0.05, 2), (65, 0, 1e-3)):
        steps = np.linspace(0, 1, count)
        (estimate,) = integrate([Samples(steps, 40 * steps - 12, gradients(steps), True)])
        assert estimate.scores.sum() == pytest.approx(sum(exact))
        assert least <= np.abs(estimate.scores - exact).sum() < most
        assert (estimate.error > 0.015) == (count == 3)


def test_paths_that_are_fitted_together_get_what_each_gets_alone():
    rng, paths = np.random.default_rng(0), []
    for count, gates in ((2, 3), (3, 1), (9, 40), (30, 15), (5, 16), (4, 7)):
        steps = [0, *np.sort(rng.random(count - 2)), 1]
        rows = list(rng.normal(size=(count, gates)))
        if count % 2:
            rows[0] = rows[-1] = None
        paths.append(Samples(steps, rng.normal(size=count) * 300, rows, gates > 7, count % 4))
    for path, together in zip(paths, integrate(paths), strict=True):
        for ours, alone in zip(together, integrate([path])[0], strict=True):
            assert ours == pytest.approx(alone, rel=1e-9, abs=1e-12)


def steep_explainer():
    """Sure of both texts, so that the probability is flat at both ends."""
    model, tokenizer = tiny.build()
    with torch.no_grad():
        before, after = (tiny.plain_logits(model, tokenizer, text).diff().item() for text in PAIR)
        scale = 16 / (after - before)
        model.classifier.weight *= scale
        model.classifier.bias *= scale
        model.classifier.bias[1] -= scale * (before + after) / 2
    return model, Explainer(model, tokenizer)


@pytest.mark.parametrize(("output", "plain"), [("probability", 4), ("logit", 2)])
def test_a_flat_end_is_checked_and_takes_no_gradient(output, plain):
    model, explainer = steep_explainer()
    with_gradients = []
    model.classifier.register_forward_hook(
        lambda _m, _a, logits: with_gradients.extend([logits.requires_grad] * len(logits))
    )
    result = explainer.explain(*PAIR, output=output)
    assert with_gradients.count(False) == plain
    fine = explainer.explain(*PAIR, output=output, ig_steps=400).scores["ig"]
    assert np.abs(np.subtract(result.scores["ig"], fine)).sum() < 0.01 * np.abs(fine).sum()


@pytest.mark.filterwarnings("ignore:IG-CFI did not converge")
@pytest.mark.parametrize("budget", [2, 3, 4, 5])
def test_the_smallest_budgets_are_kept_and_still_add_up(budget):
    result = steep_explainer()[1].explain(*PAIR, max_passes=budget)
    assert result.details["ig"]["passes"] == budget
    assert sum(result.scores["ig"]) == pytest.approx(np.tanh(4), abs=1e-4)


def test_the_cubics_are_scipys_away_from_the_ends():
    rng = np.random.default_rng(0)
    steps, values = np.sort(rng.random(9)), rng.normal(size=(9, 3))
    curves, _ = quadrature._monotone_cubics(values, Knots([Samples(steps, steps, values, True)]))
    places = steps[:-1, None] + np.diff(steps)[:, None] * quadrature._U
    ours = np.einsum("kig,kc->icg", curves, quadrature._HERMITE)
    assert ours[1:-1] == pytest.approx(PchipInterpolator(steps, values)(places)[1:-1])


@pytest.mark.filterwarnings("ignore::cfi_widgets.CFIWarning")
@pytest.mark.parametrize("options", [{}, {"output": "logit"}, {"ig_steps": 32}, {"max_passes": 2}])
def test_shapley_stands_in_where_a_cut_moves_words_out(options, tmp_path):
    explainer = Explainer(*tiny.build(), max_length=12)
    rest = "the plot was fine and the ending awful bad slow hated it"
    pair = f"dull film {rest}", f"a very very very good story {rest}"
    result = explainer.explain(*pair, **options)
    assert result.stand_ins == {"ig": "shapley"}
    assert sum(next(iter(result.scores.values()))) == pytest.approx(np.diff(result.ends)[0], 1e-4)
    result.save(tmp_path / "saved.json")
    assert load(tmp_path / "saved.json").scores_for("ig") == result.scores["shapley"]
    assert list(explainer.explain(*pair, methods=["ig"], **options).scores) == ["ig"]
    in_place = explainer.explain(f"dull film {rest}", f"good story {rest}", **options)
    assert list(in_place.scores) == ["ig"]
