"""The settings of the search. The defaults are the paper's."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

_CHOICES = {"strategy": ("evolutive", "static"), "importance": ("attention", "agnostic")}


@dataclass(frozen=True)
class Settings:
    alpha: float
    topk: int
    beam_width: int
    mask_div: int
    margin: float
    strategy: str
    importance: str
    exhaustive: bool

    def __post_init__(self) -> None:
        state = vars(self)
        for name in ("topk", "beam_width", "mask_div"):
            state[name] = check_count(name, state[name])
        state["alpha"] = check_number("alpha", self.alpha)
        state["margin"] = check_number("margin", self.margin, below=1)
        for name, choices in _CHOICES.items():
            if state[name] not in choices:
                raise ValueError(f"{name} is {state[name]!r}. Pass one of {list(choices)}.")
        if not isinstance(self.exhaustive, bool):
            raise TypeError(f"exhaustive is {self.exhaustive!r}. Pass True or False.")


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
