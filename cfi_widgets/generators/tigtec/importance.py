"""Which words of a text the search should try first."""

from collections.abc import Sequence

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.pass_cache import PassCache
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.text.segments import Place, Segments, with_segment


def by_attention(
    classifier: Classifier, text: Segments, places: list[Place], stage: str
) -> Job[Floats | None]:
    """None where the model gives no attention. A word that it never reads gets minus infinity."""
    if classifier.attention is None:
        return None
    (weights,) = yield from ask(classifier.attention.to_words, [(text, places)], stage)
    return weights


def by_presence(
    passes: PassCache, text: Segments, places: Sequence[Place], target: int, stage: str
) -> Job[Floats]:
    """How far each word holds the text from the target, up to a constant, in two passes a word.

    A Shapley value averages a word's effect over contexts of every size. This takes the two ends:
    the word among all the others, and the word alone.
    """
    texts = []
    for segment, start, end in places:
        whole = text[segment]
        without = f"{whole[:start].rstrip()} {whole[end:].lstrip()}".strip()
        texts += [with_segment(text, segment, part) for part in (without, whole[start:end])]
    rows = yield from passes.log_odds(texts, stage)
    log_odds: Floats = np.array([row[target] for row in rows])
    return (log_odds[::2] - log_odds[1::2]) / 2
