"""A classifier's output and gradients along the path from an original to its counterfactual."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from cfi_widgets.classifiers.gates.forward import gated_logits
from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.classifiers.head import Floats
from cfi_widgets.classifiers.huggingface import HuggingFaceClassifier, finite
from cfi_widgets.text.diff import Change, Diff

Point = tuple[float, Floats]
"""The target's log-odds, and its gradient for each gate."""

_CAN_SHARE: WeakKeyDictionary[HuggingFaceClassifier, bool] = WeakKeyDictionary()


class GatedPath:
    def __init__(self, classifier: HuggingFaceClassifier, diff: Diff, target: int) -> None:
        self.classifier = classifier
        self.layout = lay_out(diff, classifier.tokens)
        self.target = target

    def log_odds(self, gates: Tensor) -> Tensor:
        """The target's log-odds for each row of gates. Call it inside `differentiable`."""
        return _log_odds([self] * len(gates), gates)

    @contextmanager
    def differentiable(self) -> Iterator[None]:
        """Gradients are on, whichever thread this is and whatever the caller switched off."""
        with self.classifier.lock, torch.inference_mode(False), torch.enable_grad():
            yield


def points(places: Sequence[tuple[GatedPath, float]]) -> list[Point]:
    """Each path's point with all its gates at a step. Paths of one classifier share passes."""
    paths = [path for path, _ in places]
    classifier = paths[0].classifier
    # BART refuses a batch whose texts differ in their number of end tokens.
    shares = len(set(paths)) > 1 and not classifier.is_encoder_decoder and _can_share(classifier)
    return classifier.gradient_batcher.run(
        lambda batch: _points([places[i] for i in batch]),
        [len(path.layout.slots) for path in paths],
        torch.device(classifier.device),
        None if shares else paths,
    )


def _points(places: list[tuple[GatedPath, float]]) -> list[Point]:
    paths = [path for path, _ in places]
    with paths[0].differentiable():
        steps = torch.tensor([[step] for _, step in places], dtype=torch.float32)
        width = max(path.layout.gates for path in paths)
        gates = steps.to(paths[0].classifier.device).repeat(1, width).requires_grad_()
        values = _log_odds(paths, gates)
        (gradients,) = torch.autograd.grad(values.sum(), gates)
    rows = zip(
        paths, finite(values, "logits").tolist(), finite(gradients, "gradients"), strict=True
    )
    return [(value, row[: path.layout.gates]) for path, value, row in rows]


def _log_odds(paths: list[GatedPath], gates: Tensor) -> Tensor:
    classifier = paths[0].classifier
    make_model = partial(classifier.private_model, eager_attention=True)
    logits = gated_logits(make_model, [path.layout for path in paths], gates)
    return classifier.class_log_odds(logits)[range(len(paths)), [path.target for path in paths]]


def _can_share(classifier: HuggingFaceClassifier) -> bool:
    """Whether a path that is filled up to the length of another keeps its own output."""
    if classifier not in _CAN_SHARE:
        diffs = (Diff((text,), (Change(0, 0, 1, "b"),)) for text in ("a c", "a b c d e f g h"))
        short, long = ((GatedPath(classifier, diff, 0), 0.5) for diff in diffs)
        gap = abs(_points([short, long])[0][0] - _points([short])[0][0])
        _CAN_SHARE[classifier] = gap < classifier.rounding
    return _CAN_SHARE[classifier]
