"""Which methods a classifier can serve, and which it gets when the user names none."""

from dataclasses import replace
from typing import Any
from weakref import WeakSet

from cfi_widgets.arguments import check_strings
from cfi_widgets.classifiers.gates.check import check_gates
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.methods import METHODS
from cfi_widgets.methods.case import Case
from cfi_widgets.warn import ModelWarning

_LEAST_PASSES_AN_EDIT = 4

_told: WeakSet[Classifier] = WeakSet()


class Named(tuple[str, ...]):
    """Methods that the user named. They run as they are, and nothing stands in for one."""


def usable_methods(classifier: Classifier) -> tuple[str, ...]:
    return tuple(name for name in METHODS if name != "ig" or not _why_no_ig(classifier))


def choose_methods(methods: Any, classifier: Classifier, *, has_steps: bool) -> tuple[str, ...]:
    if methods is None:
        return (*_defaults(classifier), *(["tigtec"] if has_steps else []))
    names = Named(dict.fromkeys(check_strings("methods", methods)))
    if not names or not set(names) <= set(METHODS):
        raise ValueError(f"methods is {list(names)}. Name one or more of {list(METHODS)}.")
    if "ig" in names and (reason := _why_no_ig(classifier)):
        raise ValueError(f"{reason} Use methods=['shapley'].")
    return names


def in_place_of_ig(case: Case) -> Case:
    """A budget that was meant for IG-CFI may be too small for the Shapley values in its place."""
    if case.max_passes is None or case.passes.classifier.gradients is None:
        return case
    return replace(case, max_passes=max(case.max_passes, _LEAST_PASSES_AN_EDIT * case.size))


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
