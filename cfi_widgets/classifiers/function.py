"""Any function from a list of texts to class probabilities, or to labels."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers import function_output
from cfi_widgets.classifiers.deployment import Deployment
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.labels import numbered, own_labels
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.models.batching import Batcher, choose_device
from cfi_widgets.text.segments import Segments, Text, as_text

# A function's texts have no token count. This length gives it batches of 64.
_NOMINAL_LENGTH = 32
_NO_MEMORY = "The classifier ran out of memory on one text. Shorten it, or free some memory."
_CERTAIN = (
    "The classifier gave a probability of exactly 0 or 1, which has no logit, so "
    f"±{function_output.CERTAIN:.1f} stands for it and the scores' size is arbitrary. Use "
    "output='probability', or return the probabilities of all classes, unrounded."
)


def load_function(model: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    if not callable(model) or isinstance(model, torch.nn.Module):
        return None
    refuse_token_options(tokenizer, deployment)
    owner = getattr(model, "__self__", model)
    return FunctionClassifier(model, owner, deployment, getattr(owner, "classes_", ()))


def refuse_token_options(tokenizer: Any, deployment: Deployment) -> None:
    if tokenizer is not None or deployment.max_length is not None:
        raise ValueError(
            "tokenizer and max_length are for transformers models. A function receives whole "
            "texts, so leave both out."
        )


class FunctionClassifier(Classifier):
    """Holds no lock: the threads of a pool call the function at the same time."""

    def __init__(
        self,
        function: Callable[[list[Text]], Any],
        owner: object,
        deployment: Deployment,
        classes: Sequence[object] = (),
    ) -> None:
        """`owner` is the model, and `classes` are its own names, in the order of its columns."""
        self.name = str(getattr(owner, "__name__", type(owner).__name__))
        self._function = function
        self._deployment = deployment
        self._device = None if deployment.device is None else str(choose_device(deployment.device))
        self._classes = tuple(map(str, classes))
        # The first release took names only from labels= and classes_.
        self._was_numbered = deployment.labels is None and not hasattr(owner, "classes_")
        self._head: Head | None = None
        if self._classes or deployment.label_names():
            self._name_classes(self._classes)
        self._precision = 0.0
        self._batcher = Batcher(no_memory=_NO_MEMORY)

    @property
    def head(self) -> Head:
        if self._head is None:
            raise ValueError("A function's classes are not known yet. Pass labels=[...].")
        return self._head

    @property
    def device(self) -> str | None:
        """Where the generator's models go. The function runs wherever it likes."""
        return self._device

    @property
    def rounding(self) -> float:
        return max(1e-4, 2 * self._precision)

    def log_odds(self, texts: Sequence[Segments]) -> list[Floats]:
        return self._batcher.run(
            lambda batch: self._pass([as_text(texts[i]) for i in batch]),
            [_NOMINAL_LENGTH] * len(texts),
            torch.device("cpu"),
        )

    def logit_notes(self, log_odds: Sequence[float]) -> tuple[str, ...]:
        is_certain = np.isclose(np.abs(log_odds), function_output.CERTAIN, rtol=0, atol=1e-6).any()
        return (_CERTAIN,) if is_certain else ()

    def _pass(self, texts: list[Text]) -> list[Floats]:
        output = self._in_class_order(self._function(texts))
        multi_label = bool(self._deployment.multi_label)
        known = self._classes or self._deployment.label_names()
        p = function_output.probabilities(output, len(texts), known, multi_label)
        if self._head is None:
            self._name_classes(numbered(p.shape[1]))
        if p.shape[1] != len(self.head.labels):
            raise ValueError(
                f"The classifier returned {p.shape[1]} classes, and its labels are "
                f"{list(self.head.labels)}. Pass one label for each class."
            )
        self._precision = function_output.precision_of(output)
        return list(function_output.log_odds(p, multi_label, self._precision))

    def _in_class_order(self, output: Any) -> Any:
        """A table's columns name its classes, in whatever order each call returns them."""
        names = list(getattr(output, "columns", ()))
        if len(names) < 2 or not all(isinstance(name, str) for name in names):
            return output
        if not self._classes:
            given = self._deployment.label_names()
            own = given if sorted(given) == sorted(names) else tuple(names)
            self._name_classes(own)
            self._classes = own
        return output[list(self._classes)] if sorted(names) == sorted(self._classes) else output

    def _name_classes(self, own: tuple[str, ...]) -> None:
        deployment = self._deployment
        labels = own_labels(own, deployment) if own else deployment.label_names()
        multi_label, threshold = bool(deployment.multi_label), float(deployment.threshold)
        former = numbered(len(labels)) if self._was_numbered else ()
        self._head = Head(labels, multi_label, threshold, former_labels=former)
