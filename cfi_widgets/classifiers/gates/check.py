"""Whether gates follow a classifier, judged once from a few passes over a short text."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import torch

from cfi_widgets.classifiers.protocol import Classifier, GatedPath
from cfi_widgets.models.batching import is_out_of_memory
from cfi_widgets.models.float32 import FLOAT32_PRECISION, InFloat32
from cfi_widgets.text.diff import Change, Diff

_TEXT = "a dull plot and the film was not very good"
# A swap, an insertion and a deletion. The last two differ in length, so that positions move.
_CHANGES = (Change(0, 2, 6, "fine"), Change(0, 11, 11, " but a slow ending"), Change(0, 28, 32, ""))
# In logit. A GPU's float32 products may be rounded to ten bits.
_TOLERANCE = {True: 0.002, False: 0.01}
_STEP = 0.005
_SLOPE_TOLERANCE = 0.1


@dataclass(frozen=True)
class Verdict:
    failure: str | None = None
    """Why the gates cannot be used at all."""
    exact: bool = True


_verdicts: WeakKeyDictionary[Classifier, Verdict] = WeakKeyDictionary()


def check_gates(classifier: Classifier) -> Verdict:
    """For a classifier that has `gradients`."""
    if (verdict := _verdicts.get(classifier)) is not None:
        return verdict
    diff = Diff((_TEXT, *("a",) * (classifier.segments - 1)), _CHANGES)
    try:
        plain = [row[0] for row in classifier.log_odds([diff.original, diff.counterfactual])]
    except Exception:
        # Nothing is learnt of the gates. The user's own text will work, or show the error.
        return Verdict()
    try:
        verdict = _judge(classifier, diff, plain)
    except Exception as error:
        verdict = Verdict(cause_of(error))
        if is_out_of_memory(error):
            return verdict
    _verdicts[classifier] = verdict
    return verdict


def gap_in_float32(classifier: Classifier, diff: Diff, target: int) -> float | None:
    """How far the path's ends are from plain passes, free of half precision. Takes four passes."""
    assert classifier.gradients is not None
    path = classifier.gradients.path(diff, target)
    # Quantized kernels and flash attention have no float32, and memory may not suffice.
    with suppress(Exception), InFloat32():
        rows = classifier.log_odds([diff.original, diff.counterfactual])
        ends = [_value(classifier, path, step) for step in (0.0, 1.0)]
        return _gap([row[target] for row in rows], ends)
    return None


def cause_of(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0][:160].rstrip(".")
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__


def _judge(classifier: Classifier, diff: Diff, plain: list[float]) -> Verdict:
    gradients = classifier.gradients
    assert gradients is not None
    path = gradients.path(diff, 0)
    steps = (0.0, 1.0, 0.5 - _STEP, 0.5 + _STEP)
    start, end, before, after = gradients.points([(path, step) for step in steps])
    gap = _gap(plain, [start[0], end[0]])
    rounding = 4 * gradients.precision * max(1.0, *map(abs, plain))
    tolerance = _TOLERANCE[classifier.device in (None, "cpu")]
    if gradients.precision > FLOAT32_PRECISION:
        precise = gap_in_float32(classifier, diff, 0)
        exact = gap <= max(tolerance, rounding) if precise is None else precise <= tolerance
    else:
        exact = gap <= tolerance
    # A detached or rounded branch leaves the ends right and the gradients wrong.
    moves = (before[1] + after[1]) * _STEP
    allowed = _SLOPE_TOLERANCE * np.abs(moves).sum() + tolerance / 10 + rounding
    return Verdict(exact=bool(exact and abs(after[0] - before[0] - moves.sum()) <= allowed))


def _value(classifier: Classifier, path: GatedPath, step: float) -> float:
    with path.differentiable(), torch.no_grad():
        return float(path.log_odds(torch.full((1, path.gates), step, device=classifier.device)))


def _gap(plain: Sequence[float], gated: Sequence[float]) -> float:
    return float(np.abs(np.subtract(plain, gated)).max())
