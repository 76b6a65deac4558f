"""Shapley values with their standard errors, and exact ones from the outputs of every subset."""

from dataclasses import dataclass
from itertools import combinations
from math import lgamma

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.methods.subsets.measured import Masks, Measured, every_mask


def as_table(masks: Masks, values: Floats) -> Floats:
    """The values in the order of `every_mask`."""
    table = np.empty(2 ** masks.shape[1])
    table[masks @ (1 << np.arange(masks.shape[1]))] = values
    return table


def size_weights(edits: int) -> Floats:
    """For each size, the chance that a random order has a given such subset before an edit."""
    logs = [lgamma(size + 1) + lgamma(edits - size) - lgamma(edits + 1) for size in range(edits)]
    return np.exp(logs)


def shapley_sum(masks: Masks, values: Floats) -> Floats:
    """What these subsets contribute to each Shapley value. Over all subsets, the value itself."""
    weights = np.append(size_weights(masks.shape[1]), 0.0)
    sizes = masks.sum(1)
    shares: Floats = (values * weights[sizes - 1]) @ masks - (values * weights[sizes]) @ ~masks
    return shares


def exact_values(table: Floats) -> Floats:
    """By differences, so that an edit that never does anything gets exactly 0."""
    edits = len(table).bit_length() - 1
    weights = size_weights(edits)[every_mask(max(edits - 1, 0)).sum(1)] if edits else []
    return np.array([gains(table, edit) @ weights for edit in range(edits)])


def exact_interactions(measured: Measured) -> dict[tuple[int, int], float]:
    """For each pair, the Shapley value of one edit in the gains of the other."""
    edits, table = range(measured.case.size), as_table(measured.masks, measured.outputs)
    lifts = [exact_values(gains(table, edit)) for edit in edits]
    return {(i, j): float(lifts[j][i]) for i, j in combinations(edits, 2)}


def gains(table: Floats, edit: int) -> Floats:
    """The table, over the other edits, of what this one adds."""
    halves = table.reshape(-1, 2, 2**edit)
    return (halves[:, 1] - halves[:, 0]).ravel()


# The doubt at which sampling stops, and that above which there is a warning.
_SHARP, _USABLE = 0.04, 0.1


@dataclass(frozen=True)
class Estimate:
    values: Floats
    errors: Floats
    span: float = 0.0
    """The distance between the highest and the lowest output that was seen."""

    @property
    def doubt(self) -> float:
        """The summed errors, as a share of the values' summed sizes."""
        # Edits can move the output far and still have values near 0, if they undo each other.
        size = max(float(np.abs(self.values).sum()), self.span / 4)
        return float(self.errors.sum()) / size if size else 0.0

    @property
    def is_sharp(self) -> bool:
        return self.doubt <= _SHARP

    @property
    def is_usable(self) -> bool:
        return self.doubt <= _USABLE

    @property
    def in_words(self) -> str:
        return f"standard errors that add up to {self.doubt:.0%} of the scores' summed sizes"
