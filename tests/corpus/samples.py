"""Model-written pairs, whose g-CFI is a matter of adding whole and half numbers."""

import pandas as pd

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


def sums(frame):
    keys = [name for name in frame if name.startswith(("label", "word"))]
    lines = zip(frame[keys].to_numpy().tolist(), frame["sum"], frame["count"], strict=True)
    return {tuple(key): (round(total, 6), count) for key, total, count in lines}
