"""How much a transformer attends to each word of a text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.transformer.habits import Habits
from cfi_widgets.classifiers.transformer.network import Network, inputs_of
from cfi_widgets.models.batching import Batcher, Later, is_out_of_memory
from cfi_widgets.models.calling import call
from cfi_widgets.models.reading import Encoding, Reading
from cfi_widgets.models.tensors import sent
from cfi_widgets.text.segments import Place, Segments


class LastLayerAttention:
    def __init__(self, network: Network, habits: Callable[[], Habits]) -> None:
        self._network = network
        self._habits = habits
        # The pass keeps every layer's attention.
        self._batcher = Batcher(tokens_per_token=2)

    def to_words(self, jobs: Sequence[tuple[Segments, list[Place]]]) -> list[Floats | None]:
        """The last layer's attention from the classification token to each word, if it has any."""
        readings = self._network.tokens.read([text for text, _ in jobs])
        encodings = [reading.inputs for reading in readings]
        rows = self._batcher.run(
            lambda batch: self._start([encodings[i] for i in batch]),
            [len(encoding["input_ids"]) for encoding in encodings],
            torch.device(self._network.device),
            self._habits().groups(self._network, encodings),
        )
        return [
            None if row is None else _by_word(row, reading, places)
            for row, reading, (_, places) in zip(rows, readings, jobs, strict=True)
        ]

    def _start(self, encodings: list[Encoding]) -> Later[Floats | None]:
        try:
            rows = self._to_tokens(encodings)
        except Exception as error:
            if len(encodings) > 1:
                if is_out_of_memory(error):
                    raise
                singly = [self._start([encoding]) for encoding in encodings]
                return lambda: [fetch()[0] for fetch in singly]
            # It has none to give, or no memory for it. Plain passes can weigh the words too.
            rows = None
        return lambda: [None] * len(encodings) if rows is None else [*rows.cpu().double().numpy()]

    def _to_tokens(self, encodings: list[Encoding]) -> Tensor | None:
        network = self._network
        with network.lock, torch.no_grad(), network.private_model(eager_attention=True) as model:
            inputs = inputs_of(model, network.tokens, encodings)
            output = call(model, inputs, output_attentions=True, return_dict=True)
        layers: Any = output.get("attentions") if isinstance(output, Mapping) else None
        length = inputs["input_ids"].shape[1]
        if not layers or getattr(layers[-1], "shape", ())[2:] != (length, length):
            return None
        first = network.tokens.tokenizer.cls_token_id
        readers = [0 if e["input_ids"][0] == first else len(e["input_ids"]) - 1 for e in encodings]
        texts, queries = sent(np.array([range(len(readers)), readers]), layers[-1].device)
        rows: Tensor = layers[-1][texts, :, queries].mean(1)
        return rows


def _by_word(row: Floats, reading: Reading, places: list[Place]) -> Floats:
    starts, ends = reading.offsets.T
    segments = np.array([-1 if s is None else s for s in reading.segments])
    segment, start, end = np.array(places).T[:, :, None]
    membership = (segments == segment) & (starts < end) & (ends > start)
    return np.where(membership.any(1), membership @ row[: len(segments)], -np.inf)
