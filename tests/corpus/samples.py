"""Model-written pairs, whose g-CFI is a matter of adding whole and half numbers."""

import zlib

import numpy as np
import pandas as pd

from cfi_widgets import Explainer
from tests import tiny

ROWS = pd.DataFrame(
    [
        ("a bad film", "a good film", "web"),
        ("The cast is GOOD", "The cast is Bad", "web"),
        ("bad plot , slow cast", "good story , fine cast", "print"),
        ("not natural", "natural", "print"),
        ("an awful end", "an slow end", "web"),
        (None, "good", "web"),
        ("dull films .", "very clever films.", "print"),
    ],
    columns=["original", "counterfactual", "source"],
    index=list("abcdefg"),
)


def corpus(explainer=None, **options):
    """On the logit the lexicon is additive, so each score is a difference of valences."""
    options = {"metadata": ROWS[["source"]], "output": "logit", "progress": False, **options}
    explainer = explainer or tiny.lexicon_explainer()
    return explainer.explain_corpus(ROWS["original"], ROWS["counterfactual"], **options)


def flips(*pairs, **options):
    """Each pair flips from 0.1 to 0.9, whatever its words."""
    originals, edited = zip(*pairs, strict=True)
    explainer = Explainer(
        lambda texts: [0.1 if t in originals else 0.9 for t in texts], labels=["n", "p"]
    )
    return explainer.explain_corpus(originals, edited, progress=False, **options)


def judged(**options):
    """The judge dislikes "natural", so it keeps its label for row d."""

    def judge(texts):
        return tiny.lexicon([text.replace("natural", "wooden") for text in texts])

    labels = ["negative", "positive"]
    generator, other = tiny.generator(), Explainer(judge, labels=labels)
    return corpus(
        Explainer(tiny.lexicon, labels=labels, generator=generator, judge=other), **options
    )


def swaps():
    """An audit: two texts lose the target, none gains it, and the largest effect is down."""

    def biased(texts):
        shifts = {"martian": -0.16, "venusian": 0.0004, "lunar": 0.02}
        return [0.6 + sum(shifts.get(word, 0) for word in text.split()) for text in texts]

    edited = ["a martian spoke", "the martian left", "a venusian sang", "a lunar slept"]
    originals = [" human ".join(text.split()[::2]) for text in edited]
    explainer = Explainer(biased, labels=["negative", "positive"])
    return explainer.explain_corpus(originals, edited, target="positive", progress=False)


def with_a_stand_in():
    """In the first pair the cut moves words out, which IG-CFI cannot follow."""
    rest = "the plot was fine and the ending awful bad slow hated it"
    edited = [f"a very very very good story {rest}", "a good plot , a clever cast"]
    return Explainer(*tiny.build(), max_length=12).explain_corpus(
        [f"dull film {rest}", "a bad plot , a slow cast"], edited, progress=False
    )


FIELDS = {
    "animals": ["cat", "dog", "horse", "tiger", "rabbit", "wolf", "sheep", "goat"],
    "tools": ["hammer", "wrench", "saw", "drill", "chisel", "pliers", "shovel", "axe"],
    "dislike": ["awful", "dull", "bad", "wooden", "hated", "slow"],
    "praise": ["great", "clever", "good", "natural", "loved", "warm"],
}


def by_field(texts):
    """Like a real encoder, it gives all words much in common, and opposites still more."""

    def direction(name):
        return np.random.default_rng(zlib.crc32(name.encode())).normal(size=512)

    def vector(word):
        field = next((name for name, words in FIELDS.items() if word in words), word)
        topic = "opinion" if field in ("dislike", "praise") else field
        return (
            3 * direction("")
            + 2 * direction(f"{topic}.")
            + direction(f"{field}!")
            + direction(word)
        )

    return np.array([vector(text) for text in texts])


def themed(corpus):
    return tiny.lexicon_explainer(encoder=by_field).themes(corpus)


def sums(frame):
    keys = [name for name in frame if name.startswith(("label", "word"))]
    lines = zip(frame[keys].to_numpy().tolist(), frame["sum"], frame["count"], strict=True)
    return {tuple(key): (round(total, 6), count) for key, total, count in lines}
