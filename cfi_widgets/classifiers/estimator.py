"""An object in scikit-learn's manner, such as a pipeline or a SetFit model."""

import numbers
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.classifiers.function import FunctionClassifier, plain, refuse_token_options
from cfi_widgets.classifiers.head import decided
from cfi_widgets.classifiers.labels import Deployment, class_index, numbered
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.models.batching import device_lock, is_out_of_memory
from cfi_widgets.text.segments import Segments, Text, as_text
from cfi_widgets.warn import Caveat, ModelWarning

_METHODS = ("predict_proba", "decision_function", "predict")
_REMEMBERED = 8_192
# In these, `predict` is the top of `predict_proba`, so asking both would only double the work.
_PREDICT_THEIR_TOP_CLASS = (
    "sklearn.linear_model._logistic",
    "sklearn.naive_bayes",
    "sklearn.calibration",
    "sklearn.tree",
    "sklearn.ensemble._forest",
    "sklearn.neural_network",
    "setfit",
)
# These leave the decision to the estimator that they hold.
_WRAPPERS = ("sklearn.pipeline", "sklearn.model_selection._search", "sklearn.multi", "setfit")
# A proxy has every attribute that it is asked for, and so has no last layer.
_DEEPEST = 8
_UNCALIBRATED = ModelWarning.about(
    "uncalibrated",
    "The estimator has no predict_proba, so the probabilities are a sigmoid or a softmax of its "
    "decision_function, and are not calibrated. With two classes, output='logit' is its own "
    "score. For real probabilities, fit it in a CalibratedClassifierCV.",
)
_DISAGREE = ModelWarning.about(
    "disagrees",
    "The model's predict and predict_proba disagree on a text: the label that it predicts is not "
    "the one that its probabilities give. Labels and flips follow predict, and scores follow the "
    "probabilities. If it decides by a threshold, pass that as threshold=.",
)


