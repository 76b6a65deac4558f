"""Tokenize a text from the tokens of its words, where that is sure to give the same.

BERT's kind of tokenizer never looks across a space, and a corpus has few words that are new. So
each word goes through the tokenizer once, which would otherwise take a third of a row's time.
"""

import threading
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from transformers import PreTrainedTokenizerFast

from cfi_widgets.arrays import Ints
from cfi_widgets.models.reading import Encoding, Reading, spans_of

_STAGES = {
    "normalizer": {"BertNormalizer"},
    "pre_tokenizer": {"BertPreTokenizer"},
    "model": {"WordPiece"},
    # Others may trim offsets.
    "post_processor": {"TemplateProcessing", "BertProcessing"},
}
_CALLS = ("__call__", "_encode_plus", "_convert_encoding")
_FILLS = {"token_type_ids": 0, "attention_mask": 1}
# A token is kept as three of these: its id, and its start and end in its word.
_NUMBER = np.dtype(np.intc)
_TOKEN_BYTES = 3 * _NUMBER.itemsize
# About 25,000 English words, with what Python spends on each.
_BYTES_REMEMBERED, _BYTES_AN_ENTRY = 4_000_000, 130


def known_words(tokenizer: Any, lock: threading.Lock) -> "KnownWords | None":
    """None for a tokenizer that may read a word in another way beside other words."""
    if not tokenizer.is_fast or not _stops_at_spaces(tokenizer):
        return None
    with lock:
        sample = tokenizer("a")
    has_plain_inputs = all(
        key == "input_ids" or set(values) == {_FILLS.get(key)} for key, values in sample.items()
    )
    if not has_plain_inputs or sample.sequence_ids().count(0) != 1:
        return None
    return KnownWords(tokenizer.backend_tokenizer, lock, sample)


def _stops_at_spaces(tokenizer: Any) -> bool:
    backend, stock = tokenizer.backend_tokenizer, PreTrainedTokenizerFast
    return (
        all(getattr(type(tokenizer), name, 0) is getattr(stock, name, 1) for name in _CALLS)
        and all(type(getattr(backend, stage)).__name__ in _STAGES[stage] for stage in _STAGES)
        and all(map(_is_within_a_word, backend.get_added_tokens_decoder().values()))
    )


def _is_within_a_word(added: Any) -> bool:
    # The normalizer puts spaces around a Chinese character, and turns a tab into one.
    return all("!" <= c <= "~" for c in added.content) and not (added.lstrip or added.rstrip)


class _Assembled(NamedTuple):
    inputs: Encoding
    offsets: Ints
    segments: Sequence[int | None]


class KnownWords:
    """A word is whatever lies between two spaces."""

    def __init__(self, backend: Any, lock: threading.Lock, sample: Any) -> None:
        """`sample` is the encoding of one token, which shows the special ones around a text."""
        self._backend = backend
        self._lock = lock
        ids, place = sample["input_ids"], sample.sequence_ids().index(0)
        self._lead, self._trail = ids[:place], ids[place + 1 :]
        self._keys = list(sample)
        self._known: dict[str, bytes] = {}
        self._size = 0

    def bare_ids(self, texts: Sequence[str]) -> list[list[int]]:
        split = [text.split(" ") for text in texts]
        tokens_of = self._knowing(split).__getitem__
        packed = (b"".join(map(tokens_of, words)) for words in split)
        return [memoryview(tokens).cast("i")[::3].tolist() for tokens in packed]

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """The texts are never cut."""
        split = [text.split(" ") for text in texts]
        tokens_of = self._knowing(split).__getitem__
        return [self._reading(words, [*map(tokens_of, words)]) for words in split]

    def _reading(self, words: list[str], packed: list[bytes]) -> Reading:
        tokens = np.frombuffer(b"".join(packed), _NUMBER).reshape(-1, 3)
        ids, lead = self._lead + tokens[:, 0].tolist() + self._trail, len(self._lead)
        offsets = np.zeros((len(ids), 2), np.int64)
        origins = _word_starts(words).repeat(_lengths(packed) // _TOKEN_BYTES)
        offsets[lead : lead + len(tokens)] = tokens[:, 1:] + origins[:, None]
        inputs = {key: [_FILLS[key]] * len(ids) if key in _FILLS else ids for key in self._keys}
        segments = [None] * lead + [0] * len(tokens) + [None] * len(self._trail)
        return _Assembled(inputs, offsets, segments)

    def _knowing(self, split: list[list[str]]) -> dict[str, bytes]:
        """A dictionary that has these words, and that no other thread takes any from."""
        with self._lock:
            known = self._known
            if new := list(set[str]().union(*split).difference(known)):
                packed = self._tokenized(new)
                known.update(zip(new, packed, strict=True))
                self._size += (
                    sum(map(len, new)) + sum(map(len, packed)) + _BYTES_AN_ENTRY * len(new)
                )
            if self._size > _BYTES_REMEMBERED:
                self._known, self._size = {}, 0
        return known

    def _tokenized(self, words: list[str]) -> list[bytes]:
        # transformers sets both anew for each call of its own.
        self._backend.no_truncation()
        self._backend.no_padding()
        # As one text, since a text costs the library about as much as three words.
        encoding = self._backend.encode(" ".join(words), add_special_tokens=False)
        offsets, starts = spans_of(encoding.offsets), _word_starts(words)
        owners = starts.searchsorted(offsets[:, 0], "right") - 1
        tokens = np.empty((len(offsets), 3), _NUMBER)
        tokens[:, 0], tokens[:, 1:] = encoding.ids, offsets - starts[owners, None]
        packed, edges = tokens.tobytes(), owners.searchsorted(np.arange(len(words) + 1))
        return [packed[start:end] for start, end in pairwise((edges * _TOKEN_BYTES).tolist())]


def _word_starts(words: list[str]) -> Ints:
    taken = _lengths(words) + 1
    starts: Ints = taken.cumsum() - taken
    return starts


def _lengths(items: Sequence[str] | Sequence[bytes]) -> Ints:
    return np.fromiter(map(len, items), np.int64, len(items))
