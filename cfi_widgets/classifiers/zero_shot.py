"""A zero-shot pipeline: an entailment model reads the text beside a sentence for each label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.labels import Deployment, class_log_odds, numbered
from cfi_widgets.classifiers.protocol import Classifier, Cut, GatedPath, Gradients, Point
from cfi_widgets.classifiers.transformer.classifier import TransformerClassifier
from cfi_widgets.classifiers.transformer.load import tokens_for
from cfi_widgets.models.precision import unwrapped
from cfi_widgets.models.tensors import softmax_log_odds
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import ModelWarning

T = TypeVar("T")

_DEFAULT_TEMPLATE = "This example is {}."
_NO_ENTAILMENT = ModelWarning.about(
    "entailment",
    "No class of the model is named entailment, so its last is taken for that, as the pipeline "
    "does. Use a model that was trained on entailment (NLI), or name its classes in label2id.",
)


def load_zero_shot(pipeline: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    if not hasattr(pipeline, "entailment_id"):
        return None
    settings = pipeline._preprocess_params | pipeline._postprocess_params
    labels = deployment.label_names(settings.get("candidate_labels", ()))
    if not labels:
        raise ValueError("A zero-shot pipeline has no classes of its own. Pass labels=[...].")
    template = settings.get("hypothesis_template", _DEFAULT_TEMPLATE)
    if template.format("") == template:
        raise ValueError(f"The hypothesis template {template!r} has no {{}} for the label. Add it.")
    deployment = deployment.or_else(multi_label=bool(settings.get("multi_label")))
    if len(labels) == 1:  # The pipeline scores a lone label against its own contradiction.
        deployment = replace(deployment, multi_label=True)
    head = deployment.head(deployment.renamed(labels))
    model = unwrapped(pipeline.model)
    options = {"truncation": "only_first"}
    tokens = tokens_for(model, tokenizer or pipeline.tokenizer, deployment, options)
    hypotheses = [template.format(label) for label in labels]
    taken = max(len(tokens("a", hypothesis)["input_ids"]) for hypothesis in hypotheses) - 1
    if taken >= (tokens.max_length or taken + 1):
        raise ValueError(
            f"A hypothesis takes {taken} of the {tokens.max_length} tokens that the model reads, "
            "which leaves none for the text. Shorten the labels, or raise max_length."
        )
    # The log-odds of a multi-label head are the model's own logits.
    entailment = TransformerClassifier(model, tokens, lambda n: Head(numbered(n), multi_label=True))
    return ZeroShotClassifier(entailment, head, template, hypotheses, pipeline.entailment_id)


class ZeroShotClassifier(Classifier):
    def __init__(
        self, model: Classifier, head: Head, template: str, hypotheses: list[str], entailment: int
    ) -> None:
        self.name = f"{model.name} (zero-shot: {template})"
        self.max_length = model.max_length
        self.tokenize = model.tokenize
        self.warnings = (*model.warnings, *[_NO_ENTAILMENT] * (entailment == -1))
        self.gradients = model.gradients and _Gradients(self, model.gradients)
        self.can_run_in_float32 = model.gradients is not None
        self.hypotheses = hypotheses
        last = len(model.head.labels) - 1
        self.entailment = last if entailment == -1 else entailment
        self.contradiction = last if entailment == 0 else 0
        self._model = model
        self._head = head

    @property
    def device(self) -> str | None:
        return self._model.device

    @property
    def free_tokens(self) -> int:
        return self._model.free_tokens

    @property
    def rounding(self) -> float:
        return self._model.rounding

    def log_odds(self, texts: Sequence[Segments]) -> list[Floats]:
        pairs = [_beside(text, hypothesis) for text in texts for hypothesis in self.hypotheses]
        logits = np.reshape(self._model.log_odds(pairs), (len(texts), len(self.hypotheses), -1))
        entailed = logits[..., self.entailment]
        if self.head.multi_label:
            entailed = entailed - logits[..., self.contradiction]
        return list(class_log_odds(torch.from_numpy(entailed), self.head).numpy())

    def count_cut(self, texts: Sequence[Segments]) -> int:
        count_cut = self._model.count_cut
        return sum(count_cut([_beside(text, h) for h in self.hypotheses]) > 0 for text in texts)

    def cut(self, diff: Diff) -> Cut | None:
        cuts = [self._model.cut(_diff_beside(diff, hypothesis)) for hypothesis in self.hypotheses]
        if not any(cuts):
            return None
        unread = set.intersection(*(set(cut.unread if cut else ()) for cut in cuts))
        return Cut(max(cut.tokens for cut in cuts if cut), tuple(sorted(unread)))


class _Path:
    """The paths of several of the model's logits, and the target's log-odds made of them."""

    def __init__(self, parts: list[GatedPath], combine: Callable[[Tensor], Tensor]) -> None:
        self.parts, self.combine = parts, combine
        self.gates = parts[0].gates
        self.tokens = sum(part.tokens for part in parts)
        self.shift = max(part.shift for part in parts)

    def point(self, parts: list[Point]) -> Point:
        """By the chain rule."""
        with torch.inference_mode(False), torch.enable_grad():
            logits = torch.tensor([[logit for logit, _ in parts]], dtype=torch.float64)
            value = self.combine(logits.requires_grad_())[0]
            (weights,) = torch.autograd.grad(value, logits)
        return value.item(), weights[0].numpy() @ np.array([gradient for _, gradient in parts])


@dataclass(frozen=True)
class _Gradients:
    classifier: ZeroShotClassifier
    of_logits: Gradients

    @property
    def precision(self) -> float:
        return self.of_logits.precision

    def path(self, diff: Diff, target: int, against: int | None = None) -> _Path:
        own, path = self.classifier, self.of_logits.path
        diffs = [_diff_beside(diff, hypothesis) for hypothesis in own.hypotheses]
        if not own.head.multi_label and against is not None and against != target:
            # The other labels' hypotheses cancel out of a margin.
            parts = [path(diffs[label], own.entailment) for label in (target, against)]
            return _Path(parts, lambda logits: logits[:, 0] - logits[:, 1])
        if not own.head.multi_label:
            parts = [path(pair, own.entailment) for pair in diffs]
            return _Path(parts, lambda logits: softmax_log_odds(logits)[:, target])
        is_loss, label = divmod(target, len(diffs))
        parts = [path(diffs[label], column) for column in (own.entailment, own.contradiction)]
        return _Path(parts[::-1] if is_loss else parts, lambda logits: logits[:, 0] - logits[:, 1])

    def points(self, places: Sequence[tuple[_Path, float]]) -> list[Point]:
        return [path.point(parts) for path, parts in _by_part(self.of_logits.points, places)]

    def values(self, places: Sequence[tuple[_Path, float]]) -> list[float]:
        return [
            path.combine(torch.tensor([parts], dtype=torch.float64)).item()
            for path, parts in _by_part(self.of_logits.values, places)
        ]


def _by_part(
    read: Callable[[list[tuple[GatedPath, float]]], Sequence[T]],
    places: Sequence[tuple[_Path, float]],
) -> list[tuple[_Path, list[T]]]:
    found = iter(read([(part, step) for path, step in places for part in path.parts]))
    return [(path, list(islice(found, len(path.parts)))) for path, _ in places]


def _beside(text: Segments, hypothesis: str) -> Segments:
    if len(text) > 1:
        raise ValueError("A zero-shot pipeline reads one text, not a pair. Pass a string.")
    return (*text, hypothesis)


def _diff_beside(diff: Diff, hypothesis: str) -> Diff:
    return Diff(_beside(diff.original, hypothesis), diff.changes)
