"""Our time for a row of a corpus, outside the model's passes, in shared batches.

A pass is the model's `forward`, with the gates inside it, and the `torch.autograd.grad` after it.
All else in `explain_corpus` is ours: its start, aligning, tokenizing, building batches, choosing
IG-CFI's steps, the results, the progress bar and the checkpoint. The time is the processor's,
summed over threads. The model has DistilBERT's modules, and is narrow to keep its passes short.
"""

import gc
import io
import os
import tempfile
import time
from contextlib import redirect_stderr
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from transformers import AutoTokenizer

from benchmarks import data, random_models, synthetic
from benchmarks.counting import in_shared_batches
from benchmarks.timing import start
from cfi_widgets import Explainer
from tests import tiny


class Stopwatch:
    def __init__(self) -> None:
        self.seconds = 0.0

    def start(self, *_) -> None:
        self.seconds -= time.process_time()

    def stop(self, *_) -> None:
        self.seconds += time.process_time()

    def around(self, function):
        def watched(*arguments, **options):
            self.start()
            try:
                return function(*arguments, **options)
            finally:
                self.stop()

        return watched


def measure(name: str, pairs: list[tuple[str, str]], tokenizer) -> str:
    originals, edited = zip(*pairs, strict=True)
    model = random_models.classifier(tokenizer, list(originals), random_models.NARROW)
    passes, whole = Stopwatch(), Stopwatch()
    model.register_forward_pre_hook(passes.start)
    model.register_forward_hook(passes.stop)
    explainer = Explainer(model, tokenizer)
    explainer.explain_corpus(["a dull plot", "slow"], ["a fine plot", "warm"], progress=False)
    # Loading the libraries leaves a full collection due, which takes as long as 60 rows.
    gc.collect()
    passes.seconds, threads = 0.0, torch.get_num_threads()
    torch.set_num_threads(1)  # Idle threads spin after a pass, which would count as our time.
    with (
        in_shared_batches(),
        patch.object(torch.autograd, "grad", passes.around(torch.autograd.grad)),
        tempfile.TemporaryDirectory() as folder,
        redirect_stderr(io.StringIO()),
    ):
        run = whole.around(explainer.explain_corpus)
        corpus = run(originals, edited, checkpoint=Path(folder, "run.jsonl"))
    torch.set_num_threads(threads)
    assert len(corpus) == len(pairs), corpus.failures
    words, edits, steps = np.mean(
        [(len(e.original.split()), len(e.edits), e.details["ig"]["passes"]) for e in corpus], axis=0
    )
    return (
        f"{len(pairs)} {name} pairs ({words:.0f} words, {edits:.0f} edits, {steps:.0f} passes): "
        f"{1000 * (whole.seconds - passes.seconds) / len(pairs):.1f} ms a row"
    )


def made_up_pairs(count: int) -> list[tuple[str, str]]:
    return [synthetic.pair(50 + seed % 60, 6, seed) for seed in range(0, 7 * count, 7)]


def report(rows: int = 128) -> None:
    print("Our time outside the model's passes, in shared batches")
    print(f"  {measure('made-up', made_up_pairs(rows), tiny.wordpiece(token_types=False))}")
    if os.environ.get("CFI_DATA"):
        tokenizer = AutoTokenizer.from_pretrained(data.MODEL)
        print(f"  {measure('real', data.human_pairs('dev')[:rows], tokenizer)}")


if __name__ == "__main__":
    start("A row of a corpus")
    report()
