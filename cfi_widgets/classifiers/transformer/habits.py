"""What, beside the text, changes a network's output. This decides which texts share a batch."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from cfi_widgets.classifiers.transformer.network import Network
from cfi_widgets.models.batching import is_out_of_memory
from cfi_widgets.models.float32 import FLOAT32_PRECISION
from cfi_widgets.models.probing import agree, warn_of_small_batches
from cfi_widgets.models.reading import Encoding

_SHORT, _LONG = "a fine plot", "the film was not very good and the acting felt slow"


@dataclass(frozen=True)
class Habits:
    varies: bool = False
    """Two passes over one text differ."""
    ignores_neighbours: bool = True
    """Dynamic quantization does not: it scales the texts of a batch together."""
    ignores_padding: bool = False

    def groups(self, network: Network, encodings: list[Encoding]) -> list[Hashable]:
        """Texts may share a batch if their groups are equal."""
        if not self.ignores_neighbours:
            return list(range(len(encodings)))
        # BART refuses a batch whose texts differ in their number of end tokens.
        end = network.config.eos_token_id if network.is_encoder_decoder else None
        return [
            (0 if end is None else ids.count(end), 0 if self.ignores_padding else len(ids))
            for ids in (encoding["input_ids"] for encoding in encodings)
        ]


def observe(network: Network) -> Habits | None:
    """None if memory is short, which may pass."""
    try:
        return _observe(network)
    except Exception as error:
        # If the model fails on the user's text too, the error is reported there.
        return None if is_out_of_memory(error) else Habits()


def _observe(network: Network) -> Habits:
    short, long = network.tokens.encode([(_SHORT,), (_LONG,)])
    alone, again = network.log_odds([short]), network.log_odds([short])
    is_coarse = network.precision > FLOAT32_PRECISION
    rounding = network.rounding * (max(1.0, np.abs(alone).max()) if is_coarse else 1.0)
    if np.abs(again - alone).max() > 10 * rounding:
        return Habits(varies=True)

    def ignores(neighbour: Encoding) -> bool:
        return agree(
            lambda: (network.log_odds([short])[0], network.log_odds([short, neighbour])[0]),
            network.precision,
            network.device,
        )

    pad, length = network.tokens.tokenizer.pad_token_id, len(short["input_ids"])
    can_pad = pad is not None and pad == getattr(network.config, "pad_token_id", None)
    if can_pad and len(long["input_ids"]) > length:
        if ignores(long):
            return Habits(ignores_padding=True)
        warn_of_small_batches(network.device, "texts of one length")
    # Elsewhere, the size of a batch alone changes the rounding.
    if network.device != "cpu" or is_coarse:
        return Habits()
    as_long = {key: [*ids[: length - 1], ids[-1]] for key, ids in long.items()}
    return Habits(ignores_neighbours=ignores(as_long))
