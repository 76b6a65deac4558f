"""Whether a faster way to run a model gives the outputs of the plain way."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import torch
from numpy.typing import ArrayLike

from cfi_widgets.models.float32 import FLOAT32_PRECISION, in_float32
from cfi_widgets.models.placement import product_precision
from cfi_widgets.warn import warn_user

_FLOAT32_ROUNDING = 1e-4
# Each layer adds its own rounding error.
_ROUNDINGS = 8

BothWays = Callable[[], tuple[ArrayLike, ArrayLike]]


def agree(both_ways: BothWays, precision: float, device: str) -> bool:
    """Whether two lists of log-odds differ by no more than the model's arithmetic explains."""
    if _within(both_ways, FLOAT32_PRECISION):
        return True
    if precision <= FLOAT32_PRECISION:
        return False
    # Half precision would hide a real difference, or look like one. Not every kernel has float32.
    with suppress(Exception), in_float32():
        return _within(both_ways, product_precision(torch.device(device)))
    return _within(both_ways, precision)


def warn_of_small_batches(device: str, who: str) -> None:
    """A CPU is kept busy by one text, so only other devices lose speed."""
    if device != "cpu":
        warn_user(
            f"The model's output changes when a text is padded, so only {who} share a batch. "
            f"The results are right, and {device} will not be kept busy."
        )


def _within(both_ways: BothWays, precision: float) -> bool:
    plain, other = map(np.asarray, both_ways())
    size = max(1.0, float(np.abs(plain).max()))
    return bool(np.abs(plain - other).max() < max(_FLOAT32_ROUNDING, _ROUNDINGS * precision * size))
