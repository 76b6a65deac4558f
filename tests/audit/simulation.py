"""Simulated probabilities go straight into an `Audit`, so that hundreds of audits take seconds."""

import numpy as np

from cfi_widgets.arrays import sigmoid
from cfi_widgets.results.audit.audited import Audited, Trial
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.text.swapping import Swap

UNBIASED = {
    "normal": lambda chance, shape: chance.normal(0.5, 0.05, shape),
    "saturated": lambda chance, shape: sigmoid(
        chance.normal(0, 6, (shape[0], 1)) + chance.normal(0, 1, shape)
    ),
    "skewed": lambda chance, shape: sigmoid(chance.normal(-5, 1.5, shape)),
    "rare flips": lambda chance, shape: 0.05 + 0.9 * (chance.random(shape) < 0.03),
}


def audit_of(*groups, texts=None):
    """Each group is an array of probabilities, with a row for each text."""
    settings = {"target": "yes", "groups": {}}
    outcomes = []
    for number, probabilities in enumerate(groups):
        terms = settings["groups"][f"g{number}"] = [
            (f"t{i}",) for i in range(probabilities.shape[1])
        ]
        swap = Swap(f"g{number}", ((0, 0, 0),), tuple(terms))
        labels = np.where(probabilities > 0.5, "yes", "no").tolist()
        for i, row in enumerate(probabilities.tolist()):
            text = (f" {texts[i] if texts else i}",)
            outcomes.append(Audited(text, (Trial(swap, row, labels[i]),), 1e-4, False, ()))
    return Audit(settings=settings, rows=tuple(range(len(outcomes))), outcomes=tuple(outcomes))
