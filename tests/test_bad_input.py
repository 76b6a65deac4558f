import pandas as pd
import pytest
import torch
from transformers import AutoModelForMaskedLM

from cfi_widgets import Explainer
from cfi_widgets.models.batching import choose_device
from tests import tiny


@pytest.mark.parametrize(
    ("texts", "options", "error", "message"),
    [
        (("", "good"), {}, ValueError, "original is empty"),
        (("dull", " \n"), {}, ValueError, "counterfactual is empty"),
        ((None, "good"), {}, ValueError, r"missing \(None\)"),
        (("dull", float("nan")), {}, ValueError, r"missing \(NaN\)"),
        ((pd.NA, "good"), {}, ValueError, "missing"),
        ((["dull"], "good"), {}, TypeError, "type list"),
        (("a" * 100_001, "good"), {}, ValueError, "100,001 characters.*100,000"),
        (("dull \ud83d", "good"), {}, ValueError, "surrogate"),
        ((("a", "b"), "good"), {}, ValueError, "1 segment.*has 2"),
        ((("a", "b", "c"), "good"), {}, ValueError, "tuple of 3"),
        (("dull", "good"), {"target": "nice"}, ValueError, r"'nice'.*\['bad', 'good'\]"),
        (("dull", "good"), {"target": 2}, ValueError, "index from 0 to 1"),
        (("dull", "good"), {"methods": ["IG"]}, ValueError, "'ig', 'tigtec'"),
        (("dull", "good"), {"methods": []}, ValueError, "one or more"),
        (("dull", "good"), {"output": "odds"}, ValueError, "'probability', 'logit'"),
        (("dull", "good"), {"ig_steps": 0}, ValueError, "ig_steps is 0"),
        (("dull", "good"), {"max_passes": 2.5}, TypeError, "whole number"),
        (("dull", "good"), {"locked": [3]}, TypeError, "list of strings"),
        (("dull", "good"), {"colour": "red"}, TypeError, "colour"),
        (("dull", "good"), {"theme": "pink"}, ValueError, "'auto', 'light', 'dark'"),
    ],
)
def test_bad_texts_and_options(bert, texts, options, error, message):
    with pytest.raises(error, match=message):
        bert.show(*texts, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["only"]}, "1 labels for the model's 2 classes"),
        ({"labels": ["same", "same"]}, "repeat"),
        ({"max_length": 65}, "to 64, the model's limit"),
        ({"threshold": 1}, "between 0 and 1"),
        ({"device": "abacus"}, "'abacus' cannot be used"),
        ({"device": "meta"}, "never moved"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(ValueError, match=message):
        Explainer(*tiny.build(), **options)


def test_models_that_cannot_be_explained(tmp_path):
    with pytest.raises(ValueError, match=r"Could not load the model.*not found.*Check the name"):
        Explainer(tmp_path / "missing")
    with pytest.raises(ValueError, match="regression"):
        Explainer(*tiny.build(labels=["stars"], problem_type="regression"))
    with pytest.raises(ValueError, match="does not classify whole texts"):
        Explainer(*tiny.build(kind=AutoModelForMaskedLM))
    with pytest.raises(TypeError, match="type int"):
        Explainer(3)
    with pytest.raises(ValueError, match=r"Explainer\(model, tokenizer\)"):
        Explainer(tiny.build()[0])
    tiny.build()[0].save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="tokenizer"):
        Explainer(tmp_path)
    with pytest.raises(ValueError, match=r"gives none.*shapley"):
        Explainer(tiny.lexicon).explain("a", "b", methods=["ig"])


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_device_is_chosen_in_order(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device(None).type == expected


def test_identical_texts_have_no_edits_under_every_method(bert):
    methods = ["ig", "tigtec", "shapley", "lime", "shap"]
    result = bert.explain("the plot", "the plot", methods=methods)
    assert (result.edits, result.flipped, result.warnings) == ((), False, ())
    assert result.scores == dict.fromkeys(methods, ())
    with pytest.warns(UserWarning, match="cannot see"):
        assert bert.explain("the plot", "The  PLOT").edits == ()


def test_a_pair_that_does_not_flip_is_explained_and_marked(lexicon):
    result = lexicon.explain("awful", "slow")
    assert (result.predicted, result.target, result.flipped) == ("negative", "positive", False)
    assert result.scores["shapley"][0] > 0
    assert "Not flipped" in result.to_html()


@pytest.mark.parametrize(("side", "unread"), [("right", [False, True]), ("left", [True, False])])
def test_nothing_is_cut_silently(monkeypatch, side, unread):
    model, tokenizer = tiny.build()
    monkeypatch.setattr(tokenizer, "truncation_side", side)
    middle = " ".join(tiny.WORDS[:20])
    pair = f"bad {middle} slow", f"very very great {middle} warm music"
    with pytest.warns(UserWarning, match="reads 12 tokens.*has 27.*1 of the 2 edits"):
        result = Explainer(model, tokenizer, max_length=12).explain(*pair, target=1)
    assert [edit.unread for edit in result.edits] == unread
    assert result.scores["ig"][unread.index(True)] == 0
    assert result.details["ig"]["exact_path"]
    plain = tiny.plain_probabilities(model, tokenizer, pair[1], truncation=True, max_length=12)
    assert result.p_counterfactual == pytest.approx(plain[1])
    assert "not read" in result.to_html()


def test_predict_keeps_a_series_index_and_refuses_a_table(lexicon):
    texts = pd.Series(["dull", "good"], index=["x", "y"])
    assert lexicon.predict(texts).idxmax(axis=1).to_dict() == {"x": "negative", "y": "positive"}
    assert lexicon.predict([]).shape == (0, 2)
    with pytest.raises(TypeError, match="one column"):
        lexicon.predict(texts.to_frame())
