"""A tokenized text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol

import numpy as np

from cfi_widgets.arrays import Ints
from cfi_widgets.text.words import Span

Encoding = dict[str, list[int]]


class Reading(Protocol):
    """Only a fast tokenizer gives its `offsets` and `segments`."""

    @property
    def inputs(self) -> Encoding: ...

    @property
    def offsets(self) -> Ints:
        """A row for each token: the start and the end of the characters that it stands for."""

    @property
    def segments(self) -> Sequence[int | None]:
        """None for a special token."""


@dataclass(frozen=True, slots=True)
class LibraryReading:
    """Most texts are only predicted, so the rest stays with the library until it is asked for."""

    inputs: Encoding
    _encoding: Any

    @property
    def offsets(self) -> Ints:
        return spans_of(self._encoding.offsets)

    @property
    def segments(self) -> list[int | None]:
        segments: list[int | None] = self._encoding.sequence_ids
        return segments


def spans_of(spans: Sequence[Span]) -> Ints:
    return np.fromiter(chain.from_iterable(spans), np.int64, 2 * len(spans)).reshape(-1, 2)