def load_estimator(model: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    owner, method = getattr(model, "__self__", None), getattr(model, "__name__", None)
    if owner is None or method not in _METHODS or getattr(owner, method, None) != model:
        # An object that can be called is a function, unless it has predict_proba.
        offered = _METHODS[:1] if callable(model) else _METHODS
        owner, method = model, next((m for m in offered if callable(getattr(model, m, None))), None)
    if method is None:
        return None
    refuse_token_options(tokenizer, deployment)
    return EstimatorClassifier(owner, method, deployment)


class EstimatorClassifier(FunctionClassifier):
    def __init__(self, model: Any, method: str, deployment: Deployment) -> None:
        self._model, self._method = model, method
        layers = _layers(model)
        self._columns = _wanted_columns(model)
        self._has_answered = False
        # SetFit's encoder has a tokenizer that two threads cannot share.
        self._turn = threading.RLock() if hasattr(model, "model_body") else None
        # A threshold that the user gives is the rule, whatever the estimator's is.
        self._asks_predict = (
            deployment.threshold == 0.5
            and method != "predict"
            and hasattr(model, "predict")
            and _may_overrule_its_probabilities(layers)
        )
        self._has_predicted = False
        self._disputed: deque[Text] = deque(maxlen=_REMEMBERED)
        if deployment.threshold == 0.5 and (bar := _threshold(layers[-1], method)):
            deployment = replace(deployment, threshold=bar)
        deployment = deployment.or_else(multi_label=any(map(_is_multi_label, layers)))
        fitted = _fitted_classes(layers)
        declared = _declared_labels(model, fitted)
        if len(deployment.label_names(declared)) != len(declared):
            declared = ()
        self._labels_are_a_guess = bool(declared) and not fitted and deployment.labels is None
        super().__init__(self._scores, model, deployment, declared or fitted)
        if method == "decision_function":
            self.warnings = (_UNCALIBRATED,)
            if len(fitted) > 2 and getattr(layers[-1], "decision_function_shape", None) == "ovo":
                raise ValueError(
                    "The estimator scores pairs of classes. Set its decision_function_shape to "
                    "'ovr'."
                )

    def notes(self, texts: Sequence[Segments]) -> tuple[Caveat, ...]:
        disputed = set(self._disputed.copy())
        return (_DISAGREE,) if any(as_text(text) in disputed for text in texts) else ()

    def _pass(self, texts: list[Text]) -> list[Floats]:
        rows = super()._pass(texts)
        predicted = self._predicted(texts) if self._asks_predict else None
        for i, own in enumerate(predicted or ()):
            if not all(self.head.holds(rows[i], c) for c in own):
                # To break a tie in another way is not to disagree.
                nudged = rows[i] + np.where(np.isin(range(len(rows[i])), own), 1e-6, -1e-6)
                if not all(self.head.holds(nudged, c) for c in own):
                    self._disputed.append(texts[i])
                rows[i] = decided(rows[i], own)
        return rows

    def _scores(self, texts: list[Text]) -> Any:
        try:
            output = self._call(self._method, texts)
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            is_fitted = self._columns or hasattr(self._model, "n_features_in_")
            if self._has_answered or not is_fitted:
                raise
            raise ValueError(self._cannot_read_texts(error)) from error
        if self._labels_are_a_guess and not self._has_answered:
            # An attribute called `labels` that does not fit the columns is something else.
            shape = np.shape(plain(output))
            if len(shape) == 2 and max(shape[1], 2) != len(self._classes):
                self._classes, self._head = (), None
        self._has_answered = True
        if self._method != "decision_function":
            return output
        scores = np.asarray(plain(output), dtype=np.float64).reshape(len(texts), -1)
        if self._deployment.multi_label:
            return sigmoid(scores)
        return softmax(np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores, axis=1)

    def _predicted(self, texts: list[Text]) -> list[tuple[int, ...]] | None:
        """For each text the classes that `predict` gives, or None if it is not of that kind."""
        try:
            output = np.asarray(plain(self._call("predict", texts)))
        except Exception as error:
            if self._has_predicted or is_out_of_memory(error):
                raise
            return None
        self._has_predicted, count = True, len(self.head.labels)
        if self.head.multi_label:
            if output.shape == (len(texts), count) and np.isin(output, (0, 1)).all():
                return [tuple(i if on else i + count for i, on in enumerate(r)) for r in output]
        elif output.shape in ((len(texts),), (len(texts), 1)):
            names = self._classes or self.head.labels
            found = [class_index(answer, names) for answer in output.ravel()]
            if None not in found:
                return [(index,) for index in found if index is not None]
        self._asks_predict = False
        return None

    def _call(self, method: str, texts: list[Text]) -> Any:
        inputs: Any = texts
        rows = [(text,) if isinstance(text, str) else text for text in texts]
        if all(len(row) == len(self._columns) for row in rows):
            inputs = pd.DataFrame(rows, columns=self._columns)
        with device_lock(getattr(self._model, "device", None), self._turn), torch.no_grad():
            return getattr(self._model, method)(inputs)

    def _cannot_read_texts(self, error: Exception) -> str:
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
        if self._columns:
            return (
                f"The estimator reads a DataFrame with the columns {self._columns[:8]} ({cause}). "
                "Pass a function that builds it from the texts and fixed values for the rest, as "
                f"in lambda texts: model.{self._method}(pd.DataFrame({{'text': texts, ...}})), "
                "with labels=model.classes_."
            )
        return (
            f"The estimator cannot read texts ({cause}). Pass the whole pipeline, as in "
            "make_pipeline(vectorizer, estimator), or a function that makes its features."
        )


def _layers(model: Any) -> list[Any]:
    """The model, and each estimator inside it down to the one that decides."""
    layers: list[Any] = []
    while model is not None and len(layers) < _DEEPEST:
        layers.append(model)
        steps = getattr(model, "steps", None)
        if isinstance(steps, list) and steps and isinstance(steps[-1], tuple):
            model = steps[-1][1]
        else:
            model = getattr(model, "best_estimator_", getattr(model, "model_head", None))
    return layers


def _is_multi_label(layer: Any) -> bool:
    return (
        _has_many_outputs(layer)
        or getattr(layer, "multilabel_", None) is True
        or isinstance(getattr(layer, "multi_target_strategy", None), str)
        or getattr(layer, "multitarget", None) is True
        or (getattr(layer, "out_activation_", None) == "logistic" and layer.n_outputs_ > 1)
    )


def _fitted_classes(layers: list[Any]) -> tuple[str, ...]:
    """The names of the columns of its probabilities, as it was fitted. May be empty."""
    fitted = next((layer for layer in layers if hasattr(layer, "classes_")), None)
    if not _has_many_outputs(fitted):
        return tuple(map(str, getattr(fitted, "classes_", ())))
    sizes = [len(output) for output in fitted.classes_]  # type: ignore[union-attr]
    if set(sizes) != {2}:
        raise ValueError(
            f"The estimator has {len(sizes)} outputs, of {sizes} classes. Explain one at a time, "
            "as in Explainer(lambda texts: model.predict_proba(texts)[0])."
        )
    return numbered(len(sizes))


def _declared_labels(model: Any, fitted: tuple[str, ...]) -> tuple[str, ...]:
    """SetFit's `labels`. They name a head's numbers; a head fitted on names keeps its own order."""
    labels = getattr(model, "labels", None)
    if not isinstance(labels, list | tuple) or len(set(map(str, labels))) < len(labels):
        return ()
    if hasattr(model, "classes_"):
        return ()
    if not fitted or fitted == numbered(len(labels)):
        return tuple(map(str, labels))
    if all(name.isdecimal() and int(name) < len(labels) for name in fitted):
        return tuple(str(labels[int(name)]) for name in fitted)
    return ()


def _threshold(last: Any, method: str) -> float | None:
    """The second class's bar, if one of scikit-learn's threshold classifiers has set it."""
    if not any(kind.__name__ == "BaseThresholdClassifier" for kind in type(last).__mro__):
        return None
    bar = getattr(last, "best_threshold_", getattr(last, "threshold", None))
    if not isinstance(bar, numbers.Real) or last.response_method not in ("auto", method):
        return None
    positive = getattr(last, "pos_label", None)
    with suppress(AttributeError):  # A tuned threshold is for the class that its metric is for.
        positive = last._curve_scorer._get_pos_label()
    value = float(sigmoid(float(bar))) if method == "decision_function" else float(bar)
    value = 1 - value if positive is not None and positive == last.classes_[0] else value
    return value if 0 < value < 1 else None


def _may_overrule_its_probabilities(layers: list[Any]) -> bool:
    *wrappers, last = layers
    if not all(type(layer).__module__.startswith(_WRAPPERS) for layer in wrappers):
        return True
    if type(last).__module__.startswith(_WRAPPERS):
        last = getattr(last, "estimator", last)
    return not type(last).__module__.startswith(_PREDICT_THEIR_TOP_CLASS)


def _wanted_columns(model: Any) -> list[str]:
    """The columns that it reads, if it was fitted on a DataFrame."""
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    first = getattr(model, "best_estimator_", model)
    while names and hasattr(first, "steps"):
        first = first.steps[0][1]
    used: set[object] = set()
    for _, transformer, columns in getattr(first, "transformers_", ()):
        if not (isinstance(transformer, str) and transformer == "drop"):
            used.update(np.ravel(columns).tolist())
    return [name for name in names if name in used] if used and used <= set(names) else names


def _has_many_outputs(model: Any) -> bool:
    fitted = getattr(model, "classes_", None)
    return isinstance(fitted, list) and bool(fitted) and isinstance(fitted[0], np.ndarray)
