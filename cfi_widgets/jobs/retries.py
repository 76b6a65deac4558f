"""Ask again when a model fails now and then, as a service does."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
Item = TypeVar("Item")

# Short, since a text that the model can never read waits through them all.
_PAUSES = (0.0, 0.0, 0.05, 0.2)
# Many items take many calls of the model, of which one would fail at every try.
_ITEMS_A_RETRY = 64


def with_retries(work: Callable[[Sequence[Item]], Sequence[T]], items: Sequence[Item]) -> list[T]:
    with suppress(Exception):
        return list(work(items))
    parts = (items[i : i + _ITEMS_A_RETRY] for i in range(0, len(items), _ITEMS_A_RETRY))
    return [answer for part in parts for answer in _retried(work, part)]


def _retried(work: Callable[[Sequence[Item]], Sequence[T]], items: Sequence[Item]) -> Sequence[T]:
    for pause in _PAUSES[:-1]:
        time.sleep(pause)
        with suppress(Exception):
            return work(items)
    time.sleep(_PAUSES[-1])
    return work(items)
