"""Model-written pairs under two additive classifiers, which disagree about two words."""

import numpy as np

from cfi_widgets import Explainer, compare
from tests import tiny

PAIRS = {
    "an awful end": "a great end",
    "a bad film": "a good film",
    "dull and slow plot": "clever and fine plot",
    "a warm cast": "a slow cast",
}
WEIGHTS = {"old": tiny.VALENCE, "new": tiny.VALENCE | {"bad": 0.5, "clever": -2.5}}


def explainer(name):
    def model(texts):
        sums = np.array([sum(WEIGHTS[name].get(word, 0) for word in t.split()) for t in texts])
        return 1 / (1 + np.exp(np.column_stack([sums, -sums]).astype(float)))

    return Explainer(model, labels=["negative", "positive"])


def corpus(name, tail="", **options):
    originals, edited = ([text + tail for text in side] for side in (PAIRS, PAIRS.values()))
    options = {"output": "logit", "progress": False, **options}
    return explainer(name).explain_corpus(originals, edited, **options)


def generators():
    """Four, with long names and a failed row."""
    edited = ["a good end", "a great film", "clever and slow plot", "a dull cast"]
    rewrites = [list(PAIRS.values()), edited, [None, *edited[1:]], list(PAIRS)]
    corpora = {
        f"generator_{number}": explainer("old").explain_corpus(list(PAIRS), texts, progress=False)
        for number, texts in enumerate(rewrites)
    }
    return compare(corpora)


def comparison(**options):
    return compare({name: corpus(name) for name in WEIGHTS}, **options)
