"""The values that a result holds: plain, unchangeable, and as JSON that keeps their types."""

import datetime
import math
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


NOT_REACHED = "The run has not reached this row."
"""The outcome of a row of a run that was stopped."""

_TIMES: dict[str, type[datetime.date]] = {"datetime": datetime.datetime, "date": datetime.date}


def plain(value: Any) -> Any:
    """None for what is missing, and text for what has no plain form."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime(warn=False)
    if type(value).__name__ == "datetime64":
        value = value.astype("datetime64[us]")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(map(plain, value))
    if isinstance(value, Mapping):
        return FrozenDict({str(key): plain(item) for key, item in value.items()})
    if isinstance(value, float) and math.isnan(value):
        return None
    is_plain = isinstance(value, int | float | datetime.date | None)
    return value if is_plain else str(value).encode(errors="backslashreplace").decode()


def to_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return [to_json(item) for item in value]
    if isinstance(value, Mapping):
        return {"object": {key: to_json(item) for key, item in value.items()}}
    if isinstance(value, float) and math.isinf(value):
        return {"float": str(value)}
    for tag, kind in _TIMES.items():
        if isinstance(value, kind):
            return {tag: value.isoformat()}
    return value


def from_json(value: Any) -> Any:
    match value:
        case list():
            return tuple(map(from_json, value))
        case {"object": dict(items)}:
            return FrozenDict({key: from_json(item) for key, item in items.items()})
        case {"float": str(text)}:
            return float(text)
        case {"datetime": str(text)} | {"date": str(text)}:
            return _TIMES[next(iter(value))].fromisoformat(text)
        case dict():
            raise ValueError(f"{value} is no row label or metadata value")
    return value
