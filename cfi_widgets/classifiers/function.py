"""A model that can only be called: a function from texts to probabilities, or a whole pipeline."""

import numbers
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.labels import Deployment, class_index, numbered, own_labels
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.models.batching import Batcher, device_lock
from cfi_widgets.models.calling import parameters_of
from cfi_widgets.models.pretrained import is_pipeline, own_steps
from cfi_widgets.text.segments import Segments, Text, as_text
from cfi_widgets.warn import Caveat, ModelWarning

# A function's texts have no token count. This length gives it batches of 64.
_NOMINAL_LENGTH = 32
_NO_MEMORY = "The classifier ran out of memory on one text. Shorten it, or free some memory."
# Wide enough for probabilities that were rounded, or computed in half precision.
_SUM_TOLERANCE = 0.02
# Stands for a probability of 0, whose log-odds would be infinite.
_ZERO = 1e-12
CERTAIN = float(-np.log(_ZERO))
"""The log-odds of a probability of exactly 1."""
_CERTAIN = ModelWarning.about(
    "certain",
    "The classifier gave a probability of exactly 0 or 1, which has no logit, so "
    f"±{CERTAIN:.1f} stands for it and the scores' size is arbitrary. Use "
    "output='probability', or return the probabilities of all classes, unrounded.",
)


