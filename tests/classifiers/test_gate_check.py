"""The default method follows from what the gates can do, and half precision hides nothing."""

import warnings

import numpy as np
import pytest
import torch

from cfi_widgets import Explainer, ModelWarning
from tests import tiny
from tests.classifiers import shrunk

pytestmark = [
    pytest.mark.filterwarnings("error::UserWarning:tests"),
    pytest.mark.filterwarnings("ignore:IG-CFI did not converge"),
]

PAIR = "the plot was not dull and the acting felt wooden", "the story was dull and very very good"


def confident(family, dtype, **changes):
    """Large logits, whose rounding is large too."""
    model, tokenizer = tiny.build(family, **changes)
    head = [m for m in model.modules() if isinstance(m, torch.nn.Linear)][-1]
    head.bias.data += torch.tensor([4.0, -4.0])
    return model.to(dtype), tokenizer


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_inexact_gates_make_shapley_the_default(dtype):
    explainer = Explainer(*confident("mpnet", dtype))
    with pytest.warns(ModelWarning) as caught:
        results = [explainer.explain(*PAIR, output="logit") for _ in range(2)]
    assert len(caught) == 1
    assert [list(result.scores) for result in results] == [["shapley"]] * 2
    with pytest.warns(ModelWarning):
        asked = explainer.explain(*PAIR, output="logit", methods=["ig"], max_passes=40)
    assert not asked.details["ig"]["exact_path"]


@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert", "deberta-v2", "bart"])
def test_rounding_is_not_taken_for_an_inexact_path(family):
    result = Explainer(*confident(family, torch.bfloat16)).explain(*PAIR, max_passes=12)
    assert list(result.scores) == ["ig"]


def test_the_callers_autocast_is_rounding_too():
    with torch.autocast("cpu"):
        assert list(Explainer(*tiny.build()).explain(*PAIR, max_passes=12).scores) == ["ig"]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_shapley_stands_in_for_a_text_longer_than_a_sliding_window(dtype):
    model, tokenizer = shrunk.build("mistral")
    model.config.sliding_window = 20
    middle = " ".join(tiny.WORDS[:18])
    explainer = Explainer(model.to(dtype), tokenizer)
    with pytest.warns(ModelWarning):
        result = explainer.explain(f"{middle} a", f"{middle} {middle} a", max_passes=8)
    assert list(result.scores) == ["shapley", "ig"]


def test_wrong_gradients_between_right_ends_are_seen():
    model, tokenizer = tiny.build()
    for layer in model.bert.encoder.layer:
        layer.attention.self.value.register_forward_hook(lambda _m, _a, out: out.detach())
    with pytest.warns(ModelWarning):
        assert list(Explainer(model, tokenizer).explain(*PAIR).scores) == ["shapley"]


@pytest.mark.parametrize("options", [{}, {"ig_steps": 4}])
def test_gates_that_fail_on_one_text_name_the_mend(options):
    def fail(_module, arguments):
        if torch.is_grad_enabled() and arguments[0].shape[1] > 30:
            raise IndexError("too long")

    model, tokenizer = tiny.build()
    model.bert.pooler.register_forward_pre_hook(fail)
    text = " ".join(tiny.WORDS)
    with pytest.raises(ValueError, match=r"IndexError: too long.*methods=\['shapley'\]"):
        Explainer(model, tokenizer).explain(text, f"very {text}", **options)


@pytest.mark.parametrize(
    ("family", "dtype", "options"),
    [
        ("bert", torch.float32, {}),
        ("bert", torch.float32, {"ig_steps": 7}),
        ("bert", torch.float32, {"methods": ["shapley"]}),
        ("fnet", torch.float32, {"max_passes": 9, "methods": ["ig"]}),
        ("mpnet", torch.bfloat16, {"methods": ["shapley", "ig"]}),
    ],
)
def test_passes_are_what_the_model_read(family, dtype, options):
    model, tokenizer = tiny.build(family)
    explainer, read = Explainer(model.to(dtype), tokenizer), []
    model.classifier.register_forward_hook(lambda _m, _a, logits: read.append(len(logits)))
    with warnings.catch_warnings(action="ignore"):
        result = explainer.explain(*PAIR, **options)
    # The two texts themselves are read once for all methods.
    assert sum(read) == 2 + sum(result.details[method]["passes"] for method in result.scores)


def test_a_fingerprint_in_half_precision_is_that_of_float32():
    model, tokenizer = confident("bert", torch.bfloat16)
    log_odds, rounding = Explainer(model, tokenizer)._classifier.fingerprint(PAIR[:1])
    assert model.dtype == torch.bfloat16
    plain = tiny.plain_logits(model.float(), tokenizer, PAIR[0]).diff().item()
    assert np.abs(log_odds - [-plain, plain]).max() < rounding <= 1e-4
