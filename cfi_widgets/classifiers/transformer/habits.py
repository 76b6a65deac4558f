"""What, beside the text, changes a network's output. This decides which texts share a batch."""

from dataclasses import dataclass

import numpy as np

from cfi_widgets.classifiers.transformer.network import Network
from cfi_widgets.models.batching import is_out_of_memory
from cfi_widgets.models.float32 import FLOAT32_PRECISION
from cfi_widgets.models.tokens import Encoding

_SHORT, _LONG = "a fine plot", "the film was not very good and the acting felt slow"


@dataclass(frozen=True)
class Habits:
    varies: bool = False
    """Two passes over one text differ."""
    ignores_neighbours: bool = True
    """Dynamic quantization does not: it scales the texts of a batch together."""
    ignores_padding: bool = False


def observe(network: Network) -> Habits | None:
    """None if memory is short, which may pass."""
    try:
        return _observe(network)
    except Exception as error:
        # If the model fails on the user's text too, the error is reported there.
        return None if is_out_of_memory(error) else Habits()


def _observe(network: Network) -> Habits:
    short, long = network.tokens.encode([(_SHORT,), (_LONG,)])
    alone = network.log_odds([short])[0]
    is_half = network.precision > FLOAT32_PRECISION
    rounding = network.rounding * (max(1.0, np.abs(alone).max()) if is_half else 1.0)

    def gap(*neighbours: Encoding) -> float:
        return float(np.abs(network.log_odds([short, *neighbours])[0] - alone).max())

    if gap() > 10 * rounding:
        return Habits(varies=True)
    pad, length = network.tokens.tokenizer.pad_token_id, len(short["input_ids"])
    can_pad = pad is not None and pad == getattr(network.config, "pad_token_id", None)
    if can_pad and len(long["input_ids"]) > length and gap(long) < rounding:
        return Habits(ignores_padding=True)
    # Elsewhere, the size of a batch alone changes the rounding.
    if network.device != "cpu" or is_half:
        return Habits()
    as_long = {key: [*ids[: length - 1], ids[-1]] for key, ids in long.items()}
    return Habits(ignores_neighbours=gap(as_long) < rounding)
