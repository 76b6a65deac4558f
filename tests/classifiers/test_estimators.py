"""An estimator's classes, rule and inputs are its own."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

from cfi_widgets import Explainer
from tests import tiny

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TEXTS = [f"the {noun} was {word}" for noun in ("plot", "film") for word in tiny.VALENCE]
VALENCES = np.array([tiny.VALENCE[text.split()[-1]] for text in TEXTS])
GOLD = np.where(VALENCES > 0, "pos", "neg")
TAGS = np.c_[VALENCES > 0, np.abs(VALENCES) > 2].astype(int)
PAIR = "the plot was dull", "the plot was good"


def fitted(estimator, gold=GOLD):
    return make_pipeline(CountVectorizer(), estimator).fit(TEXTS, gold)


def labels_of(explainer, texts=TEXTS, **options):
    return [explainer.explain(text, text, **options).source for text in texts]


@pytest.mark.parametrize(
    "make",
    [
        lambda: FixedThresholdClassifier(fitted(LogisticRegression()), threshold=0.7),
        lambda: fitted(FixedThresholdClassifier(LogisticRegression(), threshold=0.3)),
        lambda: fitted(
            FixedThresholdClassifier(LogisticRegression(), threshold=0.7, pos_label="neg")
        ),
        lambda: TunedThresholdClassifierCV(
            fitted(LogisticRegression()), scoring=make_scorer(f1_score, pos_label="neg"), cv=2
        ),
        lambda: GridSearchCV(
            FixedThresholdClassifier(fitted(LogisticRegression())), {"threshold": [0.7]}, cv=2
        ),
    ],
)
def test_an_estimators_threshold_is_the_heads(make):
    model = make().fit(TEXTS, GOLD)
    explainer = Explainer(model)
    assert explainer.explain(*PAIR).settings["threshold"] != 0.5
    assert labels_of(explainer) == model.predict(TEXTS).tolist()


def test_the_users_threshold_overrides_the_estimators():
    model = fitted(FixedThresholdClassifier(LogisticRegression(), threshold=0.99))
    assert not Explainer(model).explain(*PAIR).flipped
    assert Explainer(model, threshold=0.51).explain(*PAIR).flipped


class Cautious:
    classes_ = ("neg", "pos")
    predict_proba = staticmethod(tiny.lexicon)

    def predict(self, texts):
        return ["pos" if p > 0.97 else "neg" for p in tiny.lexicon(texts)[:, 1]]


def test_predict_decides_where_it_disagrees_and_that_is_said():
    explainer = Explainer(Cautious(), generator=tiny.generator())
    assert explainer.explain("dull", "great").flipped
    with pytest.warns(UserWarning, match="predict and predict_proba disagree"):
        result = explainer.explain("dull", "good")
    assert (result.predicted, result.flipped) == ("neg", False)
    assert result.p_counterfactual == pytest.approx(tiny.lexicon(["good"])[0, 1])
    with pytest.warns(UserWarning, match="disagree"):
        explainer.predict("good")
    found = explainer.explain("the plot was dull")
    assert Cautious().predict([found.counterfactual]) == ["pos"]


@pytest.mark.parametrize("predict", [tiny.lexicon, lambda texts: 1 / 0])
def test_a_predict_that_gives_no_labels_is_left_alone(predict):
    model = Cautious()
    model.predict = predict
    assert Explainer(model).explain("dull", "good").flipped


@pytest.mark.parametrize(
    "estimator",
    [
        MultiOutputClassifier(LogisticRegression()),
        OneVsRestClassifier(LogisticRegression()),
        ClassifierChain(LogisticRegression()),
        RandomForestClassifier(5, random_state=0),
    ],
)
def test_several_outputs_are_several_labels(estimator):
    model = fitted(estimator, TAGS)
    explainer = Explainer(model, labels=["kind", "strong"])
    # As many texts as labels, so that no shape tells which axis is which.
    p = model.predict_proba(PAIR)
    expected = np.stack(p, axis=1)[..., 1] if isinstance(p, list) else p
    assert explainer.predict(list(PAIR)).to_numpy() == pytest.approx(expected)
    strong = [label == "strong" for label in labels_of(explainer, target="strong")]
    assert strong == model.predict(TEXTS)[:, 1].tolist()


def test_outputs_of_many_classes_are_refused():
    with pytest.raises(ValueError, match=r"2 outputs, of \[2, 3\] classes.*one at a time"):
        Explainer(fitted(RandomForestClassifier(2), np.c_[TAGS[:, 0], TAGS.sum(1)]))


def test_a_decision_function_is_the_logit():
    model = fitted(LinearSVC())
    with pytest.warns(UserWarning, match="not calibrated"):
        result = Explainer(model).explain(*PAIR, output="logit")
    assert result.scores["shapley"] == pytest.approx(np.diff(model.decision_function(PAIR)))
    model = fitted(LinearSVC(), TAGS.sum(1))
    with pytest.warns(UserWarning, match="not calibrated"):
        assert labels_of(Explainer(model)) == list(map(str, model.predict(TEXTS)))
    with pytest.raises(ValueError, match="pairs of classes"):
        Explainer(fitted(SVC(decision_function_shape="ovo"), TAGS.sum(1)))


def test_an_estimator_that_only_predicts_gives_certainties():
    model = fitted(VotingClassifier([("only", LogisticRegression())]), 2 * TAGS[:, 0] - 1)
    for given in (model, model.predict):
        result = Explainer(given).explain(*PAIR)
        assert (result.source, result.predicted) == ("-1", "1")
        assert result.scores["shapley"] == pytest.approx([1])


def on_a_frame(*steps):
    frame = pd.DataFrame({"title": TEXTS[::-1], "body": TEXTS, "stars": 1})
    model = make_pipeline(make_column_transformer(*steps), LogisticRegression())
    return model.fit(frame, GOLD), frame


def test_a_pipeline_that_wants_a_frame_gets_one():
    model, frame = on_a_frame((CountVectorizer(), "body"))
    assert Explainer(model).predict(TEXTS).to_numpy() == pytest.approx(model.predict_proba(frame))
    model, frame = on_a_frame((CountVectorizer(), "body"), (CountVectorizer(), "title"))
    found = Explainer(model).predict(list(zip(frame.title, frame.body, strict=True)))
    assert found.to_numpy() == pytest.approx(model.predict_proba(frame))


def test_an_estimator_that_cannot_read_texts_is_told_the_mend():
    model, _ = on_a_frame((CountVectorizer(), "body"), ("passthrough", ["stars"]))
    with pytest.raises(ValueError, match=r"columns \['body', 'stars'\].*Pass a function"):
        Explainer(model).predict(TEXTS)
    with pytest.raises(ValueError, match=r"cannot read texts.*whole pipeline"):
        Explainer(fitted(LogisticRegression())[-1]).predict(TEXTS)


class LikeSetFit:
    """As SetFit's: it can be called, its head has the classes, and it returns tensors."""

    model_body = None

    def __init__(self, head, gold, labels, strategy=None):
        self.model_head = head.fit(tiny.bag_of_words(TEXTS), gold)
        self.labels, self.multi_target_strategy = labels, strategy

    def predict_proba(self, texts):
        p = self.model_head.predict_proba(tiny.bag_of_words(texts))
        return torch.from_numpy(np.stack(p, axis=1) if isinstance(p, list) else p)

    def __call__(self, texts):
        raise NotImplementedError


@pytest.mark.parametrize(
    ("gold", "labels"),
    [(TAGS[:, 0], ["neg", "pos"]), (1 - TAGS[:, 0], ["pos", "neg"]), (GOLD, ["pos", "neg"])],
)
def test_setfits_labels_name_the_right_columns(gold, labels):
    explainer = Explainer(LikeSetFit(LogisticRegression(C=100), gold, labels))
    assert labels_of(explainer) == GOLD.tolist()
    assert explainer.explain(*PAIR, target=1).target == explainer.predict([]).columns[1]


def test_setfit_with_several_labels():
    head = MultiOutputClassifier(LogisticRegression())
    model = LikeSetFit(head, TAGS, ["kind", "strong"], "multi-output")
    found = Explainer(model).predict(list(PAIR))[["kind", "strong"]]
    assert found.to_numpy() == pytest.approx(model.predict_proba(PAIR)[..., 1].numpy())


def test_an_attribute_that_is_only_called_labels_is_not_read():
    class Model:
        labels = ("a", "b", "c")
        predict_proba = staticmethod(tiny.lexicon)

    assert list(Explainer(Model()).predict("good").columns) == ["LABEL_0", "LABEL_1"]
