"""The shared prompt, the tree of answers and the gates, against plain passes."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from peft import LoraConfig, get_peft_model

from tests import strategies
from tests.classifiers.gates import output_at
from tests.prompted.tiny_language_models import GATED, PROMPT, UNGATED, build, explainer, plain

PAIR = (
    "the plot was not very dull and the acting felt wooden and this film has an ending but slow",
    "the plot was clever and the fine cast acting felt natural and this film has an ending",
)
pytestmark = pytest.mark.filterwarnings("ignore:The labels' answers", "ignore:IG-CFI did not")


def check_corners(model, tokenizer, prompt, pair):
    ours = explainer(model, tokenizer, prompt)
    result = ours.explain(*pair, target="good", max_passes=6)
    assert result.details["ig"]["exact_path"]
    corners = torch.tensor([[*on, 0.0] for on in product([0.0, 1.0], repeat=len(result.edits))])
    texts = [result.apply(corner.nonzero()[:, 0].tolist()) for corner in corners]
    parts = [text if isinstance(text, tuple) else (text, "") for text in texts]
    filled = [prompt.format(text=text, text_pair=second) for text, second in parts]
    expected = np.array([plain(model, tokenizer, whole) for whole in filled])
    log_odds = np.log(expected[:, 1] / expected[:, 0])
    assert np.std(log_odds) > 0.003
    assert ours.predict(texts).to_numpy() == pytest.approx(expected, abs=1e-5)
    gated = output_at(ours._classifier.gradients.path(result.diff, 1), corners)
    assert gated.tolist() == pytest.approx(log_odds, abs=1e-4)
    return result


@pytest.mark.parametrize("family", GATED)
def test_every_corner_of_the_gates_is_a_plain_pass(family):
    assert len(check_corners(*build(family), PROMPT, PAIR).edits) == 4


@pytest.mark.parametrize("family", ["llama", "t5"])
@pytest.mark.parametrize(
    ("prompt", "pair"),
    [
        ("{text}", ("the plot was dull", "a plot was dull but very good")),
        ("a story : {text} and {text} is", ("the plot was dull", "plot was very good")),
        (
            "a story : {text_pair} , the cast : {text} is",
            (("the plot was dull", "i hated it"), ("the plot was very good", "i loved it a")),
        ),
    ],
)
def test_the_text_may_stand_anywhere_in_the_prompt(family, prompt, pair):
    check_corners(*build(family), prompt, pair)


@pytest.mark.parametrize("family", ["llama", "gpt2", "gemma2", "t5"])
def test_gradients_are_the_slopes_of_the_path(family):
    ours = explainer(*build(family))
    gradients = ours._classifier.gradients
    path = gradients.path(ours.explain(*PAIR, max_passes=2).diff, 1)
    ((_, gradient),) = gradients.points([(path, 0.4)])
    steps = torch.eye(path.gates) * 0.005
    slopes = (output_at(path, 0.4 + steps) - output_at(path, 0.4 - steps)) / 0.01
    assert gradient == pytest.approx(slopes.numpy(), rel=0.03, abs=0.003)


@pytest.mark.parametrize("family", UNGATED)
def test_a_model_that_takes_no_mask_of_ours_gets_plain_passes_and_shapley(family):
    model, tokenizer = build(family)
    result = explainer(model, tokenizer).explain("the plot was dull", "a plot was very good")
    assert list(result.scores) == ["shapley"]
    for side in ("original", "counterfactual"):
        expected = plain(model, tokenizer, PROMPT.format(text=getattr(result, side)))
        assert list(result.probabilities[side].values()) == pytest.approx(expected, abs=1e-5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", ["llama", "t5"])
def test_the_path_ends_at_both_texts_however_awkward_they_are(family):
    ours = explainer(*build(family), max_length=48)

    @settings(max_examples=25)
    @given(strategies.pairs(most=3))
    def check(pair):
        result = ours.explain(*pair, methods=["ig"], max_passes=2)
        assert result.details["ig"].get("exact_path", True)

    check()


def test_the_prompt_is_computed_once_and_the_output_layer_only_at_the_answers():
    model, tokenizer = build()
    lengths, read = [], []
    model.model.norm.register_forward_hook(lambda _m, _a, out: lengths.append(out.shape[1]))
    model.lm_head.register_forward_hook(lambda _m, _a, out: read.append(out.shape[1]))
    ours = explainer(model, tokenizer, "the music was fine , " * 30 + PROMPT)
    for _ in range(2):
        ours.explain(*PAIR, methods=["ig", "shapley"], max_passes=16)
    assert sum(length > 60 for length in lengths) == 1
    # After the prompt, and after " very", " not", " warm" and " warm ".
    assert max(read) <= 5


def test_retraining_and_adapters_take_effect_though_the_prompt_is_kept():
    model, tokenizer = build()
    model = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False)).eval()
    ours, seen = explainer(model, tokenizer), []

    def check():
        seen.append(ours.predict("the plot was dull").to_numpy()[0])
        expected = plain(model, tokenizer, PROMPT.format(text="the plot was dull"))
        assert seen[-1] == pytest.approx(expected, abs=1e-5)

    check()
    with model.disable_adapter():
        check()
    model.get_input_embeddings().weight.data[tokenizer(" music")["input_ids"][-1]] += 1
    check()
    model.base_model.model.model.layers[0].self_attn.k_proj.weight.data *= 1.5
    check()
    assert len({round(row[0], 5) for row in seen}) == 4


def test_the_users_model_is_left_as_it_was():
    model, tokenizer = build(attention_dropout=0.5)
    model.train()
    before = [dict(vars(module)) for module in model.modules()], model.config.to_dict()
    with torch.inference_mode():
        result = explainer(model, tokenizer).explain(*PAIR, max_passes=6)
    assert [list(vars(module)) for module in model.modules()] == [list(s) for s in before[0]]
    assert not any(m._forward_hooks or m._forward_pre_hooks for m in model.modules())
    assert (model.training, model.config.to_dict()) == (True, before[1])
    assert all(weights.grad is None for weights in model.parameters())
    expected = plain(model.eval(), tokenizer, PROMPT.format(text=PAIR[0]))
    assert list(result.probabilities["original"].values()) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("family", ["llama", "t5"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_gives_nearly_the_full_scores(family, dtype):
    model, tokenizer = build(family)
    full = explainer(model, tokenizer).explain(*PAIR, target=1)
    half = explainer(model.to(dtype), tokenizer).explain(*PAIR, target=1)
    assert half.scores["ig"] == pytest.approx(full.scores["ig"], abs=0.05)
