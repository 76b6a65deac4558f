"""Checks of the options that users pass, with messages that say what to pass."""

import math
import numbers
from collections.abc import Iterable
from typing import Any


def check_count(name: str, value: Any, least: int = 1) -> int:
    message = f"{name} is {value!r}. Pass a whole number of at least {least}."
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(message)
    if int(value) < least:
        raise ValueError(message)
    return int(value)


def check_number(name: str, value: Any, below: float = math.inf) -> float:
    limit = f" and below {below}" if below < math.inf else ""
    message = f"{name} is {value!r}. Pass a number of at least 0{limit}."
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(message)
    if not 0 <= float(value) < below:
        raise ValueError(message)
    return float(value)


def check_strings(name: str, value: Any) -> tuple[str, ...]:
    values = (value,) if isinstance(value, str) else value
    if isinstance(values, Iterable):
        values = tuple(values)
        if all(isinstance(item, str) for item in values):
            return tuple(sorted(values) if isinstance(value, set | frozenset) else values)
    raise TypeError(f"{name} is {value!r}. Pass a list of strings.")
