"""Shapley values with their standard errors."""

from dataclasses import dataclass

import numpy as np

from cfi_widgets.arrays import Floats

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
