"""A `CrossEncoder` of sentence-transformers, which scores a pair of texts."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.labels import Deployment, class_log_odds, logit_head, numbered
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.classifiers.transformer.load import load_transformer
from cfi_widgets.models.batching import device_lock
from cfi_widgets.models.private_copy import PrivateCopy
from cfi_widgets.models.tensors import finite
from cfi_widgets.text.segments import Segments

_PROBE = ("What was the Film like?", " The plot was dull. ")


def load_cross_encoder(encoder: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    if not any(kind.__name__ == "CrossEncoder" for kind in type(encoder).__mro__):
        return None
    if tokenizer is not None:
        raise ValueError("A CrossEncoder has its own tokenizer. Leave tokenizer out.")
    if encoder.num_labels > 1 and isinstance(encoder.activation_fn, nn.Sigmoid):
        deployment = deployment.or_else(multi_label=True)
    has_own_predict = not encoder.predict.__module__.startswith("sentence_transformers.")
    if not has_own_predict and (plain := _as_transformer(encoder, deployment)):
        return plain
    if deployment.max_length is not None:
        raise ValueError("This CrossEncoder cuts its own texts. Set its max_seq_length instead.")
    classifier = CrossEncoderClassifier(encoder, deployment)
    if has_own_predict:
        classifier.check_gives_logits()
    return classifier


def _as_transformer(encoder: Any, deployment: Deployment) -> Classifier | None:
    """Most are a sequence classifier and no more, which gives gradients."""
    if len(encoder) > 1 or encoder.default_prompt_name or encoder[0].processing_kwargs:
        return None
    # A chat template, for one, makes it read otherwise than its tokenizer alone.
    (own,) = encoder.preprocess([_PROBE])["input_ids"].tolist()
    if own != encoder.tokenizer(*_PROBE, truncation=True)["input_ids"]:
        return None
    # Its max_seq_length is its tokenizer's limit.
    return load_transformer(encoder.model, encoder.tokenizer, deployment)


class CrossEncoderClassifier(Classifier):
    """One with a prompt, modules or a `predict` of its own, read through its `predict`."""

    segments = 2

    def __init__(self, encoder: Any, deployment: Deployment) -> None:
        own = numbered(encoder.num_labels)
        if len(encoder) == 1:
            own = tuple(str(encoder.config.id2label[i]) for i in range(len(own)))
        self.name = str(encoder.config.name_or_path or type(encoder).__name__)
        self._encoder = encoder
        self._copy = PrivateCopy(encoder)
        self._head = logit_head(own, deployment)
        self._lock = threading.Lock()

    @property
    def device(self) -> str:
        return str(self._encoder.device)

    @property
    def rounding(self) -> float:
        return max(1e-4, 16 * self._copy.precision)

    def log_odds(self, texts: Sequence[Segments]) -> list[Floats]:
        if any(len(text) != 2 for text in texts):
            raise ValueError("A CrossEncoder reads a pair. Pass a tuple of two strings.")
        logits = self._predict(texts, activation_fn=nn.Identity())
        return list(finite(class_log_odds(logits, self.head), "scores"))

    def check_gives_logits(self) -> None:
        logits, own = self._predict([_PROBE], activation_fn=nn.Identity()), self._predict([_PROBE])
        if (self._encoder.activation_fn(logits) - own).abs().max() > self.rounding:
            raise ValueError(
                "This CrossEncoder's own predict ignores activation_fn, or changes the scores "
                "after it, so it gives no logits. Pass a function that returns its probabilities."
            )

    def _predict(self, texts: Sequence[Segments], **options: object) -> torch.Tensor:
        with device_lock(self.device, self._lock), self._copy.lent() as encoder:
            scores = encoder.predict(list(texts), show_progress_bar=False, **options)
        return torch.from_numpy(np.reshape(scores, (len(texts), -1))).double()
