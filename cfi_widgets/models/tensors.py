"""Token ids on their way into a model, and its numbers on their way out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.arrays import Floats


def padded(rows: Sequence[list[int]], fill: Any, device: Any) -> Tensor:
    """The rows, each filled up on the right to the length of the longest."""
    width = max(map(len, rows))
    return torch.tensor([row + [fill] * (width - len(row)) for row in rows], device=device)


def finite(values: Tensor, what: str) -> Floats:
    array: Floats = values.detach().cpu().double().numpy()
    if not np.isfinite(array).all():
        raise ValueError(
            f"The model's {what} are NaN or infinite. If it is in float16, load it in bfloat16 "
            "or float32; otherwise check its weights."
        )
    return array
