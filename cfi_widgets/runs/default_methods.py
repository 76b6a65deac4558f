"""Which methods a classifier can serve, and which it gets when the user names none."""

from typing import Any

from cfi_widgets.arguments import check_strings
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.methods import METHODS


def usable_methods(classifier: Classifier) -> tuple[str, ...]:
    return tuple(name for name in METHODS if name != "ig" or classifier.gradients)


def choose_methods(methods: Any, classifier: Classifier, *, has_steps: bool) -> tuple[str, ...]:
    if methods is None:
        main = "ig" if classifier.gradients else "shapley"
        return (main, "tigtec") if has_steps else (main,)
    names = tuple(dict.fromkeys(check_strings("methods", methods)))
    if not names or not set(names) <= set(METHODS):
        raise ValueError(f"methods is {list(names)}. Name one or more of {list(METHODS)}.")
    if not set(names) <= set(usable_methods(classifier)):
        raise ValueError(
            "'ig' needs the gradients of a transformers model with a fast tokenizer, and this "
            "classifier gives none. Use methods=['shapley']."
        )
    return names
