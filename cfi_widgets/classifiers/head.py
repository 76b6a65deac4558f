"""A classifier's labels, and the rule that turns its probabilities into a prediction."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.caching import cached_property


class _Decided(np.ndarray[Any, Any]):
    classes: tuple[int, ...] = ()


def decided(log_odds: Floats, classes: tuple[int, ...]) -> Floats:
    """The log-odds, marked with what the model's own rule predicts: a class for each decision."""
    marked = log_odds.view(_Decided)
    marked.classes = classes
    return marked


@dataclass(frozen=True)
class Head:
    """Every kind of head reports log(p / (1 − p)) for each of its `classes`."""

    labels: tuple[str, ...]
    multi_label: bool = False
    threshold: float = 0.5
    is_score: bool = False
    """The second class's log-odds is the model's one output, as a reranker's is."""

    def __post_init__(self) -> None:
        if len(set(self.classes)) != len(self.classes):
            raise ValueError(f"The labels {list(self.labels)} repeat. Pass distinct labels=[...].")
        if self.threshold != 0.5 and not self._uses_threshold:
            raise ValueError(
                f"threshold is for binary and multi-label heads, and this one picks one of "
                f"{len(self.labels)} classes. Leave threshold out, or pass multi_label=True."
            )

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """What can be a target. With several labels at once, losing one is a class too."""
        absences = (f"not {label}" for label in self.labels if self.multi_label)
        return (*self.labels, *absences)

    @property
    def _uses_threshold(self) -> bool:
        return self.multi_label or len(self.labels) == 2

    def index(self, target: object) -> int:
        if isinstance(target, str) and target in self.classes:
            return self.classes.index(target)
        is_index = isinstance(target, numbers.Integral) and not isinstance(target, bool)
        # Labels that are numbers, such as stars from 1 to 5, make a number mean two things.
        readings = {i for i, label in enumerate(self.labels) if str(target) in (str(i), label)}
        if is_index and len(readings) == 1:
            return readings.pop()
        if is_index and readings:
            raise ValueError(
                f"The target {target} is both a label and the index of another of "
                f"{list(self.labels)}. Pass the label as a string, such as '{target}'."
            )
        raise ValueError(
            f"Unknown target {target!r}. Use one of the labels {list(self.classes)}, or an "
            f"index from 0 to {len(self.labels) - 1}."
        )

    def name(self, target: object) -> str:
        return self.classes[self.index(target)]

    def bar(self, target: int) -> float:
        """The least probability at which the class can be predicted."""
        if not self._uses_threshold:
            return 1 / len(self.labels)
        is_positive = target < len(self.labels) if self.multi_label else target == 1
        return self.threshold if is_positive else 1 - self.threshold

    def predicted(self, log_odds: Floats, target: int) -> int:
        """The predicted class. A multi-label head answers for the target's label alone."""
        if isinstance(log_odds, _Decided) and log_odds.classes:
            return log_odds.classes[target % len(log_odds.classes)]
        if not self._uses_threshold:
            return int(np.argmax(log_odds))
        positive, negative = 1, 0
        if self.multi_label:
            positive = target % len(self.labels)
            negative = positive + len(self.labels)
        return positive if sigmoid(log_odds[positive]) > self.threshold else negative

    def holds(self, log_odds: Floats, target: int) -> bool:
        return self.predicted(log_odds, target) == target

    def default_target(self, original: Floats, counterfactual: Floats, *, raw: bool = False) -> int:
        """Of the classes not predicted for the original, the likeliest for the counterfactual.

        `raw` asks for the class whose logit is a scorer's own output, whichever way that moves.
        """
        if raw and self.is_score:
            return 1
        others = [c for c in range(len(self.classes)) if not self.holds(original, c)]
        return max(others, key=lambda c: (self.holds(counterfactual, c), counterfactual[c]))

    def rival(self, original: Floats, counterfactual: Floats, target: int) -> int | None:
        """The class that a margin is taken over: the source, or else the counterfactual's next.

        None where the target has one rival, so that its margin is its log-odds.
        """
        if self._uses_threshold:
            return None
        source = self.predicted(original, target)
        others = (c for c in range(len(self.classes)) if c != target)
        return source if source != target else max(others, key=counterfactual.__getitem__)

    def probabilities(self, log_odds: Floats) -> dict[str, float]:
        return dict(zip(self.labels, sigmoid(log_odds).tolist(), strict=False))
