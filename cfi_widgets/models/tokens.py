"""A private tokenizer, with the length limit of its model."""

import copy
import numbers
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from cfi_widgets.arrays import Ints
from cfi_widgets.caching import cached_property
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.words import Span

Encoding = dict[str, list[int]]


@dataclass(frozen=True, slots=True)
class Tokenized:
    """Only a fast tokenizer gives `offsets` and `segments`, which few texts are asked for."""

    inputs: Encoding
    _encoding: Any

    @property
    def offsets(self) -> Ints:
        """A row for each token: the start and the end of the characters that it stands for."""
        return spans_of(self._encoding.offsets)

    @property
    def segments(self) -> list[int | None]:
        """None for a special token."""
        segments: list[int | None] = self._encoding.sequence_ids
        return segments


def spans_of(spans: Sequence[Span]) -> Ints:
    return np.fromiter(chain.from_iterable(spans), np.int64, 2 * len(spans)).reshape(-1, 2)


_NO_LIMIT = 1_000_000
_PADDING = ("padding", "pad_to_multiple_of", "padding_side")
_POSITION_TABLES = ("position_embeddings", "wpe", "embed_positions", "positions_embed")
# Between these, four times the largest call: enough for all the groups of rows under way.
_LEAST_TOKENS_REMEMBERED, _MOST_TOKENS_REMEMBERED = 4_000, 500_000


class Tokens:
    def __init__(
        self, tokenizer: Any, max_length: int | None, options: Mapping[str, Any] | None = None
    ) -> None:
        """`options` are the tokenizer's arguments where the model is deployed."""
        self._options = dict(options or {})
        self._truncation = self._options.pop("truncation", None) or True
        self._padding = {key: self._options.pop(key) for key in _PADDING if key in self._options}
        # A fast tokenizer keeps its truncation as state, and two threads cannot share it.
        self.tokenizer = copy.deepcopy(tokenizer)
        self.max_length = max_length
        self.has_offsets = bool(tokenizer.is_fast)
        """Whether it tells which characters each token stands for, as a fast tokenizer does."""
        self._lock = threading.Lock()
        self._recent: OrderedDict[Segments, Tokenized] = OrderedDict()
        self._remembered, self._room = 0, _LEAST_TOKENS_REMEMBERED

    @cached_property
    def has_types(self) -> bool:
        return "token_type_ids" in self("a")

    def __call__(self, *texts: Any, cut: bool = False, **options: Any) -> Any:
        if cut and self.max_length:
            options.update(truncation=self._truncation, max_length=self.max_length)
        with self._lock:
            try:
                return self.tokenizer(*texts, **{**self._options, "verbose": False, **options})
            except Exception as error:
                if "Truncation error" not in str(error):  # The library raises no type of its own.
                    raise
                raise ValueError(
                    f"With truncation={self._truncation!r}, the text cannot be cut to "
                    f"{self.max_length} tokens ({error}). Shorten it, or raise max_length."
                ) from None

    def bare_ids(self, texts: list[str]) -> list[list[int]]:
        """The ids of whole texts, without the special tokens around them."""
        only_ids = {"return_attention_mask": False, "return_token_type_ids": False}
        ids: list[list[int]] = self(texts, add_special_tokens=False, **only_ids)["input_ids"]
        return ids

    def encode(self, texts: Sequence[Segments], *, cut: bool = True) -> list[Encoding]:
        """The model's inputs for each text, unpadded."""
        return [reading.inputs for reading in self.read(texts, cut=cut)]

    def read(self, texts: Sequence[Segments], *, cut: bool = True) -> list[Tokenized]:
        """Recent texts are remembered, so the one call made for a batch serves all later steps."""
        found = {text: self._recent.get(text) for text in texts}
        missing = [text for text, reading in found.items() if reading is None]
        for size in {len(text) for text in missing}:
            alike = [text for text in missing if len(text) == size]
            readings = dict(zip(alike, self._read_anew(alike, cut=cut), strict=True))
            self._remember(readings)
            found.update(readings)
        return [known for text in texts if (known := found[text])]

    def _read_anew(self, texts: list[Segments], *, cut: bool) -> list[Tokenized]:
        """The texts have one number of segments."""
        batch = self(*map(list, zip(*texts, strict=True)), cut=cut)
        columns, encodings = list(batch.items()), batch.encodings or [None] * len(texts)
        return [
            Tokenized({key: rows[i] for key, rows in columns}, encoding)
            for i, encoding in enumerate(encodings)
        ]

    def _remember(self, readings: Mapping[Segments, Tokenized]) -> None:
        """Only a text that is under the limit reads the same whether it is cut or not."""
        lengths = {text: len(reading.inputs["input_ids"]) for text, reading in readings.items()}
        with self._lock:
            self._room = min(max(self._room, 4 * sum(lengths.values())), _MOST_TOKENS_REMEMBERED)
            for text, length in lengths.items():
                if 0 < length < (self.max_length or _NO_LIMIT) and text not in self._recent:
                    self._recent[text] = readings[text]
                    self._remembered += length
            while self._remembered > self._room:
                self._remembered -= len(self._recent.popitem(last=False)[1].inputs["input_ids"])

    def padded_as_deployed(self, encoding: Encoding) -> Encoding:
        if not self._padding.get("padding"):
            return encoding
        is_fixed = self._padding["padding"] == "max_length"
        length = self.max_length if is_fixed else None
        return dict(self.tokenizer.pad(copy.deepcopy(encoding), max_length=length, **self._padding))


