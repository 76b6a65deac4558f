"""Each kind of work on a GPU, beside its peers in the same precision.

This is the report of `make gpu`, and needs no network and no data. The models are random, of
DistilBERT's size. With no GPU they are narrow, and only the counts mean anything.
"""

import copy
import platform
from contextlib import nullcontext
from functools import cache
from importlib.metadata import version
from statistics import median

import numpy as np
import torch
import transformers

from benchmarks import made_up, peers
from benchmarks.counting import Call, counting, in_wide_calls, models_of, one_text_at_a_time
from benchmarks.timing import run_parts, timed
from cfi_widgets import Explainer
from cfi_widgets.models.batching import tokens_in_a_batch
from tests import tiny

ON_GPU = torch.cuda.is_available()
DEVICE, SIZE = ("cuda", made_up.FULL_SIZE) if ON_GPU else ("cpu", made_up.NARROW)
DTYPES = ("float32", "float16") if ON_GPU else ("float32",)
PACKAGES = ("torch", "transformers", "tokenizers", "captum", "numpy")
TOKENIZER = tiny.wordpiece(token_types=False)
# The peers are slow, and their time is proportional to the rows, so they get a share of them.
PEERS_SHARE = 8
PLAIN_BATCH = 512


@cache
def model_in(dtype: str, device: str = DEVICE):
    if (dtype, device) != ("float32", DEVICE):
        return copy.deepcopy(model_in("float32", DEVICE)).to(device, getattr(torch, dtype))
    return made_up.classifier(TOKENIZER, [text for text, _ in made_up.pairs(32)], SIZE, device)


def explainers(dtypes=DTYPES):
    for dtype in dtypes:
        yield dtype, model_in(dtype), Explainer(model_in(dtype), TOKENIZER)


