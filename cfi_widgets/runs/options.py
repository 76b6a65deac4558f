"""The options of one explanation, checked before any pass is made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from cfi_widgets.arguments import check_count
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.methods import METHODS

_OUTPUTS = ("probability", "logit")


@dataclass(frozen=True)
class Options:
    output: str = "probability"
    ig_steps: int | None = None
    locked: tuple[str, ...] = ()
    max_passes: int | None = None
    seed: int = 0

    @classmethod
    def checked(
        cls, output: Any, ig_steps: Any, locked: Any, max_passes: Any, seed: Any
    ) -> "Options":
        if output not in _OUTPUTS:
            raise ValueError(f"output is {output!r}. Pass one of {list(_OUTPUTS)}.")
        return cls(
            output,
            None if ig_steps is None else check_count("ig_steps", ig_steps, least=2),
            _strings("locked", locked),
            None if max_passes is None else check_count("max_passes", max_passes),
            check_count("seed", seed, least=0),
        )

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Options":
        """The options that an explanation was made with."""
        return cls.checked(**{key: settings.get(key, value) for key, value in vars(cls()).items()})


def usable_methods(classifier: Classifier) -> tuple[str, ...]:
    return tuple(name for name in METHODS if name != "ig" or classifier.gradients)


def choose_methods(methods: Any, classifier: Classifier, *, has_steps: bool) -> tuple[str, ...]:
    if methods is None:
        main = "ig" if classifier.gradients else "shapley"
        return (main, "tigtec") if has_steps else (main,)
    names = tuple(dict.fromkeys(_strings("methods", methods)))
    if not names or not set(names) <= set(METHODS):
        raise ValueError(f"methods is {list(names)}. Name one or more of {list(METHODS)}.")
    if not set(names) <= set(usable_methods(classifier)):
        raise ValueError(
            "'ig' needs the gradients of a transformers model with a fast tokenizer, and this "
            "classifier gives none. Use methods=['shapley']."
        )
    return names


def _strings(name: str, value: Any) -> tuple[str, ...]:
    values = (value,) if isinstance(value, str) else value
    if isinstance(values, Iterable):
        values = tuple(values)
        if all(isinstance(item, str) for item in values):
            return tuple(sorted(values) if isinstance(value, set | frozenset) else values)
    raise TypeError(f"{name} is {value!r}. Pass a list of strings.")
