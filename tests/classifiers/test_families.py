from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from peft import LoraConfig, get_peft_model

from cfi_widgets import Explainer
from tests import strategies, tiny
from tests.classifiers.gates import output_at

PAIR = (
    "the plot was not very dull and the acting felt wooden and this film has an ending but slow",
    "the plot was clever and the fine cast acting felt natural and this film has an ending",
)
SCRIPTS = "电影很好看 الفيلم جيد café 😀 good", "电影很差看 الفيلم سيء جدا cafés good 😀😀"
pytestmark = pytest.mark.filterwarnings("ignore:IG-CFI did not converge")


def build(family, **changes):
    model, tokenizer = tiny.build(family, **changes)
    if family == "llama":
        adapter = LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False)
        model = get_peft_model(model, adapter).eval()
    return model, tokenizer


def check_against_plain_passes(model, tokenizer, result, tolerance=1e-4, **options):
    for side in ("original", "counterfactual"):
        plain = tiny.plain_probabilities(model, tokenizer, getattr(result, side), **options)
        assert list(result.probabilities[side].values()) == pytest.approx(plain, abs=tolerance)
    total = result.p_counterfactual - result.p_original
    assert sum(result.scores["ig"]) + result.residual["ig"] == pytest.approx(total)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_every_corner_of_the_gates_is_a_real_text(family):
    model, tokenizer = build(family)
    explainer = Explainer(model, tokenizer)
    result = explainer.explain(*PAIR, target=1, max_passes=12)
    check_against_plain_passes(model, tokenizer, result)
    assert abs(result.residual["ig"]) < 1e-4

    assert len(result.edits) == 4
    corners = torch.tensor([[*corner, 0.0] for corner in product([0.0, 1.0], repeat=4)])
    gated = output_at(explainer._classifier.gradients.path(result.diff, 1), corners)
    texts = [result.apply(corner.nonzero()[:, 0].tolist()) for corner in corners]
    plain = [tiny.plain_logits(model, tokenizer, text).diff().item() for text in texts]
    assert np.std(plain) > 0.01
    assert gated.tolist() == pytest.approx(plain, abs=1e-4)
    batched = explainer.predict(texts)["good"]
    assert batched.tolist() == pytest.approx(torch.tensor(plain).sigmoid().tolist(), abs=1e-4)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_text_pairs_have_edits_in_either_segment(family):
    model, tokenizer = build(family)
    pair = ("the plot was dull", "i hated it"), ("the plot was very good", "i loved it a")
    result = Explainer(model, tokenizer).explain(*pair, max_passes=6)
    assert [edit.segment for edit in result.edits] == [0, 1, 1]
    assert result.apply([1]) == ("the plot was dull", "i loved it")
    check_against_plain_passes(model, tokenizer, result)
    assert abs(result.residual["ig"]) < 1e-4


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_other_scripts_are_shown_as_typed(family):
    model, tokenizer = build(family, max_position_embeddings=128)
    result = Explainer(model, tokenizer).explain(*SCRIPTS, max_passes=6)
    check_against_plain_passes(model, tokenizer, result)
    assert abs(result.residual["ig"]) < 1e-4
    assert (result.edits[0].original, result.edits[0].replacement) == ("好", "差")
    assert all(SCRIPTS[0][e.start : e.end] == e.original for e in result.edits)
    assert all(e.replacement in SCRIPTS[1] for e in result.edits)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "gpt2", "bart"])
def test_the_path_ends_at_both_texts_however_awkward_they_are(family):
    model, tokenizer = build(family)
    explainer = Explainer(model, tokenizer, max_length=40)

    @settings(max_examples=30)
    @given(strategies.pairs(most=3))
    def check(pair):
        result = explainer.explain(*pair, max_passes=2)
        check_against_plain_passes(model, tokenizer, result, truncation=True, max_length=40)
        assert result.details["ig"].get("exact_path", True)

    with pytest.warns(UserWarning):  # noqa: PT030 - which ones depends on the texts drawn
        check()


@pytest.mark.parametrize("family", ["mpnet", "fnet"])
def test_an_architecture_that_the_gates_cannot_follow_says_so(family):
    model, tokenizer = build(family)
    with pytest.warns(UserWarning, match="cannot follow this model exactly.*shapley"):
        result = Explainer(model, tokenizer).explain(*PAIR, methods=["ig"], max_passes=6)
    assert not result.details["ig"]["exact_path"]
    check_against_plain_passes(model, tokenizer, result)


def test_an_unlisted_architecture_with_usual_parts_is_exact():
    result = Explainer(*build("gpt_neox")).explain(*PAIR, max_passes=6)
    assert abs(result.residual["ig"]) < 1e-4


@pytest.mark.parametrize("family", ["bert", "gpt2", "modernbert", "deberta-v2"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_gives_nearly_the_full_scores(family, dtype):
    model, tokenizer = build(family)
    full = Explainer(model, tokenizer).explain(*PAIR, target=1)
    half = Explainer(model.to(dtype), tokenizer).explain(*PAIR, target=1)
    check_against_plain_passes(model, tokenizer, half, tolerance=2 * torch.finfo(dtype).eps)
    size = np.abs(full.scores["ig"]).sum()
    assert half.scores["ig"] == pytest.approx(full.scores["ig"], abs=0.02 + 0.1 * size)
    assert model.dtype == dtype
