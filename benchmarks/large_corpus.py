"""g-CFI and its widget on 100,000 made-up explanations. Needs no model."""

import json
from dataclasses import replace

import numpy as np

from benchmarks.timing import start, timed
from cfi_widgets import CorpusWidget
from cfi_widgets.text.diff import Change, Diff
from tests import tiny
from tests.widgets.browserless import request

COUNT, EDITS, VOCABULARY = 100_000, 6, 30_000


def made_up_corpus():
    """Word frequencies fall off slowly, so that most pairs occur once, as in real files."""
    texts = ["dull", "good"]
    seed = tiny.lexicon_explainer().explain_corpus(
        texts, texts[::-1], methods=["shapley", "tigtec"], progress=False
    )
    random = np.random.default_rng(0)
    words = (VOCABULARY * random.random((COUNT, 2, EDITS)) ** 3).astype(int).tolist()
    scores = random.normal(0.1, 0.2, (COUNT, 2, EDITS)).tolist()
    explanations = []
    for row, (old, new) in enumerate(words):
        changes = tuple(Change(0, 7 * i, 7 * i + 6, f"w{word:05}") for i, word in enumerate(new))
        diff = Diff((" ".join(f"w{word:05}" for word in old),), changes)
        named = dict(zip(seed.settings["methods"], scores[row], strict=True))
        explanations.append(replace(seed[row % 2], row=row, scores=named, steps=(), diff=diff))
    return replace(seed, rows=tuple(range(COUNT)), outcomes=tuple(explanations))


def main() -> None:
    start("100,000 explanations")
    corpus = made_up_corpus()
    seconds, frame = timed(corpus.global_cfi)
    print(
        f"First aggregation of {COUNT * EDITS:,} edits into {len(frame):,} pairs: {seconds:.2f} s"
    )
    print(f"By word: {timed(corpus.global_cfi, by='word')[0]:.2f} s")
    seconds, widget = timed(CorpusWidget, corpus)
    size = len(json.dumps(widget.get_state())) / 1e3
    print(f"Opening the widget: {seconds:.2f} s, with a first message of {size:.0f} kB")
    for changes in (
        *({"sort": column} for column in ("word_a", "mean", "count")),
        *({"search": text} for text in ("w", "123")),
        {"selected": 0},
        {"symmetric": False},
    ):
        seconds, error = timed(request, widget, "query", changes=changes)
        assert error is None, error
        print(f"{changes}: {1000 * seconds:.0f} ms")


if __name__ == "__main__":
    main()
