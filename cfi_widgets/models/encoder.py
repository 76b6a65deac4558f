"""How near in meaning a candidate is to the original, by a sentence encoder."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.models.batching import Batcher, choose_device
from cfi_widgets.models.pretrained import is_name, loading
from cfi_widgets.models.private_copy import private_copy
from cfi_widgets.text.segments import Segments

# An encoder makes batches of its own. This length hands it 256 texts at a time.
_NOMINAL_LENGTH = 8
_NO_MEMORY = "The sentence encoder ran out of memory on one text. Free some, or pass a smaller one."


class Encoder:
    def __init__(self, source: Any, device: str | None) -> None:
        """`source` is a name, an object with `encode`, or a function from texts to vectors."""
        if is_name(source):
            from sentence_transformers import SentenceTransformer

            chosen = str(choose_device(device))
            with loading("sentence encoder", source):
                source = SentenceTransformer(str(source), device=chosen)
        self._source = source
        self._lock = threading.Lock()
        self._batcher = Batcher(no_memory=_NO_MEMORY)

    def embed(self, texts: Sequence[Segments]) -> list[Floats]:
        """Vectors of length 1, so that a dot product is a cosine."""
        return self._batcher.run(
            lambda batch: self._embed([texts[i] for i in batch]),
            [_NOMINAL_LENGTH] * len(texts),
            torch.device("cpu"),
        )

    def _embed(self, texts: list[Segments]) -> list[Floats]:
        with self._lock, torch.no_grad():
            is_module = isinstance(self._source, torch.nn.Module)
            encoder = private_copy(self._source) if is_module else self._source
            output = getattr(encoder, "encode", encoder)([" ".join(text) for text in texts])
        vectors = np.asarray(output.cpu() if hasattr(output, "cpu") else output, dtype=np.float64)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise ValueError(
                f"The encoder returned an array of shape {vectors.shape} for {len(texts)} texts, "
                "or one with NaN. It must return one finite vector for each."
            )
        return list(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))
