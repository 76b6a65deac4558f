import copy
from itertools import product

import numpy as np
import pytest
import torch
from transformers import pipeline

from cfi_widgets import Explainer
from tests import tiny
from tests.classifiers.gates import output_at

NLI = ("contradiction", "neutral", "entailment")
LABELS = ["music", "a slow story", "cast"]
PAIR = "the plot was dull and the acting felt wooden", "the plot was very good and acting felt warm"
pytestmark = pytest.mark.filterwarnings("ignore:IG-CFI did not")


def zero_shot(family="bert", classes=NLI, limit=tiny.LENGTH, **settings):
    model, tokenizer = tiny.build(family, classes)
    model.config.label2id = {name: i for i, name in enumerate(classes)}
    made = pipeline(
        "zero-shot-classification", model, tokenizer=tokenizer, device="cpu", **settings
    )
    made.tokenizer = copy.deepcopy(tokenizer)
    made.tokenizer.model_max_length = limit
    return made


def own_scores(made, text, labels=LABELS, **settings):
    output = made(text, candidate_labels=labels, **settings)
    scores = dict(zip(output["labels"], output["scores"], strict=True))
    return [scores[label] for label in labels]


def test_a_dict_renames_the_labels_and_leaves_the_hypotheses():
    made = zero_shot(candidate_labels=LABELS)
    found = Explainer(made, labels={"cast": "people"}).predict(PAIR[0])
    assert found["people"][0] == pytest.approx(own_scores(made, PAIR[0])[2], abs=1e-5)


def test_a_pipeline_with_a_step_of_its_own_is_called_as_it_is():
    made = zero_shot()
    expected, stock = own_scores(made, PAIR[1]), made.preprocess
    made.preprocess = lambda text, **options: stock(text.replace(*PAIR), **options)
    found = Explainer(made, labels=LABELS).predict(PAIR[0])
    assert found.to_numpy()[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("family", "classes", "settings"),
    [
        ("bert", NLI, {}),
        ("bart", NLI, {"hypothesis_template": "this film has {} ."}),
        ("bert", NLI, {"multi_label": True}),
        ("deberta-v2", ("entailment", "not_entailment"), {"multi_label": True}),
    ],
)
def test_predictions_and_corners_are_the_pipelines_own_scores(family, classes, settings):
    made = zero_shot(family, classes, **settings)
    explainer = Explainer(made, labels=LABELS)
    result = explainer.explain(*PAIR, target="a slow story")
    corners = torch.tensor([[*on, 0.0] for on in product([0.0, 1.0], repeat=len(result.edits))])
    texts = [result.apply(corner.nonzero()[:, 0].tolist()) for corner in corners]
    expected = np.array([own_scores(made, text) for text in texts])
    assert expected[:, 1].std() > 0.001
    assert explainer.predict(texts)[LABELS].to_numpy() == pytest.approx(expected, abs=1e-5)
    gated = output_at(explainer._classifier.gradients.path(result.diff, 1), corners)
    assert gated.sigmoid().tolist() == pytest.approx(expected[:, 1], abs=1e-5)


@pytest.mark.parametrize(("multi_label", "target"), [(False, "cast"), (True, "not cast")])
def test_its_gradients_agree_with_captums(multi_label, target):
    explainer = Explainer(zero_shot(), labels=LABELS, multi_label=multi_label)
    ours, captum = (
        explainer.explain(*PAIR, target=target, output="logit", ig_steps=steps)
        for steps in (None, 48)
    )
    size = np.abs(captum.scores["ig"]).sum()
    assert ours.scores["ig"] == pytest.approx(captum.scores["ig"], abs=0.03 * size)
    assert ours.details["ig"]["exact_path"]


def test_labels_may_be_the_pipelines_and_one_is_scored_alone():
    made = zero_shot(candidate_labels="music, cast")
    assert list(Explainer(made).predict(PAIR[0])) == ["music", "cast"]
    alone = Explainer(made, labels=["plot"]).predict(PAIR[0])["plot"]
    assert alone.tolist() == pytest.approx(own_scores(made, PAIR[0], ["plot"]), abs=1e-5)


def test_the_text_is_cut_and_the_hypothesis_never():
    made = zero_shot(limit=22)
    with pytest.warns(UserWarning, match="were never read"):
        result = Explainer(made, labels=LABELS).explain(*PAIR)
    assert result.edits[-1].unread
    scores = list(result.probabilities["original"].values())
    assert scores == pytest.approx(own_scores(made, PAIR[0]), abs=1e-5)
    assert result.details["ig"]["exact_path"]


def test_bad_input_names_its_mend():
    with pytest.raises(ValueError, match="Pass labels="):
        Explainer(zero_shot())
    with pytest.raises(ValueError, match="for the label"):
        Explainer(zero_shot(hypothesis_template="a film"), labels=LABELS)
    with pytest.raises(ValueError, match="leaves none for the text"):
        Explainer(zero_shot(), labels=LABELS, max_length=8)
    with pytest.raises(ValueError, match="not a pair"):
        Explainer(zero_shot(), labels=LABELS).predict(PAIR)
    with pytest.warns(UserWarning, match="No class of the model is named entailment"):
        Explainer(zero_shot(classes=("bad", "good")), labels=LABELS)
