"""How much a transformer attends to each word of a text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.transformer.network import Network
from cfi_widgets.models.calling import call
from cfi_widgets.text.segments import Place, Segments


@dataclass(frozen=True)
class LastLayerAttention:
    network: Network

    def to_words(self, jobs: Sequence[tuple[Segments, list[Place]]]) -> list[Floats | None]:
        """The last layer's attention from the classification token to each word, if it has any."""
        return [self._attention(text, places) for text, places in jobs]

    def _attention(self, text: Segments, places: list[Place]) -> Floats | None:
        inputs, membership = self._read(text, places)
        try:
            with self.network.lock, torch.no_grad():
                model = self.network.private_model(eager_attention=True)
                output = call(model, inputs, output_attentions=True, return_dict=True)
        except Exception:
            # It has none to give, or no memory for it. Plain passes can weigh the words too.
            return None
        layers = output.get("attentions") if isinstance(output, Mapping) else None
        length = membership.shape[1]
        if not layers or getattr(layers[-1], "shape", ())[2:] != (length, length):
            return None
        is_first = inputs["input_ids"][0, 0] == self.network.tokens.tokenizer.cls_token_id
        row = layers[-1][0, :, 0 if is_first else -1].mean(0)
        return np.where(membership.any(1), membership @ row.cpu().double().numpy(), -np.inf)

    def _read(self, text: Segments, places: list[Place]) -> tuple[dict[str, Tensor], Floats]:
        """The model's inputs, and a row for each word with 1 at the tokens that it is made of."""
        encoding: Any = self.network.tokens(*text, cut=True, return_offsets_mapping=True)
        starts, ends = np.array(encoding.pop("offset_mapping")).T
        segments = np.array([-1 if s is None else s for s in encoding.sequence_ids()])
        segment, start, end = np.array(places).T[:, :, None]
        membership = (segments == segment) & (starts < end) & (ends > start)
        device = self.network.device
        inputs = {key: torch.tensor([ids], device=device) for key, ids in encoding.items()}
        return inputs, membership.astype(np.float64)
