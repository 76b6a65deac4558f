"""A transformers sequence classifier."""

import threading
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.classifiers.batching import Batcher, is_out_of_memory
from cfi_widgets.classifiers.first_token import compute_first_token_only, may_read_first_token_only
from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.classifiers.head import Floats, Head
from cfi_widgets.classifiers.private_copy import private_copy
from cfi_widgets.classifiers.protocol import Cut
from cfi_widgets.classifiers.tokens import Encoding, Tokens
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.visibility import Tokenize


class HuggingFaceClassifier:
    def __init__(
        self, model: Any, tokens: Tokens, head: Head, name: str, warnings: tuple[str, ...]
    ) -> None:
        self.name = name
        self.head = head
        self.tokens = tokens
        self.warnings = warnings
        self.max_length = tokens.max_length
        self.tokenize: Tokenize | None = tokens.bare_ids
        # Gates need the character offsets that only a fast tokenizer gives.
        self.has_gradients = bool(tokens.tokenizer.is_fast)
        self.lock = threading.RLock()
        self.batcher = Batcher()
        # A pass that keeps what its gradients need takes several times the memory.
        self.gradient_batcher = Batcher(tokens_per_token=4)
        self.is_encoder_decoder = bool(model.config.is_encoder_decoder)
        self._model = model
        self._skips_tokens = False
        if may_read_first_token_only(model):
            self._skip_tokens_if_equal()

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

    def log_odds(self, texts: Sequence[Segments]) -> list[Floats]:
        encodings = self.tokens.encode(texts)
        lengths = [len(encoding["input_ids"]) for encoding in encodings]
        if 0 in lengths:
            # A decoder has no special token to read when every word has been deleted.
            if not self.tokens.encode([(" ",)])[0]["input_ids"]:
                raise ValueError(
                    "The tokenizer gives no token for one of the texts, so the model has nothing "
                    "to read. Keep a word in it, or use a tokenizer that adds a special token."
                )
            return self.log_odds([t if n else (" ",) for t, n in zip(texts, lengths, strict=True)])
        groups = [self._batch_group(encoding) for encoding in encodings] if texts[1:] else None
        return self.batcher.run(
            lambda batch: list(self._pass([encodings[i] for i in batch])),
            lengths,
            self._model.device,
            groups,
        )

    def class_log_odds(self, logits: Tensor) -> Tensor:
        """log(p / (1 − p)) for each of the head's classes, with no probability to saturate."""
        logits = logits.float()
        if self.head.multi_label:
            return torch.cat([logits, -logits], dim=1)
        if logits.shape[1] == 1:
            return torch.cat([-logits, logits], dim=1)
        # Only the top class can hold nearly all the mass, so only it needs its own sum.
        is_top = torch.zeros_like(logits, dtype=torch.bool).scatter(1, logits.argmax(1, True), True)
        of_top = logits - logits.masked_fill(is_top, -torch.inf).logsumexp(1, keepdim=True)
        log_p = logits.log_softmax(1).masked_fill(is_top, -1.0)
        return torch.where(is_top, of_top, log_p - torch.log1p(-log_p.exp()))

    def count_cut(self, texts: Sequence[Segments]) -> int:
        return sum(length > (self.max_length or length) for length in self._lengths(texts))

    def cut(self, diff: Diff) -> Cut | None:
        longest = max(self._lengths([diff.original, diff.counterfactual]))
        if longest <= (self.max_length or longest):
            return None
        return Cut(longest, lay_out(diff, self.tokens).unread if self.has_gradients else ())

    def _lengths(self, texts: Sequence[Segments]) -> list[int]:
        return [len(encoding["input_ids"]) for encoding in self.tokens.encode(texts, cut=False)]

    def _pass(self, encodings: list[Encoding]) -> Floats:
        width = max(len(encoding["input_ids"]) for encoding in encodings)
        fill = {"input_ids": self.tokens.tokenizer.pad_token_id}
        with self.lock, torch.no_grad():
            inputs = {
                key: torch.tensor(
                    [e[key] + [fill.get(key, 0)] * (width - len(e[key])) for e in encodings],
                    device=self._model.device,
                )
                for key in encodings[0]
            }
            logits = self.private_model()(**inputs, return_dict=True).logits
            return finite(self.class_log_odds(logits), "logits")

    def _skip_tokens_if_equal(self) -> None:
        probe = self.tokens.encode([("a b c d",)])
        # A model that fails here will fail on the user's text too, where the error is reported.
        with suppress(Exception):
            whole, self._skips_tokens = self._pass(probe), True
            if np.abs(self._pass(probe) - whole).max() < self.rounding:
                return
        self._skips_tokens = False

    def _batch_group(self, encoding: Encoding) -> Hashable:
        ids = encoding["input_ids"]
        # BART refuses a batch whose texts differ in their number of end tokens.
        ends = ids.count(self._model.config.eos_token_id) if self.is_encoder_decoder else 0
        return ends, 0 if self._ignores_padding else len(ids)

    @cached_property
    def _ignores_padding(self) -> bool:
        """Whether a padded text gets its own logits. If not, only equal lengths share a batch."""
        pad = self.tokens.tokenizer.pad_token_id
        if pad is None or pad != getattr(self._model.config, "pad_token_id", None):
            return False
        short, long = self.tokens.encode([("a",), ("a b c d e f g h",)])
        try:
            gap = np.abs(self._pass([short, long])[0] - self._pass([short])[0]).max()
        except (MemoryError, RuntimeError) as error:
            if is_out_of_memory(error):
                return False
            raise
        return bool(len(long["input_ids"]) > len(short["input_ids"]) and gap < self.rounding)


def finite(values: Tensor, what: str) -> Floats:
    array: Floats = values.detach().cpu().double().numpy()
    if not np.isfinite(array).all():
        raise ValueError(
            f"The model's {what} are NaN or infinite. If it is in float16, load it in bfloat16 "
            "or float32; otherwise check its weights."
        )
    return array
