"""Which methods a classifier can serve, and which it gets when the user names none."""

from typing import Any
from weakref import WeakSet

from cfi_widgets.arguments import check_strings
from cfi_widgets.classifiers.gates.check import check_gates
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.methods import METHODS
from cfi_widgets.warn import ModelWarning

_told: WeakSet[Classifier] = WeakSet()


def usable_methods(classifier: Classifier) -> tuple[str, ...]:
    return tuple(name for name in METHODS if name != "ig" or not _why_no_ig(classifier))


def choose_methods(methods: Any, classifier: Classifier, *, has_steps: bool) -> tuple[str, ...]:
    if methods is None:
        return (*_defaults(classifier), *(["tigtec"] if has_steps else []))
    names = tuple(dict.fromkeys(check_strings("methods", methods)))
    if not names or not set(names) <= set(METHODS):
        raise ValueError(f"methods is {list(names)}. Name one or more of {list(METHODS)}.")
    if "ig" in names and (reason := _why_no_ig(classifier)):
        raise ValueError(f"{reason} Use methods=['shapley'].")
    return names


def _defaults(classifier: Classifier) -> tuple[str, ...]:
    if classifier.gradients is None:
        return ("shapley",)
    if reason := _why_no_ig(classifier):
        _say_once(classifier, f"{reason} The default method is 'shapley', which scores real texts.")
        return ("shapley",)
    if check_gates(classifier).exact:
        return ("ig",)
    _say_once(
        classifier,
        "IG-CFI cannot follow this model exactly, so the default method is 'shapley', which scores "
        "real texts.",
    )
    return ("shapley",)


def _why_no_ig(classifier: Classifier) -> str | None:
    if classifier.gradients is None:
        return (
            "'ig' needs the gradients of a transformers model with a fast tokenizer, and this "
            "classifier gives none."
        )
    failure = check_gates(classifier).failure
    return failure and f"IG-CFI ('ig') cannot run on this model ({failure})."


def _say_once(classifier: Classifier, message: str) -> None:
    if classifier not in _told:
        _told.add(classifier)
        ModelWarning.warn(message)
