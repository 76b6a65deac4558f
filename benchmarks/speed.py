"""IG-CFI beside Captum, and the default search beside the published one, taking turns."""

from contextlib import contextmanager
from itertools import islice
from unittest.mock import patch

import numpy as np
import pandas as pd
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.data import MODEL, human_pairs, reviews
from benchmarks.limit import recording, replayed
from benchmarks.peers import captum_ig, plain_kernels
from benchmarks.timing import start, timed
from cfi_widgets import TIGTEC, Explainer
from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.jobs import driver
from cfi_widgets.methods import ig
from cfi_widgets.models import onednn
from cfi_widgets.models.batching import choose_device
from cfi_widgets.text.align import align

IG_PAIRS, ACCURATE_PAIRS, SEARCH_TEXTS, PUBLISHED_TEXTS = 12, 4, 6, 2
GRIDS, TRUTH_PASSES = (25, 50, 75, 100, 150, 200, 300), 64
SEARCH_BUDGET = 2_000


@contextmanager
def one_candidate_a_pass(explainer):
    """Plain passes of a single text each, as the authors' code makes them."""
    with (
        plain_kernels(),
        patch.object(driver, "_LARGEST_CHUNK", 1),
        patch.object(explainer._classifier.network, "_skips_tokens", False),
    ):
        yield


def mid_length(tokenizer, split):
    for pair in human_pairs(split):
        lengths = [len(ids) for ids in tokenizer(list(pair), verbose=False)["input_ids"]]
        if min(lengths) >= 50 and max(lengths) <= 110:
            yield pair


def ig_beside_default_captum(explainer, model, pairs):
    rows, has_onednn = [], onednn.helps()
    for pair in pairs:
        with recording([model]) as calls:
            ours, result = timed(explainer.explain, *pair)
        captum, scores = timed(captum_ig, explainer, model, result)
        with plain_kernels():
            plain = timed(explainer.explain, *pair)[0] if has_onednn else ours
        total = result.p_counterfactual - result.p_original
        passes = result.details["ig"]["passes"]
        rows.append((ours, plain, replayed(calls), captum, passes, abs(scores.sum() - total)))
    ours, plain, limit, captum, passes, missed = np.array(rows).T
    print(
        f"IG-CFI, {len(rows)} pairs: {ours.mean():.2f} s beside {captum.mean():.2f} s for "
        f"Captum at 50 steps: {captum.sum() / ours.sum():.1f}x (median pair "
        f"{np.median(captum / ours):.1f}x, worst {min(captum / ours):.1f}x). The passes alone: "
        f"{limit.mean():.2f} s. Passes: mean {passes.mean():.1f}, median {np.median(passes):.0f}. "
        f"Captum's sum misses by a median {np.median(missed):.3f}. "
        f"Without oneDNN: {plain.mean():.2f} s, {captum.sum() / plain.sum():.1f}x.",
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
    """Captum gets more steps until it is as accurate: on average, and then on each pair."""

    def error(scores, i):
        return np.abs(np.subtract(scores, truths[i])).sum()

    def captum(i, steps):
        if (i, steps) not in trials:
            with recording([model]) as calls:
                ours[i].append(timed(explainer.explain, *pairs[i])[0])
            limits[i] = limits[i] or replayed(calls)
            seconds, scores = timed(captum_ig, explainer, model, results[i], steps)
            trials[i, steps] = seconds, error(scores, i)
        return trials[i, steps]

    # With no flip there is little to integrate, and any grid is accurate.
    flips = (p for p in same_length_versions(explainer, pairs) if explainer.explain(*p).flipped)
    pairs = list(islice(flips, ACCURATE_PAIRS))
    results = [explainer.explain(*pair) for pair in pairs]
    with patch.object(ig, "_LEAST_PASSES", TRUTH_PASSES):
        truths = [explainer.explain(*pair).scores["ig"] for pair in pairs]
    errors = [error(result.scores["ig"], i) for i, result in enumerate(results)]
    ours, limits, trials = [[] for _ in pairs], [0.0] * len(pairs), {}
    for steps in GRIDS:
        seconds, mean_error = np.mean([captum(i, steps) for i in range(len(pairs))], axis=0)
        print(f"  Captum at {steps} steps: {seconds:.1f} s, error {mean_error:.4f}", flush=True)
        if mean_error <= np.mean(errors):
            break
    own_grids = [
        next((steps for steps in GRIDS if captum(i, steps)[1] <= errors[i]), GRIDS[-1])
        for i in range(len(pairs))
    ]
    fitted = np.mean([captum(i, steps)[0] for i, steps in enumerate(own_grids)])
    mine = np.mean([np.mean(times) for times in ours])
    print(
        f"IG-CFI, {len(pairs)} pairs: {mine:.2f} s (the passes alone: {np.mean(limits):.2f} s), "
        f"{np.mean([r.details['ig']['passes'] for r in results]):.1f} passes, error "
        f"{np.mean(errors):.4f}. Beside Captum at {steps} steps: {seconds / mine:.1f}x. Beside the "
        f"fewest steps for each pair, {own_grids}, in {fitted:.1f} s: {fitted / mine:.1f}x",
        flush=True,
    )


def search_beside_published(default, exhaustive, models):
    def measure(name, explainer, text):
        seconds, result = timed(
            explainer.explain, text, methods=["tigtec"], max_passes=SEARCH_BUDGET
        )
        passes = result.details["search"]["passes"]
        rows.append((name, number, seconds, result.flipped, len(result.edits), passes))

    rows, limits = [], []
    for number, text in enumerate(reviews("test", SEARCH_TEXTS)):
        with recording(models) as calls:
            measure("default", default, text)
        limits.append(replayed(calls))
        measure("exhaustive", exhaustive, text)
        if number < PUBLISHED_TEXTS:
            with one_candidate_a_pass(exhaustive):
                measure("one a pass", exhaustive, text)
    frame = pd.DataFrame(rows, columns=["search", "text", "seconds", "flipped", "edits", "passes"])
    print(frame.drop(columns="text").groupby("search").mean().round(2))
    print(f"The default search's passes alone: {np.mean(limits):.2f} s")
    seconds = frame.pivot(index="text", columns="search", values="seconds")
    for peer in ("exhaustive", "one a pass"):
        both = seconds[["default", peer]].dropna()
        ratio = both[peer].sum() / both["default"].sum()
        print(f"Search beside {peer}, {len(both)} texts: {ratio:.1f}x", flush=True)


def main() -> None:
    start("Speed")
    model = AutoModelForSequenceClassification.from_pretrained(MODEL).to(choose_device(None))
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    generator = TIGTEC()
    default = Explainer(model, tokenizer, generator=generator)
    exhaustive = Explainer(model, tokenizer, generator=TIGTEC(exhaustive=True))
    for explainer in (default, exhaustive):
        captum_ig(explainer, model, explainer.explain("The plot was dull."))  # Loads and warms up.
    device = str(model.device)
    helpers = (
        generator.models.masked_model(device).model,
        generator.models.encoder(device)._source[0].auto_model,
    )
    search_beside_published(default, exhaustive, [model, *helpers])
    ig_beside_default_captum(default, model, list(mid_length(tokenizer, "dev"))[:IG_PAIRS])
    ig_beside_accurate_captum(default, model, mid_length(tokenizer, "dev"))


if __name__ == "__main__":
    main()
