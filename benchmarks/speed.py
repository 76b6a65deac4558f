"""IG-CFI beside Captum, and the default search beside the published one, taking turns."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.data import MODEL, human_pairs, reviews
from benchmarks.peers import captum_ig
from benchmarks.timing import start, timed
from cfi_widgets import TIGTEC, Explainer
from cfi_widgets.classifiers import onednn
from cfi_widgets.classifiers.batching import choose_device
from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.runs import driver
from cfi_widgets.text.align import align

IG_PAIRS, ACCURATE_PAIRS, SEARCH_TEXTS, PUBLISHED_TEXTS = 12, 4, 10, 3
SEARCH_BUDGET = 2_000


def without_onednn():
    return patch.object(onednn, "helps", lambda: False)


@contextmanager
def one_candidate_a_pass(explainer):
    """Plain passes of a single text each, as the authors' code makes them."""
    with (
        without_onednn(),
        patch.object(driver, "_LARGEST_CHUNK", 1),
        patch.object(explainer._classifier, "_skips_tokens", False),
    ):
        yield


def mid_length(tokenizer, split):
    for pair in human_pairs(split):
        lengths = [len(ids) for ids in tokenizer(list(pair), verbose=False)["input_ids"]]
        if min(lengths) >= 50 and max(lengths) <= 110:
            yield pair


def ig_beside_default_captum(explainer, model, pairs):
    rows = []
    for pair in pairs:
        ours, result = timed(explainer.explain, *pair)
        captum, scores = timed(captum_ig, explainer, model, result)
        with without_onednn():
            plain, _ = timed(explainer.explain, *pair)
        total = result.p_counterfactual - result.p_original
        passes = result.details["ig"]["passes"]
        rows.append((ours, plain, captum, passes, abs(scores.sum() - total)))
    ours, plain, captum, passes, missed = np.array(rows).T
    print(
        f"IG-CFI, {len(rows)} pairs: {ours.mean():.2f} s beside {captum.mean():.2f} s for "
        f"Captum at 50 steps: {captum.sum() / ours.sum():.1f}x "
        f"(median pair {np.median(captum / ours):.1f}x; "
        f"without oneDNN {captum.sum() / plain.sum():.1f}x). Passes: mean {passes.mean():.1f}, "
        f"median {np.median(passes):.0f}. Captum's sum misses by a median {np.median(missed):.3f}.",
        flush=True,
    )


def same_length_versions(explainer, pairs):
    """Only where each edit keeps its token count do both integrate the same function.

    Hardly any real pair is like that, so the other edits are left out.
    """
    classifier = explainer._classifier
    for pair in pairs:
        diff, _ = align(*zip(pair), classifier.tokenize)
        uneven = {slot.gate for slot in lay_out(diff, classifier.tokens).slots if None in slot[:2]}
        even = set(range(len(diff.edit_changes))) - uneven
        if len(even) > 1:
            yield pair[0], diff.apply(even)[0]


def ig_beside_accurate_captum(explainer, model, pairs):
    times = []
    for pair in same_length_versions(explainer, pairs):
        ours, result = timed(explainer.explain, *pair)
        if not result.flipped:  # With nothing to integrate, any grid is accurate.
            continue
        truth = np.array(explainer.explain(*pair, ig_steps=600).scores["ig"])
        error = np.abs(result.scores["ig"] - truth).sum()
        for steps in (50, 75, 100, 150, 200, 300):
            if np.abs(explainer.explain(*pair, ig_steps=steps).scores["ig"] - truth).sum() <= error:
                break
        captum, scores = timed(captum_ig, explainer, model, result, steps)
        times.append((ours, captum))
        print(
            f"  error {error:.4f} in {result.details['ig']['passes']} passes and {ours:.2f} s; "
            f"Captum {np.abs(scores - truth).sum():.4f} in {steps} steps and {captum:.1f} s"
        )
        if len(times) == ACCURATE_PAIRS:
            break
    ours, captum = np.sum(times, axis=0)
    print(
        f"IG-CFI beside Captum at equal accuracy, {len(times)} pairs: {captum / ours:.1f}x",
        flush=True,
    )


def search_beside_published(default, exhaustive):
    def measure(name, explainer, text):
        seconds, result = timed(
            explainer.explain, text, methods=["tigtec"], max_passes=SEARCH_BUDGET
        )
        passes = result.details["search"]["passes"]
        rows.append((name, number, seconds, result.flipped, len(result.edits), passes))

    rows = []
    for number, text in enumerate(reviews("test", SEARCH_TEXTS)):
        measure("default", default, text)
        measure("exhaustive", exhaustive, text)
        if number < PUBLISHED_TEXTS:
            with one_candidate_a_pass(exhaustive):
                measure("one a pass", exhaustive, text)
    frame = pd.DataFrame(rows, columns=["search", "text", "seconds", "flipped", "edits", "passes"])
    print(frame.drop(columns="text").groupby("search").mean().round(2))
    seconds = frame.pivot(index="text", columns="search", values="seconds")
    for peer in ("exhaustive", "one a pass"):
        both = seconds[["default", peer]].dropna()
        ratio = both[peer].sum() / both["default"].sum()
        print(f"Search beside {peer}, {len(both)} texts: {ratio:.1f}x")


def main() -> None:
    start("Speed")
    model = AutoModelForSequenceClassification.from_pretrained(MODEL).to(choose_device(None))
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    default = Explainer(model, tokenizer)
    exhaustive = Explainer(model, tokenizer, generator=TIGTEC(exhaustive=True))
    for explainer in (default, exhaustive):
        captum_ig(explainer, model, explainer.explain("The plot was dull."))  # Loads and warms up.
    ig_beside_default_captum(default, model, list(mid_length(tokenizer, "dev"))[:IG_PAIRS])
    ig_beside_accurate_captum(default, model, mid_length(tokenizer, "dev"))
    search_beside_published(default, exhaustive)


if __name__ == "__main__":
    main()