def position_offset(embedding: Any) -> int:
    """The row of a table of learned positions that the first token uses."""
    if embedding.padding_idx is not None:
        return int(embedding.padding_idx) + 1
    return int(getattr(embedding, "offset", 0))


def position_limit(model: Any) -> int | None:
    """The most tokens that the model's positions were made for."""
    sizes = (getattr(model.config, key, None) for key in ("max_position_embeddings", "max_seq_len"))
    limits = [size for size in sizes if isinstance(size, int) and size > 0][:1]
    for name, module in model.named_modules():
        if name.endswith(".position_embeddings") and hasattr(module, "padding_idx"):
            rows = getattr(module, "num_embeddings", None) or len(module.weight)
            limits.append(rows - position_offset(module))
            break
    taken = 0 if has_endless_positions(model) else _virtual_tokens(model)
    return min(limits) - taken if limits else None


def has_endless_positions(model: Any) -> bool:
    """Whether it can read past that: its positions are rotary or relative, with no table."""
    if getattr(model.config, "position_biased_input", None) is False:  # DeBERTa
        return True
    names = [
        name.rpartition(".")[2] for name, _ in (*model.named_modules(), *model.named_buffers())
    ]
    is_rotary = any(name.endswith("inv_freq") for name in names)
    return is_rotary and not {*_POSITION_TABLES, "position_ids", "token_type_ids"} & set(names)


def length_limit(model: Any, tokenizer: Any) -> int | None:
    limits = (position_limit(model), tokenizer.model_max_length)
    return min((int(limit) for limit in limits if limit and limit < _NO_LIMIT), default=None)


def checked_max_length(model: Any, tokenizer: Any, wanted: int | None) -> int | None:
    if wanted is None:
        return length_limit(model, tokenizer)
    least = tokenizer.num_special_tokens_to_add(pair=True) + 1
    most = None if has_endless_positions(model) else position_limit(model)
    if not isinstance(wanted, numbers.Integral) or not least <= wanted <= (most or wanted):
        allowed = f"from {least} to {most}, the model's limit" if most else f"of at least {least}"
        raise ValueError(f"max_length is {wanted!r}. Pass a number of tokens {allowed}.")
    return int(wanted)


def _virtual_tokens(model: Any) -> int:
    """A tuned prompt takes the first positions."""
    return getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", None) or 0
