"""A `CrossEncoder` of sentence-transformers, which scores a pair of texts."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.labels import Deployment, numbered, one_logit_head, own_labels
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.classifiers.transformer.load import load_transformer
from cfi_widgets.models.batching import device_lock
from cfi_widgets.models.private_copy import PrivateCopy
from cfi_widgets.models.tensors import finite, softmax_log_odds
from cfi_widgets.text.segments import Segments

_PROBE = ("What was the Film like?", " The plot was dull. ")


def load_cross_encoder(encoder: Any, tokenizer: Any, deployment: Deployment) -> Classifier | None:
    if not any(kind.__name__ == "CrossEncoder" for kind in type(encoder).__mro__):
        return None
    if tokenizer is not None:
        raise ValueError("A CrossEncoder has its own tokenizer. Leave tokenizer out.")
    if deployment.multi_label is None and encoder.num_labels > 1:
        is_independent = isinstance(encoder.activation_fn, nn.Sigmoid)
        deployment = replace(deployment, multi_label=is_independent or None)
    if plain := _as_transformer(encoder, deployment):
        return plain
    if deployment.max_length is not None:
        raise ValueError("This CrossEncoder cuts its own texts. Set its max_seq_length instead.")
    return CrossEncoderClassifier(encoder, _head(encoder, deployment))


def _as_transformer(encoder: Any, deployment: Deployment) -> Classifier | None:
    """Most are a sequence classifier and no more, which gives gradients."""
    if len(encoder) > 1 or encoder.default_prompt_name or encoder[0].processing_kwargs:
        return None
    if not encoder.predict.__module__.startswith("sentence_transformers."):
        return None
    # A chat template, for one, makes it read otherwise than its tokenizer alone.
    (own,) = encoder.preprocess([_PROBE])["input_ids"].tolist()
    if own != encoder.tokenizer(*_PROBE, truncation=True)["input_ids"]:
        return None
    # Its max_seq_length is its tokenizer's limit.
    return load_transformer(encoder.model, encoder.tokenizer, deployment)


def _head(encoder: Any, deployment: Deployment) -> Head:
    own = numbered(encoder.num_labels)
    if len(encoder) == 1:
        own = tuple(str(encoder.config.id2label[i]) for i in range(len(own)))
    if len(own) == 1:
        return one_logit_head(own[0], deployment)
    labels = own_labels(own, deployment)
    return Head(labels, bool(deployment.multi_label), float(deployment.threshold))


class CrossEncoderClassifier(Classifier):
    """One with a prompt or with modules of its own, read through its `predict`."""

    segments = 2

    def __init__(self, encoder: Any, head: Head) -> None:
        self.name = str(encoder.config.name_or_path or type(encoder).__name__)
        self._encoder = encoder
        self._copy = PrivateCopy(encoder)
        self._head = head
        self._lock = threading.Lock()

    @property
    def head(self) -> Head:
        return self._head

    @property
    def device(self) -> str:
        return str(self._encoder.device)

    @property
    def rounding(self) -> float:
        return max(1e-4, 16 * self._copy.precision)

    def log_odds(self, texts: Sequence[Segments]) -> list[Floats]:
        if any(len(text) != 2 for text in texts):
            raise ValueError("A CrossEncoder reads a pair. Pass a tuple of two strings.")
        with device_lock(self.device, self._lock), self._copy.lent() as encoder:
            scores = encoder.predict(
                list(texts), activation_fn=nn.Identity(), show_progress_bar=False
            )
        logits = torch.from_numpy(np.reshape(scores, (len(texts), -1))).double()
        if self.head.multi_label:
            return list(finite(torch.cat([logits, -logits], dim=1), "scores"))
        # One logit is a softmax beside a zero.
        logits = nn.functional.pad(logits, (int(logits.shape[1] == 1), 0))
        return list(finite(softmax_log_odds(logits), "scores"))
