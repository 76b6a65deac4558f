"""Group a corpus's edits by meaning, with a sentence encoder and hierarchical clustering.

An encoder puts good close to bad. So an edit is never one phrase to it: each side is embedded
alone, sides are compared only with sides of the same class, and the direction from one side to the
other counts as much as either. Edits whose directions are opposed are pushed apart, which is what
tells sad → happy from glad → gloomy.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.global_cfi import Grouping, sides_of
from cfi_widgets.results.themes import Pair, Theme, digest, narrowed
from cfi_widgets.text.segments import Segments

Vectors = NDArray[np.float32]

LIKENESS = 0.12
"""The least mean cosine between the edits of two groups that merge."""
MOST_CLUSTERED = 4_000
"""Clustering takes the square of this in memory. Lighter pairs join the nearest theme after it."""
# A pair whose mean score is this far against its texts' direction runs the other way.
_CLEARLY_AGAINST = 0.1
# Directions with a cosine under the first are opposed, and lose the second times the shortfall.
_OPPOSED, _PUSH = -0.05, 2
# What an encoder gives all of these says nothing of meaning, and differs much between encoders.
_UNRELATED = """
    and because of with slowly perhaps there seven during whose into often run borrow explain melt
    arrive wrote sleeping green narrow ancient sour electric legal river justice pencil senator
    weather kitchen theory market elbow violin planet tuesday engine poem harvest island
"""


@dataclass(frozen=True)
class _Swap:
    """All the edits between two phrases, in either direction."""

    pair: Pair
    labels: tuple[int, int]
    weight: float


def find_themes(
    corpus: Corpus, embed: Callable[[Sequence[Segments]], Sequence[Floats]]
) -> Job[tuple[Theme, ...]]:
    swaps = sorted(_swaps(corpus), key=lambda swap: (-swap.weight, swap.pair))
    if not swaps:
        return ()
    phrases = list(dict.fromkeys(phrase for swap in swaps for phrase in swap.pair if phrase))
    texts = [(phrase,) for phrase in (*phrases, *_UNRELATED.split())]
    embedded = np.array((yield from ask(embed, texts, "Embedding the edits")), dtype=np.float32)
    centred = _unit(embedded[: len(phrases)] - embedded[len(phrases) :].mean(0))
    vectors = {"": np.zeros_like(centred[0]), **dict(zip(phrases, centred, strict=True))}

    def features(some: Sequence[_Swap]) -> Vectors:
        a, b = (np.array([vectors[swap.pair[side]] for swap in some]) for side in (0, 1))
        return _unit(np.hstack([a, b, _unit(b - a)]))

    comparable: dict[object, list[_Swap]] = defaultdict(list)
    for swap in swaps:
        comparable[swap.labels, *map(bool, swap.pair)].append(swap)
    groups: dict[tuple[int, int], list[Pair]] = defaultdict(list)
    for kind, members in enumerate(comparable.values()):
        for swap, cluster in zip(members, _clusters(members, features), strict=True):
            groups[kind, cluster].append(swap.pair)
    # A digest of one theme alone could be undone by guessing its words.
    whole = digest(list(groups.values()))
    themes = (Theme("", "", tuple(g), f"{whole}-{i}") for i, g in enumerate(groups.values()))
    return narrowed(themes, {swap.pair: swap.weight for swap in swaps})


def _swaps(corpus: Corpus) -> Iterable[_Swap]:
    """Each is turned to have the first class's phrase first."""
    table, method = corpus.edit_table, corpus.choose_method(None)
    grouping = Grouping(method, flipped_only=not corpus.is_audit)
    sides = sides_of(table, grouping, corpus.settings.get("target"))
    scores = table.scores(method)
    uses: dict[Pair, list[float]] = defaultdict(list)
    labels: dict[Pair, tuple[int, int]] = {}
    columns = (sides.a, sides.b, sides.turned)
    edits = zip(
        table.wording().pairs(),
        *(column[table.owner].tolist() for column in columns),
        scores.tolist(),
        table.changes_words.tolist(),
        strict=True,
    )
    for pair, label_a, label_b, turned, score, changes_words in edits:
        if changes_words:
            pair = pair[::-1] if turned else pair
            uses[pair].append(score)
            labels.setdefault(pair, (label_a, label_b))
    usual_total = np.abs(np.bincount(table.owner, scores)).mean() if uses else 0.0
    for pair, along in uses.items():
        against = uses.get(pair[::-1], [])
        if (len(against), sum(against), pair) > (len(along), sum(along), pair[::-1]):
            continue
        # Turning by the bare sign would sort noise into themes that seem to have an effect.
        mean = (sum(along) - sum(against)) / (len(along) + len(against))
        is_backward = mean < -_CLEARLY_AGAINST * usual_total
        weight = sum(map(abs, along + against))
        yield _Swap(pair[::-1] if is_backward else pair, labels[pair], weight)


def _clusters(swaps: Sequence[_Swap], features: Callable[[Sequence[_Swap]], Vectors]) -> list[int]:
    from sklearn.cluster import AgglomerativeClustering

    if len(swaps) == 1:
        return [0]
    heaviest = features(swaps[:MOST_CLUSTERED])
    clustering = AgglomerativeClustering(
        n_clusters=None, metric="precomputed", linkage="average", distance_threshold=1 - LIKENESS
    )
    found: Ints = clustering.fit_predict((1 - _likeness(heaviest, heaviest)).clip(0))
    # The product with a mean is the mean cosine, which is what the clustering went by.
    means = np.array([heaviest[found == i].mean(0) for i in range(found.max() + 1)])
    clusters: list[int] = found.tolist()
    for start in range(MOST_CLUSTERED, len(swaps), MOST_CLUSTERED):
        likeness = _likeness(features(swaps[start : start + MOST_CLUSTERED]), means)
        alone = start + np.arange(len(likeness))
        clusters += np.where(likeness.max(1) >= LIKENESS, likeness.argmax(1), alone).tolist()
    return clusters


def _likeness(some: Vectors, others: Vectors) -> Vectors:
    third = some.shape[1] // 3
    directions = 3 * some[:, -third:] @ others[:, -third:].T
    likeness: Vectors = some @ others.T + _PUSH * np.minimum(directions - _OPPOSED, 0)
    return likeness


def _unit(vectors: Vectors) -> Vectors:
    units: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return units
