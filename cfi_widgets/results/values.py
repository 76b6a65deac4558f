"""Row labels and metadata as plain Python values, and as JSON that keeps their types."""

import datetime
import math
from collections.abc import Mapping
from typing import Any

from cfi_widgets.results.frozen import FrozenDict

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
