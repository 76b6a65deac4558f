"""How the user says that their model is run and read, and the names of its classes."""

import numbers
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from cfi_widgets.classifiers.head import Head
from cfi_widgets.warn import ModelWarning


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


_PLACEHOLDER = re.compile(r"label_\d+|[-+]?\d+(\.0)?|true|false", re.IGNORECASE)


def numbered(count: int) -> tuple[str, ...]:
    return tuple(f"LABEL_{i}" for i in range(count))


def own_labels(own: Sequence[str], deployment: Deployment) -> tuple[str, ...]:
    """A name for each of the model's classes. One that the model knows stays with its class."""
    given = deployment.label_names(own)
    if len(given) != len(own):
        raise ValueError(
            f"There are {len(given)} labels for the model's {len(own)} classes {list(own)}. Pass "
            "one for each, in that order."
        )
    if len(set(given)) < len(given):
        return given  # The head refuses them.
    labels = _in_order_of(own, given)
    renamed = [
        f"{old} → {new}"
        for old, new in zip(own, labels, strict=True)
        if old.casefold() != new.casefold() and not _PLACEHOLDER.fullmatch(old)
    ]
    # Numbers in the model's own order cannot mean the wrong class.
    if renamed and labels != numbered(len(own)):
        ModelWarning.warn(
            f"labels= renames classes that the model has already named: {', '.join(renamed)}. "
            "Check that each means the same, or leave labels out."
        )
    elif labels != given:
        ModelWarning.warn(
            f"labels= has the model's classes in another order. The model's own is kept, so that "
            f"each keeps its meaning, and an index counts in it: {list(labels)}."
        )
    return labels


def one_logit_head(own: str, deployment: Deployment) -> Head:
    """A binary head. With no name for its logit, the model is a scorer such as a reranker."""
    threshold, count = float(deployment.threshold), len(deployment.label_names())
    if not count and own == "LABEL_0":
        return score_head(threshold)
    if count == 2:
        # The class that is not the logit's has no name to lose, or to be matched by.
        return Head(own_labels(("-0", own), deployment), False, threshold)
    (label,) = own_labels((own,), deployment)
    return Head((f"not {label}", label), False, threshold)


def score_head(threshold: float) -> Head:
    return Head(("low", "high"), False, threshold, is_score=True)


def _in_order_of(own: Sequence[str], given: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(own)) < len(own):
        return given
    # Numbers say nothing of meaning, unless they are the very same ones.
    same_names = sorted(map(str.casefold, own)) == sorted(map(str.casefold, given))
    known = [i for i, name in enumerate(own) if same_names or not _PLACEHOLDER.fullmatch(name)]
    placed: dict[int, str] = {}
    rest = list(given)
    for spelling in (str, str.casefold):
        for i in known:
            matches = [name for name in rest if spelling(name) == spelling(own[i])]
            if matches and i not in placed:
                placed[i] = matches[0]
                rest.remove(matches[0])
    return tuple(placed[i] if i in placed else rest.pop(0) for i in range(len(own)))
