"""Tell one model from another by what it makes of a few texts."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.text.segments import Segments

Probes = dict[str, list[float]]
"""A checkpoint's log-odds, under a role and the number of a text."""

_TRIES = 16
_LEAST_TOLERANCE = 0.01
# Beyond this, a probability in float32 has lost the digits of its log-odds.
_SURE = 9.0
_REPEATS = 4
_JITTERS = 3


class Probed:
    """The log-odds of each text that the model can read. If it reads none, nor would the run.

    Version 1 of the files has no role, and holds plain passes where fingerprints are now.
    """

    def __init__(self, classifier: Classifier, texts: Sequence[Segments], role: str) -> None:
        self.probes: Probes = {}
        self._classifier = classifier
        self._role = role
        self._texts = {f"{role} {i}".strip(): text for i, text in enumerate(texts)}
        self._rounding = 0.0
        errors, keys = [], list(self._texts)
        for key in (keys * _TRIES)[: max(_TRIES, len(keys))]:
            try:
                if key not in self.probes:
                    self.probes[key] = self._read(key).tolist()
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
        allowed = max(_LEAST_TOLERANCE, 2 * self._rounding) + self._rounding * np.abs(old)
        if (gap <= allowed).all():
            return True
        repeats = np.repeat(new[None], 1 + _REPEATS, axis=0)
        for repeat, row in np.ndindex(_REPEATS, len(keys)):
            with suppress(Exception):
                repeats[repeat, row] = self._sure(self._read(keys[row]))
        # Noise on a probability near 0 or 1 is large in log-odds, so both scales must fit.
        fits_odds = gap <= allowed + _JITTERS * np.ptp(repeats, axis=0).max()
        jitter = np.ptp(sigmoid(repeats), axis=0).max()
        fits_probability = np.abs(sigmoid(old) - sigmoid(new)) <= allowed / 4 + _JITTERS * jitter
        return bool((fits_odds & fits_probability).all())

    def _read(self, key: str) -> Floats:
        model, text = self._classifier, self._texts[key]
        if self._role:
            log_odds, rounding = model.fingerprint(text)
        else:
            log_odds, rounding = model.log_odds([text])[0], model.rounding
        self._rounding = max(self._rounding, rounding)
        return log_odds

    def _sure(self, log_odds: ArrayLike) -> Floats:
        return np.asarray(log_odds, float).clip(None if self._role else -_SURE, _SURE)
