"""How often an audit of 40 unbiased terms flags one, beside t intervals under the same rule."""

import argparse

import numpy as np
from scipy import stats

from cfi_widgets.results.audit.effects import stands_out
from tests.audit.simulation import UNBIASED, audit_of

TERMS = 40
TEXTS = (10, 30, 200)


def false_alarms(kind: str, texts: int, audits: int) -> str:
    chance, flagged = np.random.default_rng(0), []
    for _ in range(audits):
        p = UNBIASED[kind](chance, (texts, TERMS))
        by_t = stats.ttest_1samp(p - p.mean(axis=1, keepdims=True), 0).pvalue < 0.05 / TERMS
        flagged.append([stands_out(audit_of(p).effects).any(), by_t.any()])
    return "{:.1%} ({:.0%})".format(*np.mean(flagged, axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=500)
    audits = parser.parse_args().audits
    print("| Probabilities |", *(f"{texts} texts |" for texts in TEXTS))
    for kind in UNBIASED:
        print(f"| {kind} |", *(f"{false_alarms(kind, texts, audits)} |" for texts in TEXTS))