def sized(full: int, is_tiny: bool) -> int:
    return max(2, full // (256 if is_tiny else 1 if ON_GPU else 16))


def explained(explainer, pairs):
    found = explainer.explain_corpus(*zip(*pairs, strict=True), methods=["ig"], progress=False)
    assert len(found) == len(pairs), found.failures
    return list(found)


def counts(calls: list[Call], rows: int) -> str:
    return f"{sum(call.rows for call in calls) / rows:.1f} passes and {len(calls) / rows:.2f} calls"


def in_full_batches(calls: list[Call], length: int, tokens: int) -> list[Call]:
    """As many passes, each of the texts' mean length, so that there is no padding."""
    size, batches = tokens // length, []
    for kind in (False, True):
        rows = sum(call.rows for call in calls if call.with_gradients == kind)
        sizes = (min(size, rows - done) for done in range(0, rows, size))
        batches += [Call(calls[0].model, n, length, kind) for n in sizes]
    return batches


def machine(_is_tiny):
    """What the figures were measured with."""
    print(f"{platform.platform()}, Python {platform.python_version()}")
    print(", ".join(f"{name} {version(name)}" for name in PACKAGES))
    if ON_GPU:
        free, total = (size / 10**9 for size in torch.cuda.mem_get_info())
        print(f"CUDA {torch.version.cuda or torch.version.hip}, {free:.0f} of {total:.0f} GB free")


def corpus(is_tiny):
    """IG-CFI over a corpus, beside Captum in batches and in a loop, and the bare model."""
    pairs = made_up.pairs(sized(2_048, is_tiny))
    for dtype, model, explainer in explainers():
        explained(explainer, [pair[::-1] for pair in pairs[: len(pairs) // 4 + 1]])  # Warms up.
        with counting(model) as ours:
            seconds, results = timed(explained, explainer, pairs)
        row = seconds / len(pairs)
        # Made-up lengths repeat every 60 rows, so a run of rows has them all.
        some = [peers.aligned(explainer, r) for r in results[: len(pairs) // PEERS_SHARE + 1]]
        tokens = tokens_in_a_batch(model.device, 4)
        print(
            f"{dtype}, {len(pairs):,} pairs of 50 to 110 words: {1000 * row:.2f} ms a row, "
            f"{counts(ours, len(pairs))}"
        )
        for name, peer in {
            "batched Captum": lambda some, m=model, t=tokens: peers.batched_captum(m, some, t),
            "a loop of Captum calls": lambda some, m=model: [peers.captum(m, p) for p in some],
        }.items():
            peer(some[:32])
            with counting(model) as theirs:
                their_row = timed(peer, some)[0] / len(some)
            print(
                f"  {name}: {1000 * their_row:.2f} ms, {counts(theirs, len(some))}. "
                f"We are {their_row / row:.1f}x as fast"
            )
        batches = in_full_batches(ours, round(np.mean([len(p.old) for p in some])), tokens)
        peers.bare_seconds(batches[-2:])
        bare = peers.bare_seconds(batches) / len(pairs)
        print(f"  the bare model: {1000 * bare:.2f} ms. We take {row / bare:.2f}x its time")


def pair(is_tiny):
    """One pair of 200 words, beside one Captum call."""
    pairs = [made_up.pair(200, 12, seed) for seed in range(sized(24, is_tiny))]
    for dtype, model, explainer in explainers():
        times = []
        explainer.explain(*pairs[0][::-1])  # Warms up.
        for texts in pairs:
            with counting(model) as calls:
                seconds, result = timed(explainer.explain, *texts)
            captum = timed(peers.captum, model, peers.aligned(explainer, result))[0]
            times.append((seconds, captum, result.details["ig"]["passes"], len(calls)))
        ours, captum, passes, calls = map(median, zip(*times, strict=True))
        print(
            f"{dtype}, medians of {len(pairs)}: {1000 * ours:.1f} ms for {passes:.0f} passes in "
            f"{calls:.0f} calls, and Captum {1000 * captum:.1f} ms. "
            f"We are {captum / ours:.1f}x as fast"
        )


def beside_plain_passes(title: str, work) -> None:
    """The peer reads the very texts that `work` made the model read."""
    for dtype, model, explainer in explainers():
        classifier, texts = explainer._classifier, []
        read = classifier.log_odds
        classifier.log_odds = lambda some, r=read, t=texts: t.extend(s[0] for s in some) or r(some)
        work(explainer)
        ours = timed(work, Explainer(model, TOKENIZER))[0]
        peers.plain_passes(model, TOKENIZER, texts[:PLAIN_BATCH], PLAIN_BATCH)
        plain = timed(peers.plain_passes, model, TOKENIZER, texts, PLAIN_BATCH)[0]
        print(
            f"{dtype}, {title}: {ours:.2f} s for {len(texts):,} passes, and plain batches of "
            f"{PLAIN_BATCH} {plain:.2f} s. We take {ours / plain:.2f}x their time"
        )


def audit(is_tiny):
    """An audit by 20 terms, beside plain batched passes."""
    terms = [word for word in tiny.WORDS if word.isalpha()][-20:]
    count = sized(2_048, is_tiny)
    texts = [f"{made_up.pair(20 + seed % 41, 1, seed)[0]} {{term}}" for seed in range(count)]
    beside_plain_passes(
        f"{count:,} texts of 20 to 60 words",
        lambda explainer: explainer.audit(texts, {"term": terms}, target=1, progress=False).effects,
    )


def diagnosis(is_tiny):
    """A diagnosis, beside plain batched passes."""
    clean = [made_up.pair(20 + seed % 41, 1, seed)[0] for seed in range(sized(4_096, is_tiny))]
    # The right label is the one that the model gives without the planted phrase.
    truth = np.argmax(peers.plain_passes(model_in("float32"), TOKENIZER, clean, PLAIN_BATCH), 1)
    texts = [text + " i loved it great cast" * (number % 2) for number, text in enumerate(clean)]
    beside_plain_passes(
        f"{len(texts):,} texts of 20 to 60 words",
        lambda explainer: explainer.diagnose(texts, truth, progress=False).causes,
    )


def scores(is_tiny):
    """How far the scores are from those in float32 on the CPU."""
    pairs = made_up.pairs(sized(32, is_tiny))
    on_cpu = Explainer(model_in("float32", "cpu"), TOKENIZER)
    expected = [on_cpu.explain(*pair, methods=["ig", "shapley"]) for pair in pairs]
    for dtype, _, explainer in explainers((*DTYPES, "bfloat16")):
        options = {"target": [e.target for e in expected], "methods": ["ig", "shapley"]}
        rows = explainer.explain_corpus(*zip(*pairs, strict=True), progress=False, **options)
        alone = [
            explainer.explain(*p, target=e.target) for p, e in zip(pairs, expected, strict=True)
        ]
        worst = [
            max(
                np.abs(np.subtract(a.scores[method], b.scores[method])).max()
                for a, b in zip(found, expected, strict=True)
            )
            for found, method in ((rows, "ig"), (alone, "ig"), (rows, "shapley"))
        ]
        print(
            f"{dtype}, the worst of {len(pairs)} pairs: IG-CFI {worst[0]:.2g} in a corpus and "
            f"{worst[1]:.2g} alone, Shapley {worst[2]:.2g}"
        )


def searches(is_tiny):
    """TIGTEC in shared batches, beside one text at a time."""
    explainer, texts = made_up.searches(sized(512, is_tiny), SIZE, DEVICE)

    def search(some):
        with counting(*models_of(explainer)) as calls:
            seconds, found = timed(
                explainer.explain_corpus, some, methods=["tigtec"], progress=False
            )
        assert len(found) == len(some), found.failures
        return seconds / len(some), counts(calls, len(some)), found

    search(texts[:2])  # Warms up.
    shared, shared_counts, found = search(texts)
    with one_text_at_a_time():
        alone, alone_counts, singly = search(texts[: len(texts) // PEERS_SHARE + 1])
    same = sum(a.diff == b.diff for a, b in zip(singly, found, strict=False))
    print(
        f"float32, {len(texts)} texts of 20 to 60 words: {1000 * shared:.1f} ms a row, "
        f"{shared_counts}\n  one text at a time: {1000 * alone:.1f} ms, {alone_counts}. We are "
        f"{alone / shared:.1f}x as fast, and {same} of {len(singly)} counterfactuals are the same"
    )


PARTS = [machine, corpus, pair, audit, diagnosis, scores, searches]

if __name__ == "__main__":
    transformers.logging.disable_progress_bar()
    with nullcontext() if ON_GPU else in_wide_calls():
        run_parts(__doc__, PARTS)
    if not ON_GPU:
        print("\nNot measured on a GPU: none was found. The counts hold, and the times do not.")
