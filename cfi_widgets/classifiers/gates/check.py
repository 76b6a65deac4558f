"""Whether gates follow a classifier, judged once from a few passes over short texts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from cfi_widgets.classifiers.protocol import Classifier, Point
from cfi_widgets.models.batching import is_out_of_memory
from cfi_widgets.models.precision import FLOAT32_PRECISION, in_float32
from cfi_widgets.text.diff import Change, Diff

# A swap, an insertion and a deletion, which differ in length so that positions move.
_MIXED = (Change(0, 2, 6, "fine"), Change(0, 11, 11, " but a slow ending"), Change(0, 28, 32, ""))
# One text's length may happen to suit a model, as a multiple of its window does.
_PROBES = {
    "a dull plot and the film was not very good": _MIXED,
    "i hated the slow music but loved a warm story": (Change(0, 1, 26, ""),),
}
# In logit. A GPU's float32 products may be rounded to ten bits.
_TOLERANCE_ON_CPU = 0.0005
_TOLERANCE_ELSEWHERE = 0.01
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
    others = ("a",) * (classifier.segments - 1)
    diffs = [Diff((text, *others), changes) for text, changes in _PROBES.items()]
    try:
        rows = [classifier.log_odds([diff.original, diff.counterfactual]) for diff in diffs]
    except Exception:
        # Nothing is learnt of the gates. The user's own text will work, or show the error.
        return Verdict()
    try:
        exact = [
            _is_exact(classifier, diff, [row[0] for row in plain], slope=diff is diffs[0])
            for diff, plain in zip(diffs, rows, strict=True)
        ]
        verdict = Verdict(exact=all(exact))
    except Exception as error:
        verdict = Verdict(cause_of(error))
        if is_out_of_memory(error):
            return verdict
    _verdicts[classifier] = verdict
    return verdict


def gaps_in_float32(
    classifier: Classifier, pairs: Sequence[tuple[Diff, int]]
) -> list[float | None]:
    """For each diff and target, how far its path's ends are from plain passes, free of half
    precision. Each takes four passes."""
    assert classifier.gradients is not None
    paths = [classifier.gradients.path(diff, target) for diff, target in pairs]
    texts = [text for diff, _ in pairs for text in (diff.original, diff.counterfactual)]
    # Quantized kernels and flash attention have no float32, and memory may not suffice.
    with suppress(Exception), in_float32():
        rows = classifier.log_odds(texts)
        ends = classifier.gradients.values([(path, end) for path in paths for end in (0.0, 1.0)])
        plain = [row[pairs[i // 2][1]] for i, row in enumerate(rows)]
        return [_gap(plain[i : i + 2], ends[i : i + 2]) for i in range(0, len(plain), 2)]
    singly = (gaps_in_float32(classifier, [pair])[0] for pair in pairs)
    return [*singly] if len(pairs) > 1 else [None]


def cause_of(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0][:160].rstrip(".")
    return f"{type(error).__name__}: {first_line}" if first_line else type(error).__name__


def _is_exact(classifier: Classifier, diff: Diff, plain: list[float], *, slope: bool) -> bool:
    gradients = classifier.gradients
    assert gradients is not None
    path = gradients.path(diff, 0)
    steps = (0.0, 1.0, 0.5 - _STEP, 0.5 + _STEP) if slope else (0.0, 1.0)
    start, end, *middle = gradients.points([(path, step) for step in steps])
    size = max(1.0, *map(abs, plain))
    tolerance = _TOLERANCE_ON_CPU if classifier.device in (None, "cpu") else _TOLERANCE_ELSEWHERE
    tolerance *= max(1.0, size / 8)
    allowed = max(tolerance, 4 * gradients.precision * size)
    is_half = gradients.precision > FLOAT32_PRECISION
    # Over so short a step, half precision is all rounding.
    if middle and not is_half and not _slope_is_right(middle[0], middle[1], tolerance / 2):
        return False
    if is_half and (precise := gaps_in_float32(classifier, [(diff, 0)])[0]) is not None:
        return precise <= tolerance
    return _gap(plain, [start[0], end[0]]) <= allowed


def _slope_is_right(before: Point, after: Point, rounding: float) -> bool:
    """A detached or rounded branch leaves a path's ends right and its gradients wrong."""
    moves = (before[1] + after[1]) * _STEP
    missed = abs(after[0] - before[0] - moves.sum())
    return bool(missed <= _SLOPE_TOLERANCE * np.abs(moves).sum() + rounding)


def _gap(plain: Sequence[float], gated: Sequence[float]) -> float:
    return float(np.abs(np.subtract(plain, gated)).max())
