import copy

import numpy as np
import pytest
import torch
from sentence_transformers import CrossEncoder

from cfi_widgets import Explainer
from tests import tiny
from tests.prompted import tiny_language_models

PAIR = (
    ("a good film ?", "the plot was dull and slow"),
    ("a good film ?", "a plot was great and slow"),
)
pytestmark = pytest.mark.filterwarnings("ignore:IG-CFI did not")


def cross_encoder(folder, parts, **options):
    for part in parts:
        part.save_pretrained(folder)
    return CrossEncoder(str(folder), device="cpu", **options)


def raw_change(encoder):
    before, after = encoder.predict(list(PAIR), activation_fn=torch.nn.Identity())
    return after - before


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({}, "ig"),
        ({"max_length": 10}, "ig"),
        ({"prompts": {"query": "i loved "}, "default_prompt_name": "query"}, "shapley"),
    ],
)
@pytest.mark.filterwarnings("ignore:The model reads")
def test_a_rerankers_logit_is_its_raw_score(tmp_path, options, method):
    encoder = cross_encoder(tmp_path, tiny.build(labels=["LABEL_0"]), **options).train()
    result = Explainer(encoder).explain(*PAIR, target="high", output="logit")
    assert encoder.training
    assert sum(result.scores[method]) + result.residual[method] == pytest.approx(
        raw_change(encoder), abs=1e-4
    )
    assert result.p_original == pytest.approx(encoder.predict(PAIR[0]), abs=1e-5)
    assert "LABEL_0" not in result._repr_html_()


@pytest.mark.parametrize("prompts", [{}, {"prompts": {"q": "a "}, "default_prompt_name": "q"}])
@pytest.mark.parametrize("activation", [None, torch.nn.Sigmoid()])
def test_several_classes_follow_its_activation(tmp_path, activation, prompts):
    parts = tiny.build(labels=["no", "maybe", "yes"])
    encoder = cross_encoder(tmp_path, parts, activation_fn=activation, **prompts)
    predicted = Explainer(encoder).predict(list(PAIR))
    assert list(predicted) == ["no", "maybe", "yes"]
    expected = encoder.predict(list(PAIR), apply_softmax=activation is None)
    assert predicted.to_numpy() == pytest.approx(expected, abs=1e-5)


class Swapping(CrossEncoder):
    def predict(self, pairs, **options):
        return super().predict([pair[::-1] for pair in pairs], **options)


class Inverting(CrossEncoder):
    def predict(self, pairs, **options):
        return 1 - super().predict(pairs, **options)


class IgnoringOptions(CrossEncoder):
    def predict(self, pairs, **options):
        return super().predict(pairs)


def test_a_subclass_is_read_through_its_own_predict(tmp_path):
    stock = cross_encoder(tmp_path, tiny.build(labels=["LABEL_0"]))
    encoder = Swapping(str(tmp_path), device="cpu")
    result = Explainer(encoder).explain(*PAIR, target="high", output="logit")
    assert np.sum(result.scores["shapley"]) == pytest.approx(raw_change(encoder), abs=1e-4)
    assert result.p_original == pytest.approx(stock.predict(PAIR[0][::-1]), abs=1e-5)
    assert result.p_original != pytest.approx(stock.predict(PAIR[0]), abs=1e-4)


@pytest.mark.parametrize("kind", [Inverting, IgnoringOptions])
def test_a_predict_that_gives_no_logits_is_refused(tmp_path, kind):
    cross_encoder(tmp_path, tiny.build(labels=["LABEL_0"]))
    with pytest.raises(ValueError, match="own predict"):
        Explainer(kind(str(tmp_path), device="cpu"))


def test_a_reranker_made_of_a_language_model(tmp_path):
    model, tokenizer = tiny_language_models.build()
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.add_tokens(["yes", "no"])
    tokenizer.pad_token = tokenizer.eos_token
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    encoder = cross_encoder(tmp_path, (model, tokenizer))
    explainer = Explainer(encoder)
    result = explainer.explain(*PAIR, target="high", output="logit")
    assert np.sum(result.scores["shapley"]) == pytest.approx(raw_change(encoder), abs=1e-5)
    with pytest.raises(ValueError, match="Pass a tuple of two"):
        explainer.predict("the plot")
