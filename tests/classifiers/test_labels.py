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
        ("bad good", "pos neg", "pos neg", "bad → pos, good → neg"),
        ("bad so good", "good mixed bad", "bad mixed good", "named: so → mixed"),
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
