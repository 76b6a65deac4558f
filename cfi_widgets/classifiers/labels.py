"""How the user says that their model is run and read, and the names of its classes."""

import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.classifiers.head import Head
from cfi_widgets.models.batching import choose_device
from cfi_widgets.models.pretrained import checked_dtype
from cfi_widgets.models.tensors import softmax_log_odds
from cfi_widgets.warn import ModelWarning

_NUMBER = re.compile(r"(?:label_)?([-+]?\d+)(?:\.0)?", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"-?\d+")


@dataclass(frozen=True)
class Deployment:
    """The user's settings for how the model is run and read. `None` takes the model's own."""

    labels: Iterable[object] | None
    device: Any
    max_length: int | None
    multi_label: bool | None
    threshold: float
    dtype: Any = None
    renames: Mapping[object, object] = field(default_factory=dict)
    """`labels`, if that was a dict."""

    def __post_init__(self) -> None:
        if not isinstance(self.threshold, numbers.Real) or not 0 < self.threshold < 1:
            raise ValueError(f"threshold is {self.threshold!r}. Pass a number between 0 and 1.")
        if self.multi_label not in (None, True, False):
            raise TypeError(f"multi_label is {self.multi_label!r}. Pass True, False or None.")
        if isinstance(self.labels, str | set) or not isinstance(self.labels, Iterable | None):
            raise TypeError(
                f"labels is {self.labels!r}. Pass a list, in the order of the classes, or a dict "
                "from the model's names to yours."
            )
        if isinstance(self.labels, Mapping):
            vars(self).update(labels=None, renames=dict(self.labels))
        elif self.labels is not None:
            vars(self)["labels"] = tuple(self.labels)
        vars(self)["dtype"] = checked_dtype(self.dtype)

    def or_else(self, **own: Any) -> "Deployment":
        """With the model's own settings where the user gave none."""
        return replace(self, **{key: own[key] for key in own if getattr(self, key) is None})

    @property
    def chosen_device(self) -> str | None:
        return None if self.device is None else str(choose_device(self.device))

    def head(self, labels: tuple[str, ...]) -> Head:
        return Head(labels, bool(self.multi_label), float(self.threshold))

    def label_names(self, default: Iterable[object] = ()) -> tuple[str, ...]:
        return tuple(str(label) for label in (default if self.labels is None else self.labels))

    def renamed(self, own: Sequence[str]) -> tuple[str, ...]:
        names = list(own)
        for old, new in self.renames.items():
            if (index := class_index(old, own)) is None:
                raise ValueError(
                    f"labels= renames {old!r}, and the model's classes are {list(own)}. Pass a "
                    "dict from these, or from their indices, to your names."
                )
            names[index] = str(new)
        return tuple(names)


def numbered(count: int) -> tuple[str, ...]:
    return tuple(f"LABEL_{i}" for i in range(count))


def class_index(answer: object, labels: Sequence[str]) -> int | None:
    """The class that a label or an index means. Labels that are all numbers are never indices."""
    if str(answer) in labels:
        return labels.index(str(answer))
    if not isinstance(answer, numbers.Integral | np.bool_):
        return None
    number = int(answer)
    if all(_WHOLE_NUMBER.fullmatch(label) for label in labels):
        return labels.index(str(number)) if str(number) in labels else None
    return number if 0 <= number < len(labels) else None


def own_labels(own: Sequence[str], deployment: Deployment) -> tuple[str, ...]:
    """A name for each of the model's classes. A list names only those that have none."""
    if deployment.labels is None:
        return deployment.renamed(own)
    given = deployment.label_names()
    if len(given) != len(own):
        raise ValueError(
            f"There are {len(given)} labels for the model's {len(own)} classes {list(own)}. Pass "
            "one for each, in that order."
        )
    # Numbers say nothing of meaning, unless they are the very same ones.
    is_same = sorted(map(str.casefold, own)) == sorted(map(str.casefold, given))
    return _matched(dict(enumerate(own)) if is_same else _named(own), given)


def logit_head(own: Sequence[str], deployment: Deployment) -> Head:
    """One logit makes a binary head, and with no name it is a score, such as a reranker's."""
    if len(own) > 1:
        return deployment.head(own_labels(own, deployment))
    threshold, given = float(deployment.threshold), deployment.label_names()
    if len(given) == 2:
        return Head(_matched({1: own[0]} if _named(own) else {}, given), False, threshold)
    if not given and own[0] == "LABEL_0":
        return Head(deployment.renamed(("low", "high")), False, threshold, is_score=True)
    (label,) = own_labels(own, deployment) if given else own
    return Head(deployment.renamed((f"not {label}", label)), False, threshold)


def class_log_odds(logits: Tensor, head: Head) -> Tensor:
    """log(p / (1 − p)) for each of the head's classes, with no probability to saturate."""
    if head.multi_label:
        return torch.cat([logits, -logits], dim=1)
    if logits.shape[1] == 1:
        return torch.cat([-logits, logits], dim=1)
    return softmax_log_odds(logits)


def _named(own: Sequence[str]) -> dict[int, str]:
    """The classes with a name of their own. Numbers are names too if they are out of order."""
    if tuple(own) == ("False", "True"):
        return {}
    found = {i: int(match[1]) for i, name in enumerate(own) if (match := _NUMBER.fullmatch(name))}
    counted = found if list(found.values()) == sorted(found.values()) else {}
    return {i: name for i, name in enumerate(own) if i not in counted and own.count(name) == 1}


def _matched(named: Mapping[int, str], given: tuple[str, ...]) -> tuple[str, ...]:
    """The given labels, with each that a class already has in that class's place."""
    if len(set(given)) < len(given):
        return given  # The head refuses them.
    placed, rest = dict[int, str](), list(given)
    for spelling in (str, str.casefold):
        for i, name in named.items():
            matches = [label for label in rest if spelling(label) == spelling(name)]
            if matches and i not in placed:
                placed[i] = matches[0]
                rest.remove(matches[0])
    if lost := [name for i, name in named.items() if i not in placed]:
        entries = ", ".join(f"{name!r}: ..." for name in lost[:8])
        raise ValueError(
            f"The model has its own names, {lost}, and a list does not say which of yours means "
            f"which. Leave labels out, or rename them with a dict: labels={{{entries}}}."
        )
    labels = tuple(placed[i] if i in placed else rest.pop(0) for i in range(len(given)))
    if labels != given:
        ModelWarning.warn(
            f"labels= has the model's classes in another order. The model's own is kept, so that "
            f"each keeps its meaning, and an index counts in it: {list(labels)}."
        )
    return labels
