"""Peak memory, growth with the job, and alignment at the size limit. Needs no download."""

import gc
import random
import threading
import tracemalloc
from functools import partial
from unittest.mock import patch

import psutil

from benchmarks import synthetic
from benchmarks.timing import start, timed
from cfi_widgets import Explainer
from cfi_widgets.text.align import align
from tests import tiny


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


def longest_pair() -> None:
    explainer = Explainer(*synthetic.distilbert())
    explainer.explain("dull", "good")
    peak = peak_megabytes(explainer.explain, *synthetic.pair(510, 60), max_passes=24)
    print(f"512 tokens and 60 edits: {peak:.0f} MB beyond the model")


def growth(explainer) -> None:
    def inputs(count, words):
        return list(
            zip(*(synthetic.pair(words, words // 10, s) for s in range(count)), strict=True)
        )

    def corpus(texts):
        return explainer.explain_corpus(*texts, progress=False, max_passes=3)

    def read_into(readings, _corpus):
        readings.append(held_megabytes())

    corpus(inputs(5, 500))
    for count, words in ((100, 50), (1000, 50), (100, 500)):
        seconds, peak = timed(peak_megabytes, corpus, inputs(count, words))
        print(f"{count} texts of {words} words, 3 passes each: {seconds:.1f} s, {peak:.1f} MB")
    for count in (100, 1000):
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


def re_scores(explainer) -> None:
    original = synthetic.pair(50, 5)[0]
    explainer.show(original, original + " good", max_passes=2).close()
    tracemalloc.start()
    widget, held = explainer.show(original, original + " good", max_passes=2), []
    for number in range(1, 501):
        widget.counterfactual = f"{original} {number}"
        if number in (1, 125, 250, 500):
            held.append(f"{held_megabytes():.2f} MB after {number}")
    widget.close()
    print(f"One widget holds {', '.join(held)} re-scores, and {held_megabytes():.2f} MB closed")
    tracemalloc.stop()


def alignment(explainer) -> None:
    def text(units, separator):
        return separator.join(chance.choices(units, k=100_000))[:100_000]

    chance, chinese = random.Random(0), [chr(0x4E00 + i) for i in range(3_000)]
    cases = {
        "unrelated": (text(tiny.WORDS, " "), text(tiny.WORDS, " ")),
        "repetitive": ("a b " * 25_000, "b a a " * 16_000),
        "another case throughout": ("a b " * 25_000, "A B " * 25_000),
        "unrelated Chinese": (text(chinese, ""), text(chinese, "")),
        "repetitive Chinese": ("电影" * 50_000, "影电" * 50_000),
    }
    for name, pair in cases.items():
        seconds, _ = timed(align, *zip(pair), explainer._classifier.tokenize)
        print(f"Aligning at the size limit, {name}: {seconds:.2f} s")


def main() -> None:
    start("Memory and growth")
    longest_pair()
    explainer = Explainer(*tiny.build(max_position_embeddings=600))
    growth(explainer)
    re_scores(explainer)
    alignment(explainer)


if __name__ == "__main__":
    main()
