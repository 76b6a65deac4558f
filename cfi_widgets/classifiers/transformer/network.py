"""The user's transformers model, run on private copies. Passes, gates and attention share it."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.gates.forward import gated_logits
from cfi_widgets.classifiers.gates.layout import Layout, lay_out
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.transformer.first_token import (
    compute_first_token_only,
    may_read_first_token_only,
)
from cfi_widgets.models.private_copy import private_copy
from cfi_widgets.models.tensors import finite, padded, softmax_log_odds
from cfi_widgets.models.tokens import Encoding, Tokens
from cfi_widgets.text.diff import Diff


class Network:
    def __init__(self, model: Any, tokens: Tokens, head: Head) -> None:
        self.tokens = tokens
        self.head = head
        self.lock = threading.RLock()
        self.is_encoder_decoder = bool(model.config.is_encoder_decoder)
        self._model = model
        self._skips_tokens = False
        if may_read_first_token_only(model):
            self._skip_tokens_if_equal()

    @property
    def config(self) -> Any:
        return self._model.config

    @property
    def device(self) -> str:
        return str(self._model.device)

    @property
    def precision(self) -> float:
        """The relative rounding error of the model's arithmetic."""
        return float(torch.finfo(self._model.dtype).eps)

    @property
    def rounding(self) -> float:
        return max(1e-4, 2 * self.precision)

    def private_model(self, *, eager_attention: bool = False) -> Any:
        model = private_copy(self._model, eager_attention=eager_attention)
        if getattr(model.config, "pad_token_id", None) is None:
            # A decoder refuses a batch unless it has a pad token. No token has this id.
            model.config.pad_token_id = -1
        if getattr(model.config, "use_cache", False):
            model.config.use_cache = False
        if self._skips_tokens:
            compute_first_token_only(model)
        return model

    def log_odds(self, encodings: list[Encoding]) -> Floats:
        """One padded pass."""
        fill = {"input_ids": self.tokens.tokenizer.pad_token_id}
        with self.lock, torch.no_grad():
            inputs = {
                key: padded([e[key] for e in encodings], fill.get(key, 0), self.device)
                for key in encodings[0]
            }
            logits = self.private_model()(**inputs, return_dict=True).logits
            return finite(self.class_log_odds(logits), "logits")

    def lay_out(self, diff: Diff) -> Layout:
        return lay_out(diff, self.tokens)

    def gated_log_odds(self, layouts: Sequence[Layout], gates: Tensor) -> Tensor:
        make_model = partial(self.private_model, eager_attention=True)
        return self.class_log_odds(gated_logits(make_model, layouts, gates))

    def class_log_odds(self, logits: Tensor) -> Tensor:
        """log(p / (1 − p)) for each of the head's classes, with no probability to saturate."""
        logits = logits.float()
        if self.head.multi_label:
            return torch.cat([logits, -logits], dim=1)
        if logits.shape[1] == 1:
            return torch.cat([-logits, logits], dim=1)
        return softmax_log_odds(logits)

    def _skip_tokens_if_equal(self) -> None:
        probe = self.tokens.encode([("a b c d",)])
        # A model that fails here will fail on the user's text too, where the error is reported.
        with suppress(Exception):
            whole, self._skips_tokens = self.log_odds(probe), True
            if np.abs(self.log_odds(probe) - whole).max() < self.rounding:
                return
        self._skips_tokens = False
