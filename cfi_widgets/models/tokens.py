"""A private tokenizer, with the length limit of its model."""

import copy
import threading
from collections.abc import Sequence
from typing import Any

from cfi_widgets.text.segments import Segments

Encoding = dict[str, list[int]]

_NO_LIMIT = 1_000_000


class Tokens:
    def __init__(self, tokenizer: Any, max_length: int | None) -> None:
        # A fast tokenizer keeps its truncation as state, and two threads cannot share it.
        self.tokenizer = copy.deepcopy(tokenizer)
        self.max_length = max_length
        self.has_offsets = bool(tokenizer.is_fast)
        """Whether it tells which characters each token stands for, as a fast tokenizer does."""
        self._lock = threading.Lock()

    def __call__(self, *texts: Any, cut: bool = False, **options: Any) -> Any:
        if cut and self.max_length:
            options.update(truncation=True, max_length=self.max_length)
        with self._lock:
            return self.tokenizer(*texts, verbose=False, **options)

    def bare_ids(self, texts: list[str]) -> list[list[int]]:
        """The ids of whole texts, without the special tokens around them."""
        ids: list[list[int]] = self(texts, add_special_tokens=False)["input_ids"]
        return ids

    def encode(self, texts: Sequence[Segments], *, cut: bool = True) -> list[Encoding]:
        """The model's inputs for each text, unpadded."""
        if len({len(text) for text in texts}) != 1:
            return [self.encode([text], cut=cut)[0] for text in texts]
        batch = self(*map(list, zip(*texts, strict=True)), cut=cut)
        return [{key: rows[i] for key, rows in batch.items()} for i in range(len(texts))]


def position_offset(embedding: Any) -> int:
    """The row of a table of learned positions that the first token uses."""
    if embedding.padding_idx is not None:
        return int(embedding.padding_idx) + 1
    return int(getattr(embedding, "offset", 0))


def position_limit(model: Any) -> int | None:
    """The most tokens that the model's positions allow."""
    for name, module in model.named_modules():
        if name.endswith(".position_embeddings") and hasattr(module, "num_embeddings"):
            return int(module.num_embeddings) - position_offset(module)
    limit = getattr(model.config, "max_position_embeddings", None)
    return limit if isinstance(limit, int) and limit > 0 else None


def length_limit(model: Any, tokenizer: Any) -> int | None:
    limits = (position_limit(model), tokenizer.model_max_length)
    return min((int(limit) for limit in limits if limit and limit < _NO_LIMIT), default=None)
