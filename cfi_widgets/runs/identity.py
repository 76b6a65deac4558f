"""Tell one run from another: by its inputs, its settings, and what its models make of texts."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Generic

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.engine.engine import Engine
from cfi_widgets.engine.judge import blaming_the_judge
from cfi_widgets.results.files.storage import Header
from cfi_widgets.runs.inputs import Inputs
from cfi_widgets.runs.work import Task, Work
from cfi_widgets.text.segments import Segments

Probes = dict[str, list[float]]
"""A checkpoint's log-odds, under a role and the number of a text."""

_TRIES = 16
_LEAST_TOLERANCE = 0.01
# A hosted model's log-odds move so far now and then, which a few repeats may not show.
_SERVED_TOLERANCE = 0.5
# Beyond this, a probability in float32 has lost the digits of its log-odds.
_SURE = 9.0
_REPEATS = 4
_JITTERS = 3
# The same rows may come as a list on one day and as a Series on the next. Version 2 has no kinds.
_WITHOUT_EFFECT_ON_ROWS = ("labelled_rows", "warning_kinds")


class Identity(Generic[Task]):
    """Making one tries the models on a few texts. After that a function's classes are known."""

    def __init__(self, engine: Engine, work: Work[Task, Any, Any], inputs: Inputs[Task]) -> None:
        self._engine, self._work, self._tasks = engine, work, inputs.tasks
        self._probed = self._probe(len(inputs.rows))
        self.inputs = work.checked(engine, inputs)
        self.readable = {role: probed.readable[:1] for role, probed in self._probed.items()}
        self._helpers: Probes = {}

    def stamped(self, header: Header) -> Header:
        """The header of this run's checkpoint."""
        if "generator" in header.settings:
            self._helpers = self._engine.generator.models.fingerprints()
        probes, judge = dict(self._helpers), self._engine.judge
        for probed in self._probed.values():
            probes |= probed.probes
        return msgspec.structs.replace(
            header,
            inputs=self._digest(len(header.rows)),
            probes=probes,
            judge={"labels": list(judge.head.labels), **judge.describe()} if judge else {},
        )

    def difference(self, old: Header, new: Header) -> str:
        """What an earlier run had that this has not. One with more rows at its end is the same."""
        size = len(old.rows)
        if old.rows != new.rows[:size] or old.inputs != self._digest(size):
            return f"other inputs ({self._work.inputs_named})"
        if old.metadata != {name: values[:size] for name, values in new.metadata.items()}:
            return "other metadata"
        for key in new.settings | old.settings:
            then, now = old.settings.get(key), new.settings.get(key)
            if then != now and key not in _WITHOUT_EFFECT_ON_ROWS:
                return f"other settings ({key} was {then!r:.200}, and is now {now!r:.200})"
        for key, then in old.judge.items():
            if then != (now := new.judge.get(key)):
                return (
                    f"other settings (the judge's {key} was {then!r:.200}, and is now {now!r:.200})"
                )
        if not self._has_models_of(old.probes, size):
            return "another model, or other weights (its outputs differ)"
        return ""

    def _digest(self, size: int) -> str:
        """Checkpoints hold it, so a task's `ascii()` must not change."""
        tasks = [task for position, task in self.inputs.tasks.items() if position < size]
        refused = sorted(position for position in self.inputs.refused if position < size)
        return hashlib.sha256(ascii((tasks, refused)).encode()).hexdigest()

    def _has_models_of(self, probes: Probes, size: int) -> bool:
        probed = self._probed if size == len(self.inputs.rows) else self._probe(size)
        if not all(model.agrees_with(probes) for model in probed.values()):
            return False
        prints = [(probes.get(role, now), now) for role, now in self._helpers.items()]
        return all(len(a) == len(b) and np.allclose(a, b, 1e-3, 1e-3) for a, b in prints)

    def _probe(self, size: int) -> "dict[str, _Probed]":
        texts = self._work.probed_texts([t for place, t in self._tasks.items() if place < size])
        probed = {"model": _Probed(self._engine.classifier, texts, "model")}
        if self._engine.judge:
            with blaming_the_judge():
                probed["judge"] = _Probed(self._engine.judge, texts, "judge")
        return probed


class _Probed:
    """The log-odds of each text that the model can read. If it reads none, nor would the run."""

    def __init__(self, classifier: Classifier, texts: Sequence[Segments], role: str) -> None:
        self.probes: Probes = {}
        self._classifier = classifier
        self._texts = {f"{role} {i}": text for i, text in enumerate(texts)}
        self._rounding = 0.0
        errors, keys = [], list(self._texts)
        for key in (keys * _TRIES)[: max(_TRIES, len(keys))]:
            try:
                if key not in self.probes:
                    log_odds, rounding = classifier.fingerprint(self._texts[key])
                    self.probes[key] = log_odds.tolist()
                    self._rounding = max(self._rounding, rounding)
            except Exception as error:
                errors.append(error)
        if errors and not self.probes:
            raise errors[0]

    @property
    def readable(self) -> list[Segments]:
        return [self._texts[key] for key in self.probes]

    def agrees_with(self, earlier: Mapping[str, list[float]]) -> bool:
        """Whether they could be this model's, given its rounding and its jitter."""
        keys = [key for key in self.probes if key in earlier]
        if any(len(earlier[key]) != len(self.probes[key]) for key in keys):
            return False
        old, new = (self._sure([probes[key] for key in keys]) for probes in (earlier, self.probes))
        gap = np.abs(old - new)
        is_served = self._classifier.is_served
        least = _SERVED_TOLERANCE if is_served else _LEAST_TOLERANCE
        allowed = max(least, 2 * self._rounding) + self._rounding * np.abs(old)
        if (gap <= allowed).all():
            return True
        repeats = np.repeat(new[None], 1 + _REPEATS, axis=0)
        for repeat in repeats[1:]:
            # A served classifier remembers its replies, so it takes a new one to ask again.
            classifier = self._classifier.reload() if is_served else self._classifier
            for row, key in enumerate(keys):
                with suppress(Exception):
                    repeat[row] = self._sure(classifier.fingerprint(self._texts[key])[0])
        # Noise on a probability near 0 or 1 is large in log-odds, so both scales must fit.
        fits_odds = gap <= allowed + _JITTERS * np.ptp(repeats, axis=0).max()
        jitter = np.ptp(sigmoid(repeats), axis=0).max()
        fits_probability = np.abs(sigmoid(old) - sigmoid(new)) <= allowed / 4 + _JITTERS * jitter
        return bool((fits_odds & fits_probability).all())

    def _sure(self, log_odds: ArrayLike) -> Floats:
        return np.asarray(log_odds, float).clip(None, _SURE)
