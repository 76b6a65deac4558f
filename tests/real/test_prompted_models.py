"""Real language models, a real entailment model and a real reranker, against their own passes."""

from itertools import product

import numpy as np
import pytest
import torch
from sentence_transformers import CrossEncoder
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

from cfi_widgets import Explainer, Prompted
from tests.classifiers.gates import output_at
from tests.classifiers.test_zero_shot import own_scores
from tests.prompted.tiny_language_models import chat_ids, plain

QUESTION = "Review: {text}\nIs it positive or negative?"
ANSWERS = {
    "negative": ["negative", "Negative", "very negative"],
    "positive": ["positive", "very good"],
}
PAIR = "The plot was not clever, and it dragged.", "The plot was clever, and it really sparkled."
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The labels' answers")]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (AutoModelForCausalLM, "HuggingFaceTB/SmolLM2-135M-Instruct"),
        (AutoModelForSeq2SeqLM, "google/flan-t5-small"),
    ],
)
def test_probabilities_and_corners_are_plain_passes(kind, name):
    model = kind.from_pretrained(name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(name)

    def expected(text):
        whole = QUESTION.format(text=text)
        if tokenizer.chat_template:
            whole = chat_ids(tokenizer, [{"role": "user", "content": whole}])
        return plain(model, tokenizer, whole, ANSWERS)[1]

    prompt = [{"role": "user", "content": QUESTION}] if tokenizer.chat_template else QUESTION
    explainer = Explainer(Prompted(name, prompt, ANSWERS), device="cpu")
    result = explainer.explain(*PAIR, target="positive")
    assert list(result.scores) == ["ig"]
    assert result.details["ig"]["converged"]
    corners = torch.tensor([[*on, 0.0] for on in product([0.0, 1.0], repeat=len(result.edits))])
    texts = [result.apply(corner.nonzero()[:, 0].tolist()) for corner in corners]
    wanted = np.array([expected(text) for text in texts])
    gated = output_at(explainer._classifier.gradients.path(result.diff, 1), corners).sigmoid()
    gaps = explainer.predict(texts)["positive"] - wanted, gated.numpy() - wanted
    print(name, np.abs(gaps).max(axis=1), wanted, result.scores, result.details)
    assert np.abs(gaps).max() < 1e-4


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_zero_shot_pipeline_gives_its_own_scores(multi_label):
    settings = {"hypothesis_template": "The review is {}.", "multi_label": multi_label}
    made = pipeline("zero-shot-classification", "cross-encoder/nli-deberta-v3-xsmall", **settings)
    labels = ["negative", "positive", "about food"]
    result = Explainer(made, labels=labels).explain(*PAIR, target="positive")
    assert result.details["ig"]["exact_path"]
    for side, text in zip(("original", "counterfactual"), PAIR, strict=True):
        gaps = np.subtract(
            list(result.probabilities[side].values()), own_scores(made, text, labels)
        )
        print(np.abs(gaps).max(), result.scores, result.details)
        assert np.abs(gaps).max() < 1e-4


def test_a_rerankers_scores_add_up_to_its_own():
    encoder = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2")
    query = "How tall is the tower?"
    pair = (query, "The bridge is painted red."), (query, "The tower is 330 metres tall.")
    result = Explainer(encoder).explain(*pair, output="logit")
    before, after = encoder.predict(list(pair))
    assert (result.source, result.target) == ("low", "high")
    assert sum(result.scores["ig"]) == pytest.approx(after - before, abs=1e-3)
