"""Checks of the numbers that users pass, with messages that say what to pass."""

import math
import numbers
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
