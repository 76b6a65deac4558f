"""The options of one explanation, checked before any pass is made."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from cfi_widgets.arguments import check_count
from cfi_widgets.text.units import UNITS

_OUTPUTS = ("probability", "logit", "margin")


@dataclass(frozen=True)
class Options:
    output: str = "probability"
    ig_steps: int | None = None
    locked: tuple[str | re.Pattern[str], ...] = ()
    max_passes: int | None = None
    seed: int = 0
    unit: str = "word"

    @classmethod
    def checked(
        cls, output: Any, ig_steps: Any, locked: Any, max_passes: Any, seed: Any, unit: Any = "word"
    ) -> "Options":
        if output not in _OUTPUTS:
            raise ValueError(f"output is {output!r}. Pass one of {list(_OUTPUTS)}.")
        if unit not in UNITS:
            raise ValueError(f"unit is {unit!r}. Pass one of {list(UNITS)}.")
        return cls(
            output,
            None if ig_steps is None else check_count("ig_steps", ig_steps, least=2),
            _checked_locks(locked),
            None if max_passes is None else check_count("max_passes", max_passes),
            check_count("seed", seed, least=0),
            unit,
        )

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Options":
        """The options that an explanation was made with."""
        return cls.checked(**{key: settings.get(key, value) for key, value in vars(cls()).items()})

    def as_settings(self) -> dict[str, object]:
        """The default unit is left out, as it is in saved files and checkpoints."""
        locked = tuple(
            lock if isinstance(lock, str) else {"pattern": lock.pattern, "flags": lock.flags}
            for lock in self.locked
        )
        settings = vars(self) | {"locked": locked}
        return {
            name: value for name, value in settings.items() if (name, value) != ("unit", "word")
        }


def _checked_locks(locked: Any) -> tuple[str | re.Pattern[str], ...]:
    """A pattern may also come as the settings hold it."""
    is_many = isinstance(locked, Iterable) and not isinstance(locked, str)
    given = list(locked) if is_many else [locked]
    if isinstance(locked, set | frozenset):
        given.sort(key=str)
    locks = tuple(re.compile(**lock) if isinstance(lock, Mapping) else lock for lock in given)
    if all(
        isinstance(lock.pattern if isinstance(lock, re.Pattern) else lock, str) for lock in locks
    ):
        return locks
    raise TypeError(
        f"locked is {locked!r}. Pass a list of strings, or of re.compile(...) patterns."
    )
