"""Searches in shared batches, beside one text at a time. Calls of all three models count.

Run alone, it uses the default models on real reviews, which takes a CPU about ten minutes.
"""

from typing import NamedTuple

import numpy as np

from benchmarks import data, random_models, synthetic
from benchmarks.counting import counting, in_shared_batches, one_text_at_a_time
from benchmarks.timing import start, timed
from cfi_widgets import TIGTEC, Corpus, Explainer
from tests import tiny


class Searches(NamedTuple):
    corpus: Corpus
    calls: int
    seconds: float


def made_up(count: int, size: dict[str, int], device: str) -> tuple[Explainer, list[str]]:
    """Random models, and texts of 20 to 60 words."""
    tokenizer = tiny.wordpiece(token_types=False)
    texts = [synthetic.pair(20 + seed % 41, 1, seed)[0] for seed in range(0, 7 * count, 7)]
    generator = TIGTEC(
        masked_model=(random_models.masked_model(tokenizer, size, device), tokenizer),
        encoder=random_models.encoder(tokenizer, size, device),
    )
    model = random_models.classifier(tokenizer, texts, size, device, smooth=False)
    return Explainer(model, tokenizer, generator=generator), texts


def both_ways(explainer: Explainer, texts: list[str]) -> tuple[Searches, Searches]:
    """One text at a time, then in shared batches."""
    classifier, helpers = explainer._classifier, explainer._engine.generator.models
    models = (
        classifier.network._model,
        helpers.masked_model(classifier.device).model,
        helpers.encoder(classifier.device)._source[0].auto_model,
    )

    def search(some: list[str]) -> Searches:
        with counting(*models) as sizes:
            seconds, corpus = timed(
                explainer.explain_corpus, some, methods=["tigtec"], progress=False
            )
        assert len(corpus) == len(some), corpus.failures
        return Searches(corpus, len(sizes), seconds)

    search(texts[:1])  # Warms up.
    with one_text_at_a_time():
        alone = search(texts)
    with in_shared_batches():
        return alone, search(texts)


def report(explainer: Explainer, texts: list[str]) -> None:
    alone, shared = both_ways(explainer, texts)
    pairs = list(zip(alone.corpus, shared.corpus, strict=True))
    same = [(a.scores["tigtec"], b.scores["tigtec"]) for a, b in pairs if a.diff == b.diff]
    gap = max((np.abs(np.subtract(a, b)).max(initial=0) for a, b in same), default=np.nan)
    print(
        f"{len(texts)} searches ({np.mean([len(e.edits) for e in shared.corpus]):.1f} edits, "
        f"{np.mean([e.flipped for e in shared.corpus]):.0%} flipped)\n"
        f"  one text at a time: {alone.calls:,} calls of the models, {alone.seconds:.1f} s\n"
        f"  shared batches: {shared.calls:,} calls, {shared.seconds:.1f} s\n"
        f"  1/{alone.calls / shared.calls:.0f} of the calls; {len(same)} counterfactuals are the "
        f"same, and their scores differ by at most {gap:.1g}"
    )


if __name__ == "__main__":
    start("Searches in shared batches")
    report(Explainer(), data.reviews("test", 128))
