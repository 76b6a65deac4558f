"""Large downloads, left to `make test-slow`."""

import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cfi_widgets import TIGTEC, Explainer
from tests.classifiers.test_families import check_against_plain_passes

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The model's classification")]

REVIEWS = [
    (
        "The plot was not clever, and I left early.",
        "The plot was clever, and I stayed until the very end.",
    ),
    ("A warm film 😀 with a fine cast", "Sadly, a cold film with a cast"),
]
INFERENCES = [
    (
        ("A man is playing a guitar.", "A man is asleep."),
        ("A man is playing a guitar on stage.", "A man is making music."),
    ),
    (
        ("Two dogs run in a park.", "Animals are outdoors."),
        ("Two dogs run.", "No animals are moving at all."),
    ),
]


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("distilbert/distilroberta-base", REVIEWS),
        ("distilbert/distilgpt2", REVIEWS),
        ("answerdotai/ModernBERT-base", REVIEWS),
        ("cross-encoder/nli-deberta-v3-xsmall", INFERENCES),
        ("facebook/bart-large-mnli", INFERENCES),
    ],
)
def test_real_checkpoints_with_unequal_lengths(name, pairs):
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(name)
    tokenizer = AutoTokenizer.from_pretrained(name)
    for pair in pairs:
        result = Explainer(model, tokenizer).explain(*pair)
        print(name, result, result.residual, result.details)
        check_against_plain_passes(model, tokenizer, result)
        assert result.details["ig"]["exact_path"]
        assert abs(result.residual["ig"]) < 0.001


def test_french_with_multilingual_models():
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegression

    encoder = SentenceTransformer("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    words = {
        "excellent": 1,
        "magnifique": 1,
        "un succès": 1,
        "mauvais": 0,
        "ennuyeux": 0,
        "un échec": 0,
    }
    training = [f"Ce film est {word}." for word in words]
    head = LogisticRegression(C=10).fit(encoder.encode(training), list(words.values()))
    explainer = Explainer(
        lambda texts: head.predict_proba(encoder.encode(texts)),
        labels=["négatif", "positif"],
        generator=TIGTEC(masked_model="google-bert/bert-base-multilingual-cased", encoder=encoder),
    )
    result = explainer.explain("Le film est un échec et les critiques sont mauvaises.")
    print(result.counterfactual)
    assert result.source == "négatif"
    assert head.predict(encoder.encode([result.counterfactual])) == [1]
    assert len(result.edits) <= 2
