"""A dictionary that cannot change, yet pickles, prints and converts to JSON like a plain one."""

from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

V = TypeVar("V")


class FrozenDict(dict[str, V]):
    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("A result cannot be changed. Copy it with dict(...) first.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


class AliasedDict(FrozenDict[float]):
    """Its values can also be read under other keys, which it never lists."""

    def __init__(self, items: Any = (), aliases: Mapping[str, str] | None = None) -> None:
        super().__init__(items)
        self._aliases = aliases or {}

    def __missing__(self, key: str) -> float:
        return self[self._aliases[key]]

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(self._aliases.get(key, key), default)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self), self._aliases)


_FROZEN = (FrozenDict, str, float, int)


def freeze(value: Any) -> Any:
    # `dataclasses.replace` brings every field here again.
    if value is None or isinstance(value, _FROZEN):
        return value
    if isinstance(value, Mapping):
        return FrozenDict({key: freeze(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return tuple(map(freeze, value))
    return value
