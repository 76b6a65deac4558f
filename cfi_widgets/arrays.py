"""The arrays that every part passes around."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


def sigmoid(log_odds: ArrayLike) -> Floats:
    return np.exp(-np.logaddexp(0.0, -np.asarray(log_odds, dtype=np.float64)))
