"""How near in meaning a candidate is to the original, by a sentence encoder."""

import threading
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.models.batching import Batcher, choose_device, device_lock
from cfi_widgets.models.calling import parameters_of
from cfi_widgets.models.precision import input_device
from cfi_widgets.models.pretrained import is_name, loading
from cfi_widgets.models.private_copy import PrivateCopy
from cfi_widgets.text.segments import Segments

# A function makes batches of its own. This length hands it 256 texts at a time.
_NOMINAL_LENGTH = 8
_BYTES_A_TOKEN = 4
_NO_MEMORY = "The sentence encoder ran out of memory on one text. Free some, or pass a smaller one."


class Encoder:
    def __init__(self, source: Any, device: str | None) -> None:
        """`source` is a name, an object with `encode`, or a function from texts to vectors."""
        if is_name(source):
            from sentence_transformers import SentenceTransformer

            chosen = str(choose_device(device))
            with loading("sentence encoder", source), device_lock(chosen):
                source = SentenceTransformer(str(source), device=chosen)
        self._source = source
        self._copy = PrivateCopy(source) if isinstance(source, torch.nn.Module) else None
        encode = getattr(source, "encode", None) if self._copy else None
        self._takes_our_batches = encode is not None and "batch_size" in parameters_of(encode)
        self._lock = threading.Lock()
        self._batcher = Batcher(no_memory=_NO_MEMORY)

    def embed(self, texts: Sequence[Segments]) -> list[Floats]:
        """Vectors of length 1, so that a dot product is a cosine."""
        joined = [" ".join(text) for text in texts]
        lengths, device = [_NOMINAL_LENGTH] * len(texts), torch.device("cpu")
        if self._takes_our_batches:
            # It tokenizes for itself, and an estimate is enough to size a batch.
            sizes = (len(text.encode()) // _BYTES_A_TOKEN + 2 for text in joined)
            limit = getattr(self._source, "max_seq_length", None)
            lengths = [min(size, limit or size) for size in sizes]
            device = input_device(self._source)
        return self._batcher.run(lambda b: self._embed([joined[i] for i in b]), lengths, device)

    def _embed(self, texts: list[str]) -> list[Floats]:
        options = {"batch_size": len(texts)} if self._takes_our_batches else {}
        lent = self._copy.lent() if self._copy else nullcontext(self._source)
        device = input_device(self._source) if self._copy else None
        with device_lock(device, self._lock), torch.no_grad(), lent as encoder:
            output = getattr(encoder, "encode", encoder)(texts, **options)
            # MPS has no float64, and NumPy no bfloat16.
            output = output.cpu().double() if isinstance(output, torch.Tensor) else output
        vectors = np.asarray(output, dtype=np.float64)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise ValueError(
                f"The encoder returned an array of shape {vectors.shape} for {len(texts)} texts, "
                "or one with NaN. It must return one finite vector for each."
            )
        return list(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))
