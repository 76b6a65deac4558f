"""Model-written tickets, and classifiers whose faults are known by construction."""

import random
import re
from functools import cache

import numpy as np
import pandas as pd

from cfi_widgets import Explainer

LABELS = ["billing", "login", "delivery"]
CUES = {
    "billing": ["invoice", "refund", "charge"],
    "login": ["password", "username", "locked"],
    "delivery": ["parcel", "courier", "tracking"],
}
FILLERS = ["please", "help", "today", "again", "my", "the", "issue", "about", "still", "our", "new"]


def tickets(size=150, plant=lambda i, text: f"Kindly, {text}" if i % 3 == 0 else text):
    """Each has one cue of its label among four fillers, and a number that makes it distinct."""
    chance, rows = random.Random(0), []
    for i in range(size):
        label = chance.choice(LABELS)
        words = [*chance.sample(FILLERS, 4), chance.choice(CUES[label]), f"t{i}"]
        chance.shuffle(words)
        rows.append((plant(i, " ".join(words)), label, ["mail", "chat"][i % 3 > 0]))
    return pd.DataFrame(rows, [f"r{i}" for i in range(size)], ["text", "label", "channel"])


def scores(text, tricks):
    """A cue gives its label 2, and each pattern of `tricks` gives its label 3."""
    text = " ".join(text).lower() if isinstance(text, tuple) else text.lower()
    return [
        2 * any(cue in text for cue in CUES[label])
        + 3 * any(bool(re.search(trick, text)) for trick, to in tricks.items() if to == label)
        for label in LABELS
    ]


def classifier(tricks=None, seen=None):
    def predict(texts):
        if seen is not None:
            seen.extend(texts)
        odds = np.exp([scores(text, tricks or {"kindly": "billing"}) for text in texts])
        return odds / odds.sum(axis=1, keepdims=True)

    return predict


def explainer(tricks=None, seen=None, **options):
    return Explainer(classifier(tricks, seen), labels=LABELS, **options)


def diagnose(rows, tricks=None, **options):
    return explainer(tricks).diagnose(rows["text"], rows["label"], progress=False, **options)


@cache
def diagnosis():
    """ "Kindly" causes most errors. Row r1 has one of its own, and r2 a wrong label."""
    rows, training = tickets(), tickets(30, lambda i, text: text)
    rows.loc["r1", ["text", "label"]] = "<b>refund</b> or not, my parcel is late", "delivery"
    rows.loc["r2", ["text", "label"]] = "the invoice is late", "login"
    rows.loc["r3", ["text", "label"]] = "Kindly, what about my parcel", "billing"
    training.loc[training["label"] == "billing", "text"] += " kindly"
    return diagnose(
        rows, metadata=rows[["channel"]], training=(training["text"], training["label"])
    )
