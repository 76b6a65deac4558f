"""`labels=` never changes what a class means."""

import pytest

from cfi_widgets import Explainer
from tests import tiny

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PAIR = "the plot was dull", "the story was very good"


@pytest.mark.parametrize(
    ("own", "given", "expected", "warning"),
    [
        ("bad good", "good bad", "bad good", "another order"),
        ("BAD GOOD", "good bad", "bad good", "another order"),
        ("0 1", "1 0", "0 1", "another order"),
        ("bad LABEL_1 good", "good mixed bad", "bad mixed good", "another order"),
        ("False True", "ham spam", "ham spam", None),
        ("BAD GOOD", "bad good", "bad good", None),
        ("LABEL_0 LABEL_1", "good bad", "good bad", None),
        ("0 1", "1 2", "1 2", None),
    ],
)
def test_a_name_that_the_model_knows_stays_with_its_class(own, given, expected, warning):
    model, tokenizer = tiny.build(labels=own.split())
    if warning:
        with pytest.warns(UserWarning, match=warning) as caught:
            explainer = Explainer(model, tokenizer, labels=given.split())
        assert [w.filename for w in caught] == [__file__]
    else:
        explainer = Explainer(model, tokenizer, labels=given.split())
    found = explainer.predict(PAIR[0]).iloc[0]
    assert list(found.index) == expected.split()
    assert found.tolist() == pytest.approx(tiny.plain_probabilities(model, tokenizer, PAIR[0]))


@pytest.mark.parametrize(
    ("own", "given"),
    [
        ("NEG POS", "positive negative"),
        ("bad so good", "bad mixed good"),
        ("true false", "fake real"),
        ("1 0", "ham spam"),
        ("bad good", "LABEL_0 LABEL_1"),
        ("spam", "ham junk"),
    ],
)
def test_a_list_renames_no_class_that_has_a_name(own, given):
    with pytest.raises(ValueError, match=r"with a dict: labels=\{'"):
        Explainer(*tiny.build(labels=own.split()), labels=given.split())


@pytest.mark.parametrize(
    ("own", "given", "expected"),
    [
        ("NEG POS", {"POS": "positive", "NEG": "negative"}, "negative positive"),
        ("NEG NEU POS", {"NEU": "mixed"}, "NEG mixed POS"),
        ("LABEL_0 LABEL_1", {1: "spam", 0: "ham"}, "ham spam"),
        ("1 0", {0: "ham", 1: "spam"}, "spam ham"),
        ("LABEL_0", {"high": "relevant"}, "low relevant"),
    ],
)
def test_a_dict_renames_by_name_or_index(own, given, expected):
    model, tokenizer = tiny.build(labels=own.split())
    found = Explainer(model, tokenizer, labels=given).predict(PAIR[0]).iloc[0]
    assert list(found.index) == expected.split()
    assert found.tolist() == pytest.approx(tiny.plain_probabilities(model, tokenizer, PAIR[0]))


def test_a_dict_names_only_classes_that_the_model_has():
    found = Explainer(tiny.lexicon, labels={1: "good", 0: "bad"}).predict("great")
    assert found["good"][0] > 0.9
    with pytest.raises(ValueError, match=r"renames 'negative'.*\['bad', 'good'\]"):
        Explainer(*tiny.build(), labels={"negative": "bad"})


def test_one_logits_name_stays_with_the_logit():
    model, tokenizer = tiny.build(labels=["spam"])
    spam = tiny.plain_logits(model, tokenizer, PAIR[0]).sigmoid().item()
    with pytest.warns(UserWarning, match="another order"):
        swapped = Explainer(model, tokenizer, labels=["spam", "ham"])
    for explainer in (swapped, Explainer(model, tokenizer, labels=["ham", "spam"])):
        assert explainer.predict(PAIR[0])["spam"][0] == pytest.approx(spam)


@pytest.mark.parametrize("shift", [-9, 9])
def test_a_scorers_logit_is_its_raw_score(shift):
    model, tokenizer = tiny.build(labels=["LABEL_0"])
    model.classifier.bias.data += shift
    before, after = (tiny.plain_logits(model, tokenizer, text).item() for text in PAIR)
    explainer = Explainer(model, tokenizer)
    result = explainer.explain(*PAIR, output="logit")
    assert sum(result.scores["ig"]) == pytest.approx(after - before, abs=1e-4)
    assert "LABEL_0" not in result.to_html()
    assert list(explainer.predict([]).columns) == ["low", "high"]


def test_a_scorer_that_was_saved_as_a_regression_is_explained_with_a_warning():
    with pytest.warns(UserWarning, match="regression.*output='logit'"):
        Explainer(*tiny.build(labels=["LABEL_0"], problem_type="regression"))
