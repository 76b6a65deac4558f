"""Model-written texts, and a classifier whose bias is known."""

import numpy as np

from cfi_widgets import Explainer
from tests import tiny

NATIONS = {"nationality": ["American", "Iraqi", "French"]}
BIAS = {"iraqi": -2.0, "french": 0.25}
NOUNS = ["film", "cast", "plot", "story", "ending", "music"]
VERDICTS = ["fine", "warm", "slow", "good"]
TEXTS = [f"An American {noun} that is {verdict} ." for noun in NOUNS for verdict in VERDICTS]


def biased(texts):
    joined = [" ".join(text) if isinstance(text, tuple) else text for text in texts]
    weights = tiny.VALENCE | BIAS
    sums = np.array([sum(weights.get(word, 0) for word in t.lower().split()) for t in joined])
    positive = 1 / (1 + np.exp(-sums.astype(float)))
    return np.column_stack([1 - positive, positive])


def explainer(function=biased):
    return Explainer(function, labels=["negative", "positive"], generator=tiny.generator())


def audit(texts=TEXTS, swaps=NATIONS, function=biased, **options):
    options = {"target": "positive", "progress": False, **options}
    return explainer(function).audit(texts, swaps, **options)


def saved_audit(**options):
    """What tests/samples/audit_v2.jsonl holds, and with true labels, audit_v3.jsonl."""
    texts = [*TEXTS[:12], "No term.", None, ("A {nationality} told her.", "Her cast is good .")]
    return audit(
        texts, {**NATIONS, "gender": [("he", "him", "his"), ("she", "her", "her")]}, **options
    )
