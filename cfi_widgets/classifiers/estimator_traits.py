"""What a fitted scikit-learn or SetFit model tells of its classes, its inputs and its rule."""

import numbers
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from cfi_widgets.arrays import sigmoid
from cfi_widgets.classifiers.labels import numbered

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


def layers(model: Any) -> Iterator[Any]:
    """The model, and each estimator inside it down to the one that decides."""
    for _ in range(_DEEPEST):
        if model is None:
            return
        yield model
        steps = getattr(model, "steps", None)
        if isinstance(steps, list) and steps and isinstance(steps[-1], tuple):
            model = steps[-1][1]
        else:
            model = getattr(model, "best_estimator_", getattr(model, "model_head", None))


def is_multi_label(model: Any) -> bool:
    return any(
        _has_many_outputs(layer)
        or getattr(layer, "multilabel_", None) is True
        or isinstance(getattr(layer, "multi_target_strategy", None), str)
        or getattr(layer, "multitarget", None) is True
        or (getattr(layer, "out_activation_", None) == "logistic" and layer.n_outputs_ > 1)
        for layer in layers(model)
    )


def classes(model: Any) -> tuple[str, ...]:
    """The names of the columns of its probabilities, as it was fitted. May be empty."""
    fitted = next((layer for layer in layers(model) if hasattr(layer, "classes_")), None)
    if not _has_many_outputs(fitted):
        return tuple(map(str, getattr(fitted, "classes_", ())))
    sizes = [len(output) for output in fitted.classes_]  # type: ignore[union-attr]
    if set(sizes) != {2}:
        raise ValueError(
            f"The estimator has {len(sizes)} outputs, of {sizes} classes. Explain one at a time, "
            "as in Explainer(lambda texts: model.predict_proba(texts)[0])."
        )
    return numbered(len(sizes))


def declared_labels(model: Any, fitted: tuple[str, ...]) -> tuple[str, ...]:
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


def threshold(model: Any, method: str) -> float | None:
    """The second class's bar, if one of scikit-learn's threshold classifiers has set it."""
    *_, last = layers(model)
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


def may_overrule_its_probabilities(model: Any) -> bool:
    *wrappers, last = layers(model)
    if not all(type(layer).__module__.startswith(_WRAPPERS) for layer in wrappers):
        return True
    if type(last).__module__.startswith(_WRAPPERS):
        last = getattr(last, "estimator", last)
    return not type(last).__module__.startswith(_PREDICT_THEIR_TOP_CLASS)


def wanted_columns(model: Any) -> list[str]:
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
