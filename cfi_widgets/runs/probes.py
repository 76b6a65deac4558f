"""Tell one model from another by what it makes of a few texts."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.jobs.retries import with_retries
from cfi_widgets.text.segments import Segments

Probes = dict[str, list[float]]

_TRIES = 16
_LEAST_TOLERANCE = 0.01
# Above this, a probability in float32 has lost the digits of its log-odds.
_SURE = 11.0
_REPEATS = 4
_JITTERS = 3


def probe(classifier: Classifier, texts: Sequence[Segments], prefix: str = "") -> Probes:
    """The log-odds of each text that the model can read. If it reads none, nor would the run."""
    probes: Probes = {}
    errors = []
    for i in range(max(_TRIES, len(texts)) if texts else 0):
        key = f"{prefix}{i % len(texts)}"
        try:
            if key not in probes:
                probes[key] = classifier.log_odds([texts[i % len(texts)]])[0].tolist()
        except Exception as error:
            errors.append(error)
    if errors and not probes:
        raise errors[0]
    return probes


def gives(
    classifier: Classifier,
    texts: Sequence[Segments],
    then: Mapping[str, list[float]],
    now: Probes,
    prefix: str = "",
) -> bool:
    """Whether the earlier probes could be this model's, given its rounding and its jitter."""
    keys = [key for key in now if key in then]
    if any(len(then[key]) != len(now[key]) for key in keys):
        return False
    old, new = (np.minimum([probes[key] for key in keys], _SURE) for probes in (then, now))
    gap, rounding = np.abs(old - new), classifier.rounding
    allowed = max(_LEAST_TOLERANCE, 2 * rounding) + rounding * np.abs(old)
    if (gap <= allowed).all():
        return True
    repeats: list[Floats] = [new]
    same_texts = [texts[int(key.removeprefix(prefix))] for key in keys]
    for _ in range(_REPEATS):
        with suppress(Exception):
            repeats.append(np.minimum(with_retries(classifier.log_odds, same_texts), _SURE))
    # Noise on the probability is large in log-odds near 0 and 1, and the reverse. Both must fit.
    fits_odds = gap <= allowed + _JITTERS * np.ptp(repeats, axis=0).max()
    jitter = np.ptp(sigmoid(repeats), axis=0).max()
    fits_probability = np.abs(sigmoid(old) - sigmoid(new)) <= allowed / 4 + _JITTERS * jitter
    return bool((fits_odds & fits_probability).all())