def load_function(model: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    if not callable(model) or isinstance(model, torch.nn.Module):
        return None
    refuse_token_options(tokenizer, deployment)
    owner = getattr(model, "__self__", model)
    return FunctionClassifier(model, owner, deployment, getattr(owner, "classes_", ()))


def load_own_pipeline(pipeline: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    """A pipeline with steps of its own is more than its model, so it is called as it is."""
    if not is_pipeline(pipeline) or not own_steps(pipeline):
        return None
    refuse_token_options(tokenizer, deployment)
    config, lock = pipeline.model.config, threading.Lock()
    settings = pipeline._preprocess_params | pipeline._postprocess_params
    options: dict[str, object] = {"top_k": None}
    takes = parameters_of(pipeline.postprocess).values()
    classes = tuple(str(config.id2label[i]) for i in range(config.num_labels))
    is_sigmoid = config.problem_type == "multi_label_classification"
    if function := settings.get("function_to_apply"):
        is_sigmoid = getattr(function, "value", function) == "sigmoid"
    if hasattr(pipeline, "entailment_id"):
        classes = deployment.label_names(settings.get("candidate_labels", ()))
        is_sigmoid = bool(settings.get("multi_label", deployment.multi_label))
        options = {"candidate_labels": list(classes), "multi_label": is_sigmoid}
    elif not any(p.name == "top_k" or p.kind is p.VAR_KEYWORD for p in takes):
        options = {}
    deployment = deployment.or_else(multi_label=is_sigmoid or len(classes) == 1)

    def scores(texts: list[Text]) -> list[list[float]]:
        inputs = [t if isinstance(t, str) else {"text": t[0], "text_pair": t[1]} for t in texts]
        with device_lock(pipeline.device, lock):  # Two threads cannot share its tokenizer.
            return [_scores_in(output, classes) for output in pipeline(inputs, **options)]

    return FunctionClassifier(scores, pipeline, deployment, classes)


def _scores_in(output: Any, classes: tuple[str, ...]) -> list[float]:
    try:
        if isinstance(output, dict) and "scores" in output:
            output = dict(zip(output["labels"], output["scores"], strict=True))
        elif isinstance(output, list):
            output = {entry["label"]: entry["score"] for entry in output}
        return [output[name] for name in classes]
    except (IndexError, KeyError, TypeError):
        raise ValueError(
            f"The pipeline has steps of its own, and returned {repr(output)[:80]}, which is not a "
            f"score for each of {list(classes)}. Pass a function that calls it and returns the "
            "probabilities of all classes."
        ) from None


def refuse_token_options(tokenizer: Any, deployment: Deployment) -> None:
    if tokenizer is not None or deployment.max_length is not None:
        raise ValueError(
            "tokenizer and max_length are for transformers models that are run here. This one "
            "receives whole texts, so leave both out."
        )


class FunctionClassifier(Classifier):
    """The threads of a pool call the function at the same time, unless its device is MPS."""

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
        self._device = deployment.chosen_device
        self._classes = tuple(map(str, classes))
        if self._classes or deployment.label_names():
            self._name_classes(self._classes)
        self._precision = 0.0
        self._batcher = Batcher(no_memory=_NO_MEMORY)

    @property
    def rounding(self) -> float:
        return max(1e-4, 2 * self._precision)

    def log_odds(self, texts: Sequence[Segments]) -> list[Floats]:
        with device_lock(self._device):
            return self._batcher.run(
                lambda batch: self._pass([as_text(texts[i]) for i in batch]),
                [_NOMINAL_LENGTH] * len(texts),
                torch.device("cpu"),
            )

    def logit_notes(self, log_odds: Sequence[float]) -> tuple[Caveat, ...]:
        is_certain = np.isclose(np.abs(log_odds), CERTAIN, rtol=0, atol=1e-6).any()
        return (_CERTAIN,) if is_certain else ()

    def _pass(self, texts: list[Text]) -> list[Floats]:
        output = self._in_class_order(self._function(texts))
        multi_label = bool(self._deployment.multi_label)
        known = self._classes or self._deployment.label_names()
        p = _probabilities(output, len(texts), known, multi_label)
        if self._head is None:
            self._name_classes(numbered(p.shape[1]))
        if p.shape[1] != len(self.head.labels):
            raise ValueError(
                f"The classifier returned {p.shape[1]} classes, and its labels are "
                f"{list(self.head.labels)}. Pass one label for each class."
            )
        self._precision = _precision_of(output)
        return list(_log_odds(p, multi_label, self._precision))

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
        labels = own_labels(own, self._deployment) if own else self._deployment.label_names()
        self._head = self._deployment.head(labels)


def _precision_of(output: Any) -> float:
    """The relative rounding error of the numbers. A list may hide that they were float32."""
    dtype: Any = getattr(output, "dtype", None)
    if isinstance(output, torch.Tensor) and output.is_floating_point():
        return max(float(torch.finfo(dtype).eps), 2**-23)
    return 2**-10 if isinstance(dtype, np.dtype) and dtype == np.float16 else 2**-23


def plain(output: Any) -> Any:
    if not isinstance(output, torch.Tensor):
        return output
    output = output.detach().cpu()  # MPS has no float64.
    return (output.double() if output.is_floating_point() else output).numpy()


def _probabilities(output: Any, count: int, labels: Sequence[str], multi_label: bool) -> Floats:
    """A row for each of `count` texts, with a column for each class."""
    output = plain(output)
    if (named := _named_labels(output, count, multi_label)) is not None:
        return _certainties(named, labels)
    wanted = f"It must return one row of class probabilities for each of the {count} text(s)"
    try:
        p = np.asarray(output)
        p = p.astype(np.float64, casting="unsafe" if p.dtype == object else "same_kind")
    except (TypeError, ValueError):
        raise ValueError(
            f"The classifier returned {repr(output)[:80]}, which is no array of numbers. "
            f"{wanted}, as predict_proba does."
        ) from None
    if multi_label and p.ndim == 3 and p.shape[2] == 2:
        # Each label's absence and presence: scikit-learn lists them by label, SetFit by text.
        by_label = isinstance(output, list) and isinstance(output[0], np.ndarray)
        p = p[..., 1].T if by_label else p[..., 1]
    if p.ndim not in (1, 2) or len(p) != count or not p.size:
        raise ValueError(f"The classifier returned an array of shape {p.shape}. {wanted}.")
    if not np.isfinite(p).all():
        raise ValueError(f"The classifier returned NaN or infinity. {wanted}.")
    if p.min() < -1e-6 or p.max() > 1 + 1e-6:
        raise ValueError(
            f"The classifier returned values from {p.min():.3g} to {p.max():.3g}, which are "
            "not probabilities. Apply a softmax or a sigmoid to them."
        )
    p = p.reshape(count, -1)
    if not multi_label:
        p = np.hstack([1 - p, p]) if p.shape[1] == 1 else p
        worst = max(p.sum(axis=1), key=lambda total: abs(total - 1))
        if abs(worst - 1) > _SUM_TOLERANCE:
            raise ValueError(
                f"The classifier's probabilities for a text add up to {worst:.3g}, not 1. "
                "Normalise them, or pass multi_label=True if its labels are independent."
            )
    return p


def _log_odds(p: Floats, multi_label: bool, precision: float) -> Floats:
    rest = 1 - p
    if not multi_label:
        # Near 1, a probability has lost the digits that the other classes' still hold.
        is_top = p > 0.5
        others = np.where(is_top, 0, p).sum(1, keepdims=True)
        rest = np.where(is_top & (np.abs(others - rest) <= 4 * precision), others, rest)
    odds: Floats = np.log(np.where(p > 0, p, _ZERO)) - np.log(np.where(rest > 0, rest, _ZERO))
    return np.hstack([odds, -odds]) if multi_label else odds


def _named_labels(output: Any, count: int, multi_label: bool) -> list[list[object]] | None:
    """For each text the labels that it was given, if that is what the output is."""
    is_listed = isinstance(output, list | tuple) or getattr(output, "ndim", None) == 1
    if not is_listed or len(output) != count:
        return None
    if not multi_label:
        kinds = str | numbers.Integral | np.bool_
        return [[a] for a in output] if all(isinstance(a, kinds) for a in output) else None
    rows = [[answer] if isinstance(answer, str) else answer for answer in output]
    if all(isinstance(row, list | tuple | set | frozenset) for row in rows):
        are_names = all(isinstance(answer, str) for row in rows for answer in row)
        return [list(row) for row in rows] if are_names else None
    return None


def _certainties(named: list[list[object]], labels: Sequence[str]) -> Floats:
    if not labels:
        raise ValueError(
            "The classifier returned labels, not probabilities. Pass all that it can return, as "
            "in Explainer(function, labels=['negative', 'positive'])."
        )
    p = np.zeros((len(named), len(labels)))
    for row, answers in zip(p, named, strict=True):
        for answer in answers:
            if (index := class_index(answer, labels)) is None:
                raise ValueError(
                    f"The classifier returned the label {str(answer)[:80]!r}, which is none of "
                    f"{list(labels)}. Add it to labels, or have the function return one of them."
                )
            row[index] = 1
    return p
