import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from transformers import pipeline

from cfi_widgets import Explainer
from tests import tiny

PAIR = "the plot was dull", "the story was very good"
TRAINING = [f"the {noun} was {word}" for noun in ("plot", "film") for word in tiny.VALENCE]
GOLD = ["pos" if tiny.VALENCE[text.split()[-1]] > 0 else "neg" for text in TRAINING]


def test_a_dozen_classes():
    model, tokenizer = tiny.build(labels=[f"c{i}" for i in range(12)])
    before, after = (tiny.plain_probabilities(model, tokenizer, text) for text in PAIR)
    explainer = Explainer(model, tokenizer)
    likeliest_other = next(i for i in np.argsort(-after) if i != before.argmax())
    assert explainer.explain(*PAIR).target == f"c{likeliest_other}"
    for target in (int(before.argmax()), np.int64(7)):
        scores = explainer.explain(*PAIR, target=target).scores["ig"]
        assert sum(scores) == pytest.approx(after[target] - before[target], abs=1e-5)


def test_one_logit_is_a_binary_head():
    model, tokenizer = tiny.build(labels=["spam"])
    before, after = (tiny.plain_logits(model, tokenizer, text).sigmoid().item() for text in PAIR)
    result = Explainer(model, tokenizer).explain(*PAIR, target="spam")
    assert result.probabilities["original"] == pytest.approx(
        {"not spam": 1 - before, "spam": before}
    )
    assert sum(result.scores["ig"]) == pytest.approx(after - before, abs=1e-5)


def test_multi_label_uses_the_targets_own_sigmoid_and_the_threshold():
    model, tokenizer = tiny.build(labels="abc", problem_type="multi_label_classification")
    before, after = (tiny.plain_logits(model, tokenizer, text).sigmoid()[1].item() for text in PAIR)
    rising = PAIR if after > before else PAIR[::-1]
    explainer = Explainer(model, tokenizer, threshold=(before + after) / 2)
    gained = explainer.explain(*rising, target="b")
    assert (gained.source, gained.predicted, gained.flipped) == ("not b", "b", True)
    assert sum(gained.scores["ig"]) == pytest.approx(abs(after - before), abs=1e-5)
    lost = explainer.explain(*rising[::-1], target="not b")
    assert (lost.source, lost.target, lost.flipped) == ("b", "not b", True)
    assert lost.scores["ig"] == pytest.approx(gained.scores["ig"], abs=1e-3)
    strict = Explainer(model, tokenizer, threshold=max(before, after) + 0.01)
    assert not strict.explain(*rising, target="b").flipped


def test_the_default_target_of_a_multi_label_head_is_the_label_that_crosses():
    def tags(texts):
        return [[0.9, 0.8 if "rude" in text else 0.1, 0.3] for text in texts]

    explainer = Explainer(tags, labels=["english", "toxic", "spam"], multi_label=True)
    assert explainer.explain("kind", "rude").target == "toxic"
    assert explainer.explain("rude", "kind").target == "not toxic"


def test_a_number_that_is_a_label_and_another_index_is_refused():
    explainer = Explainer(tiny.lexicon, labels=[1, 2])
    assert [explainer.explain(*PAIR, target=t).target for t in (0, "1", 2)] == ["1", "1", "2"]
    with pytest.raises(ValueError, match="both a label and the index"):
        explainer.explain(*PAIR, target=1)


def test_a_binary_threshold_moves_the_flip():
    assert Explainer(tiny.lexicon).explain("dull", "natural").flipped
    assert not Explainer(tiny.lexicon, threshold=0.9).explain("dull", "natural").flipped


def test_a_pipeline_keeps_its_own_settings():
    model, tokenizer = tiny.build()
    options = {"truncation": True, "max_length": 5, "function_to_apply": "sigmoid"}
    deployed = pipeline("text-classification", model, tokenizer=tokenizer, device="cpu", **options)
    plain = {entry["label"]: entry["score"] for entry in deployed(PAIR[1], top_k=None)}
    with pytest.warns(UserWarning, match="longer than the 5 tokens"):
        assert Explainer(deployed).predict(PAIR[1]).iloc[0].to_dict() == pytest.approx(plain)


def encoder_with_a_head():
    head = LogisticRegression(C=100).fit(tiny.bag_of_words(TRAINING), GOLD)
    return lambda texts: head.predict_proba(tiny.bag_of_words(texts))


@pytest.mark.parametrize(
    "make",
    [
        lambda: make_pipeline(CountVectorizer(), LogisticRegression(C=100)).fit(TRAINING, GOLD),
        lambda: (
            make_pipeline(FunctionTransformer(tiny.bag_of_words), LogisticRegression(C=100))
            .fit(TRAINING, GOLD)
            .predict_proba
        ),
        encoder_with_a_head,
        lambda: lambda texts: tiny.lexicon(texts)[:, 1].tolist(),
    ],
)
def test_classifiers_without_gradients_are_searched_and_scored(make):
    model = make()
    result = Explainer(model, generator=tiny.generator()).explain("the plot was dull")
    plain = np.ravel(getattr(model, "predict_proba", model)([result.counterfactual]))[-1]
    assert list(result.scores) == ["shapley", "tigtec"]
    assert result.target in ("pos", "LABEL_1")
    assert result.p_counterfactual == pytest.approx(plain)
    assert plain >= 0.65
    assert result.details["search"]["importance"] == "agnostic"


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ([[0.5, 0.5]], r"shape \(1, 2\)"),
        (np.zeros((2, 2, 2)), "shape"),
        ([[np.nan, 1.0]] * 2, "NaN"),
        ([[-2.0, 3.0]] * 2, "not probabilities.*softmax"),
        ([[0.9, 0.9]] * 2, "add up to 1.8.*multi_label"),
        ([0, 2], r"label '2', which is none of \['a', 'b'\]"),
        (["neg", "pos"], "label 'neg', which is none of"),
        ([{"label": "pos"}] * 2, "no array of numbers"),
        ([[0.2, 0.3, 0.5]] * 2, "3 classes"),
    ],
)
def test_a_functions_output_is_checked(output, message):
    with pytest.raises(ValueError, match=message):
        Explainer(lambda _texts: output, labels=["a", "b"]).explain(*PAIR)


def test_certain_probabilities_stay_finite():
    explainer = Explainer(lambda texts: tiny.lexicon(texts).round())
    assert explainer.explain(*PAIR).scores["shapley"] == pytest.approx([0, 1], abs=1e-9)
    assert np.isfinite(explainer.explain(*PAIR, output="logit").scores["shapley"]).all()
