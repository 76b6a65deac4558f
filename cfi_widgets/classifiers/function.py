"""Any function from a list of texts to an array of class probabilities."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.deployment import Deployment
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.models.batching import Batcher, choose_device
from cfi_widgets.text.segments import Segments, Text, as_text

# Keeps the log-odds of a probability of 0 or 1 finite.
_LEAST_PROBABILITY = 1e-12
# Wide enough for probabilities that were rounded, or computed in half precision.
_SUM_TOLERANCE = 0.02
# A function's texts have no token count. This length gives it batches of 64.
_NOMINAL_LENGTH = 32


def load_function(model: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    function = getattr(model, "predict_proba", model)
    if not callable(function) or isinstance(function, torch.nn.Module):
        return None
    if tokenizer is not None or deployment.max_length is not None:
        raise ValueError(
            "tokenizer and max_length are for transformers models. A function receives whole "
            "texts, so leave both out."
        )
    owner = getattr(function, "__self__", model)
    return FunctionClassifier(
        function,
        getattr(owner, "__name__", type(owner).__name__),
        deployment.label_names(getattr(owner, "classes_", ())),
        bool(deployment.multi_label),
        float(deployment.threshold),
        None if deployment.device is None else str(choose_device(deployment.device)),
    )


class FunctionClassifier(Classifier):
    def __init__(
        self,
        function: Callable[[list[Text]], Any],
        name: str,
        labels: tuple[str, ...] | None,
        multi_label: bool,
        threshold: float,
        device: str | None,
    ) -> None:
        self.name = name
        self._function = function
        self._device = device
        self._multi_label = multi_label
        self._threshold = threshold
        self._head = Head(labels, multi_label, threshold) if labels else None
        self._lock = threading.RLock()
        self._batcher = Batcher()

    @property
    def head(self) -> Head:
        if self._head is None:
            raise ValueError("A function's classes are not known yet. Pass labels=[...].")
        return self._head

    @property
    def device(self) -> str | None:
        """Where the generator's models go. The function runs wherever it likes."""
        return self._device

    def log_odds(self, texts: Sequence[Segments]) -> list[Floats]:
        return self._batcher.run(
            lambda batch: list(self._pass([as_text(texts[i]) for i in batch])),
            [_NOMINAL_LENGTH] * len(texts),
            torch.device("cpu"),
        )

    def _pass(self, texts: list[Text]) -> Floats:
        with self._lock:
            p = self._checked(self._function(texts), len(texts))
        log_odds = np.log(p.clip(_LEAST_PROBABILITY)) - np.log((1 - p).clip(_LEAST_PROBABILITY))
        return np.hstack([log_odds, -log_odds]) if self._multi_label else log_odds

    def _checked(self, output: Any, count: int) -> Floats:
        wanted = f"It must return one row of class probabilities for each of the {count} text(s)"
        if isinstance(output, torch.Tensor):
            output = output.detach().cpu().double()
        try:
            p = np.asarray(output)
            p = p.astype(np.float64, casting="unsafe" if p.dtype == object else "same_kind")
        except (TypeError, ValueError):
            raise ValueError(
                f"The classifier returned {repr(output)[:80]}, which is no array of numbers. "
                f"{wanted}, as predict_proba does."
            ) from None
        if p.ndim not in (1, 2) or len(p) != count or not p.size:
            raise ValueError(f"The classifier returned an array of shape {p.shape}. {wanted}.")
        if not np.isfinite(p).all():
            raise ValueError(f"The classifier returned NaN or infinity. {wanted}.")
        if p.ndim == 1 and np.asarray(output).dtype.kind in "iub":
            raise ValueError(f"The classifier returned labels, not probabilities. {wanted}.")
        if p.min() < -1e-6 or p.max() > 1 + 1e-6:
            raise ValueError(
                f"The classifier returned values from {p.min():.3g} to {p.max():.3g}, which are "
                "not probabilities. Apply a softmax or a sigmoid to them."
            )
        p = p.reshape(count, -1)
        if not self._multi_label:
            p = np.hstack([1 - p, p]) if p.shape[1] == 1 else p
            worst = max(p.sum(axis=1), key=lambda total: abs(total - 1))
            if abs(worst - 1) > _SUM_TOLERANCE:
                raise ValueError(
                    f"The classifier's probabilities for a text add up to {worst:.3g}, not 1. "
                    "Normalise them, or pass multi_label=True if its labels are independent."
                )
        if self._head is None:
            labels = tuple(f"LABEL_{i}" for i in range(p.shape[1]))
            self._head = Head(labels, self._multi_label, self._threshold)
        if p.shape[1] != len(self._head.labels):
            raise ValueError(
                f"The classifier returned {p.shape[1]} classes, and its labels are "
                f"{list(self._head.labels)}. Pass one label for each class."
            )
        return p
