"""What IG-CFI costs on reviews of typical length, and how good its provisional scores are."""

from contextlib import contextmanager
from statistics import median
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.data import MODEL, long_pairs
from benchmarks.peers import plain_kernels
from benchmarks.timing import start, timed
from cfi_widgets import Explainer
from cfi_widgets.methods.ig import AdaptiveSteps
from cfi_widgets.models import onednn
from cfi_widgets.models.batching import choose_device
from cfi_widgets.results.ranking import best_first

LATER_PASSES = 8


@torch.no_grad()
def forward_seconds(model, tokenizer, text: str) -> float:
    inputs = tokenizer(text, truncation=True, return_tensors="pt").to(model.device)
    return median(timed(model, **inputs)[0] for _ in range(3))


@contextmanager
def estimates():
    """A dict that fills with the provisional scores, by the passes made so far."""
    seen, refit = {}, AdaptiveSteps.refit

    def recorded(steps):
        further = yield from refit(steps)
        seen[steps.passes] = steps.provisional
        return further

    with patch.object(AdaptiveSteps, "refit", recorded):
        yield seen


def cost(model, tokenizer, name: str) -> list[dict]:
    explainer, rows, trails = Explainer(model, tokenizer), [], []
    explainer.explain("The plot was dull.", "The story was very clever.")
    for pair in long_pairs():
        forward = forward_seconds(model, tokenizer, pair[1])
        with estimates() as seen:
            seconds, result = timed(explainer.explain, *pair)
        details = result.details["ig"]
        rows.append((seconds, seconds / forward, details["passes"], details["converged"]))
        trails.append(seen)
    frame = pd.DataFrame(rows, columns=["seconds", "forward passes", "passes", "converged"])
    summary = frame.astype(float).agg(["mean", "median", "min", "max"]).round(1)
    print(f"IG-CFI on {len(rows)} pairs, {name}:\n{summary}", flush=True)
    return trails


def print_top_threes(trails: list[dict]) -> None:
    def top(seen: dict, passes: float) -> set[int]:
        return set(best_first(seen[max(made for made in seen if made <= passes)])[:3])

    for name, passes in (("The first estimate", 2), (f"Within {LATER_PASSES}", LATER_PASSES)):
        shared = np.array([len(top(seen, passes) & top(seen, np.inf)) for seen in trails])
        print(
            f"{name}: the final top three on {sum(shared == 3)} of {len(shared)} pairs, and "
            f"{shared.mean():.1f} of them on average."
        )


def main() -> None:
    start("Long pairs")
    model = AutoModelForSequenceClassification.from_pretrained(MODEL).to(choose_device(None))
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    print_top_threes(cost(model, tokenizer, "as shipped"))
    if onednn.helps():
        with plain_kernels():
            cost(model, tokenizer, "without oneDNN")


if __name__ == "__main__":
    main()
