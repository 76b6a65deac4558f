"""Memory and time as the job grows: long texts, many rows, many re-scores. Needs no download."""

import gc
import json
import random
import threading
import tracemalloc
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import psutil

from benchmarks import made_up
from benchmarks.timing import run_parts, timed
from cfi_widgets import CorpusWidget, Explainer
from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Change, Diff
from tests import tiny
from tests.widgets.browserless import request

EDITS, VOCABULARY = 6, 30_000


def peak_megabytes(function, *arguments, **options) -> float:
    """How far a call lifts the process's resident memory."""
    process, done = psutil.Process(), threading.Event()
    readings = [process.memory_info().rss]

    def watch():
        while not done.wait(0.002):
            readings.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    function(*arguments, **options)
    done.set()
    watcher.join()
    return (max(readings) - readings[0]) / 1e6


def held_megabytes() -> float:
    gc.collect()
    return tracemalloc.get_traced_memory()[0] / 1e6


def tiny_explainer() -> Explainer:
    return Explainer(*tiny.build(max_position_embeddings=600))


def longest(is_tiny):
    """The peak for the longest pair that a model of DistilBERT's size reads."""
    tokenizer, pair = tiny.wordpiece(token_types=False), made_up.pair(510, 60)
    size = made_up.NARROW if is_tiny else made_up.FULL_SIZE
    explainer = Explainer(made_up.classifier(tokenizer, ["dull", "a good plot"], size), tokenizer)
    explainer.explain("dull", "good")
    peak = peak_megabytes(explainer.explain, *pair, max_passes=4 if is_tiny else 24)
    print(f"512 tokens and 60 edits: {peak:.0f} MB beyond the model")


def growth(is_tiny):
    """A corpus of more rows, or of longer ones."""
    explainer, few = tiny_explainer(), 1 if is_tiny else 100

    def inputs(count, words):
        return list(zip(*(made_up.pair(words, words // 10, s) for s in range(count)), strict=True))

    def corpus(texts):
        return explainer.explain_corpus(*texts, progress=False, max_passes=3)

    def read_into(readings, _corpus):
        readings.append(held_megabytes())

    corpus(inputs(5, 500))
    for count, words in ((few, 50), (10 * few, 50), (few, 500)):
        seconds, peak = timed(peak_megabytes, corpus, inputs(count, words))
        print(f"{count} texts of {words} words, 3 passes each: {seconds:.1f} s, {peak:.1f} MB")
    for count in (few, 10 * few):
        texts, at_the_end = inputs(count, 50), []
        tracemalloc.start()
        with patch("cfi_widgets.runs.corpus.Explaining.report", partial(read_into, at_the_end)):
            results = corpus(texts)
        size = held_megabytes()
        del results
        size -= held_megabytes()
        tracemalloc.stop()
        print(
            f"Python's objects at the last of {count} rows: {size:.2f} MB of results, and "
            f"{at_the_end[0] - size:.2f} MB beside them"
        )


def re_scores(is_tiny):
    """One widget that is edited again and again."""
    explainer, count = tiny_explainer(), 4 if is_tiny else 500
    original = made_up.pair(50, 5)[0]
    explainer.show(original, original + " good", max_passes=2).close()
    tracemalloc.start()
    widget, held = explainer.show(original, original + " good", max_passes=2), []
    for number in range(1, count + 1):
        widget.counterfactual = f"{original} {number}"
        if number in (count // 4, count):
            held.append(f"{held_megabytes():.2f} MB after {number}")
    widget.close()
    print(f"One widget holds {', '.join(held)} re-scores, and {held_megabytes():.2f} MB closed")
    tracemalloc.stop()


def alignment(is_tiny):
    """Aligning the hardest texts at the size limit."""
    explainer, size = tiny_explainer(), 1_000 if is_tiny else 100_000

    def text(units, separator):
        return separator.join(chance.choices(units, k=size))[:size]

    chance, chinese = random.Random(0), [chr(0x4E00 + i) for i in range(3_000)]
    cases = {
        "unrelated": (text(tiny.WORDS, " "), text(tiny.WORDS, " ")),
        "repetitive": ("a b " * 25_000, "b a a " * 16_000),
        "another case throughout": ("a b " * 25_000, "A B " * 25_000),
        "unrelated Chinese": (text(chinese, ""), text(chinese, "")),
        "repetitive Chinese": ("电影" * 50_000, "影电" * 50_000),
    }
    for name, pair in cases.items():
        seconds, _ = timed(
            align, *((side[:size],) for side in pair), explainer._classifier.tokenize
        )
        print(f"{size:,} characters, {name}: {seconds:.2f} s")


def made_up_corpus(count: int):
    """Word frequencies fall off slowly, so that most pairs occur once, as in real files."""
    texts = ["dull", "good"]
    seed = tiny.lexicon_explainer().explain_corpus(
        texts, texts[::-1], methods=["shapley", "tigtec"], progress=False
    )
    random = np.random.default_rng(0)
    words = (VOCABULARY * random.random((count, 2, EDITS)) ** 3).astype(int).tolist()
    scores = random.normal(0.1, 0.2, (count, 2, EDITS)).tolist()
    explanations = []
    for row, (old, new) in enumerate(words):
        changes = tuple(Change(0, 7 * i, 7 * i + 6, f"w{word:05}") for i, word in enumerate(new))
        diff = Diff((" ".join(f"w{word:05}" for word in old),), changes)
        named = dict(zip(seed.settings["methods"], scores[row], strict=True))
        explanations.append(replace(seed[row % 2], row=row, scores=named, steps=(), diff=diff))
    return replace(seed, rows=tuple(range(count)), outcomes=tuple(explanations))


def large_corpus(is_tiny):
    """g-CFI and its widget on 100,000 made-up explanations."""
    count = 200 if is_tiny else 100_000
    corpus = made_up_corpus(count)
    seconds, frame = timed(corpus.global_cfi)
    print(
        f"First aggregation of {count * EDITS:,} edits into {len(frame):,} pairs: {seconds:.2f} s"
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
    run_parts(__doc__, [longest, growth, re_scores, alignment, large_corpus])
