"""How far off IG-CFI's scores are where long insertions and deletions make the gradients ripple."""

import warnings
from collections.abc import Iterator
from itertools import islice
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.data import MODEL, human_pairs
from cfi_widgets import Explainer
from cfi_widgets.methods import ig
from cfi_widgets.text.align import align

PAIRS, LEAST_SHIFT, MOST_TOKENS = 40, 14, 220
MORE_PASSES = 64
BAR = 0.02


def hard_pairs(explainer) -> Iterator[tuple[str, str]]:
    """From the end of the split, since the rule for stopping was chosen on its start."""
    classifier = explainer._classifier
    for pair in reversed(human_pairs("train")):
        diff, _ = align(*zip(pair), classifier.tokenize)
        path = classifier.gradients.path(diff, 0)
        if path.shift >= LEAST_SHIFT and path.tokens <= MOST_TOKENS:
            yield pair


def measure(explainer, pair: tuple[str, str]) -> dict:
    result = explainer.explain(*pair)
    details = result.details["ig"]
    with patch.object(ig, "_LEAST_PASSES", details["passes"] + MORE_PASSES):
        longer = explainer.explain(*pair, max_passes=512)
    errors = np.abs(np.subtract(result.scores["ig"], longer.scores["ig"]))
    return {
        "passes": details["passes"],
        "estimated error": details["error"],
        "summed error": errors.sum(),
        "worst score's": errors.max(),
    }


def main() -> None:
    warnings.simplefilter("ignore")
    explainer, rows = Explainer(MODEL), []
    for pair in islice(hard_pairs(explainer), PAIRS):
        rows.append(measure(explainer, pair))
        print(np.round(list(rows[-1].values()), 3).tolist(), flush=True)
    frame = pd.DataFrame(rows)
    print(frame.agg(["mean", "median", "max"]).round(3))
    over = sum(frame["worst score's"] > BAR)
    print(f"Of {len(frame)} pairs, {over} have a score off by more than {BAR}.")


if __name__ == "__main__":
    main()
