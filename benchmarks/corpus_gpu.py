"""The report of `make gpu`: IG-CFI and the search over a corpus, each beside its peer.

It needs no network and no data. With no GPU it runs narrow models on the CPU.
"""

import platform
from importlib.metadata import version

import torch
import transformers

from benchmarks import random_models, row_overhead, shared_searches
from benchmarks.counting import counting, in_shared_batches
from benchmarks.peers import captum_ig
from benchmarks.timing import start, timed
from cfi_widgets import Explainer
from cfi_widgets.models.precision import product_precision
from tests import tiny

_PACKAGES = ("torch", "transformers", "tokenizers", "sentence-transformers", "captum", "numpy")


def describe_machine(on_gpu: bool) -> None:
    print(f"{platform.platform()}, Python {platform.python_version()}")
    print(", ".join(f"{name} {version(name)}" for name in _PACKAGES))
    if not on_gpu:
        print("No GPU was found. These are narrow models on the CPU, given the batches of a GPU")
        print("with 16 GB free. The counts hold; the seconds say nothing about a GPU.")
        return
    free, total = (size / 10**9 for size in torch.cuda.mem_get_info())
    products = product_precision(torch.device("cuda"))
    print(
        f"CUDA {torch.version.cuda or torch.version.hip}, {free:.1f} of {total:.1f} GB free, "
        f"products rounded at {products:.0e}. The models are random, of DistilBERT's size."
    )


def report_ig(count: int, size: dict[str, int], device: str) -> None:
    tokenizer = tiny.wordpiece(token_types=False)
    originals, edited = zip(*row_overhead.made_up_pairs(count), strict=True)
    model = random_models.classifier(tokenizer, list(originals), size, device)
    explainer = Explainer(model, tokenizer)
    with in_shared_batches():
        warm = explainer.explain_corpus(originals[:4], edited[:4], progress=False)
        with counting(model) as ours:
            seconds, corpus = timed(explainer.explain_corpus, originals, edited, progress=False)
    assert len(corpus) == count, corpus.failures
    captum_ig(explainer, model, warm[0])
    with counting(model) as peers:
        peer_seconds, _ = timed(lambda: [captum_ig(explainer, model, e) for e in corpus])
    print(
        f"IG-CFI on {count} pairs of 50 to 110 words\n"
        f"  a loop of Captum calls: {sum(peers):,} sequences in {len(peers):,} calls, "
        f"{peer_seconds:.1f} s\n"
        f"  shared batches: {sum(ours):,} sequences in {len(ours):,} calls, {seconds:.1f} s"
    )
    if device != "cpu":
        print(f"  {peer_seconds / seconds:.1f}x as fast, {count / seconds:.0f} rows a second")


def main(rows: int = 128) -> None:
    start("A corpus in shared batches")
    transformers.logging.disable_progress_bar()
    on_gpu = torch.cuda.is_available()
    size, device = (random_models.FULL_SIZE, "cuda") if on_gpu else (random_models.NARROW, "cpu")
    describe_machine(on_gpu)
    report_ig(4 * rows if on_gpu else rows, size, device)
    shared_searches.report(*shared_searches.made_up(rows, size, device))
    row_overhead.report(rows)
    if on_gpu:
        print(f"At most {torch.cuda.max_memory_allocated() / 10**9:.1f} GB of the GPU were in use.")
    else:
        print("Not measured on a GPU.")


if __name__ == "__main__":
    main()
