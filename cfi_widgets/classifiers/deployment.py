"""How the user says that their model is run and read."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Deployment:
    """The user's settings for how the model is run and read. `None` takes the model's own."""

    labels: Iterable[object] | None
    device: Any
    max_length: int | None
    multi_label: bool | None
    threshold: float

    def __post_init__(self) -> None:
        if not isinstance(self.threshold, numbers.Real) or not 0 < self.threshold < 1:
            raise ValueError(f"threshold is {self.threshold!r}. Pass a number between 0 and 1.")
        if self.multi_label not in (None, True, False):
            raise TypeError(f"multi_label is {self.multi_label!r}. Pass True, False or None.")
        if self.labels is not None and (
            isinstance(self.labels, str | dict | set) or not isinstance(self.labels, Iterable)
        ):
            raise TypeError(f"labels is {self.labels!r}. Pass a list, in the order of the classes.")
        if self.labels is not None:
            vars(self)["labels"] = tuple(self.labels)

    def label_names(self, default: Iterable[object] = ()) -> tuple[str, ...]:
        return tuple(str(label) for label in (default if self.labels is None else self.labels))
