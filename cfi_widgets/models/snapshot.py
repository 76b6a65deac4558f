"""What some dictionaries and sets hold at one moment. A module's state is made of those."""

from itertools import chain
from operator import is_
from typing import Any

Holder = dict[Any, Any] | set[Any]


class Snapshot:
    def __init__(self, holders: list[Holder]) -> None:
        # Most are empty: a module has a dictionary for each kind of hook.
        self._empty = [holder for holder in holders if not holder]
        self._filled: list[tuple[Any, Holder]] = [(h, h.copy()) for h in holders if h]
        self._views = [h.values() if isinstance(h, dict) else h for h, _ in self._filled]
        self._items = list(chain.from_iterable(self._views))

    def holds(self) -> bool:
        """Whether they hold the very same objects. No tensor is compared, so no device waits."""
        try:
            items = list(chain.from_iterable(self._views))
        except RuntimeError:  # Another thread is changing one.
            return False
        same = len(items) == len(self._items) and all(map(is_, items, self._items))
        return same and not any(self._empty)

    def restore(self) -> None:
        for holder in filter(None, self._empty):
            holder.clear()
        for holder, content in self._filled:
            holder.clear()
            holder.update(content)
