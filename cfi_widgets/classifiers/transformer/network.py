"""The user's transformers model, run on private copies. Passes, gates and attention share it."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.gates.forward import GatedForward
from cfi_widgets.classifiers.gates.layout import Layout, lay_out
from cfi_widgets.classifiers.gates.path import GatedPass
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.labels import class_log_odds
from cfi_widgets.models.batching import Later, device_lock, free_tokens
from cfi_widgets.models.calling import logits_of
from cfi_widgets.models.precision import agree, input_device
from cfi_widgets.models.private_copy import PrivateCopy, parts_named, parts_where, private_copy
from cfi_widgets.models.tensors import filled, finite, received, sent_inputs
from cfi_widgets.models.tokens import Encoding, Tokens
from cfi_widgets.text.diff import Diff

# Their stock heads read the first token alone.
_FAMILIES = {"bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta"}
_KEYS_AND_VALUES = ("key", "value", "k_lin", "v_lin")


def may_read_first_token_only(model: Any) -> bool:
    is_stock = type(model).__module__.startswith("transformers.")
    is_offloaded = any(weight.is_meta for weight in model.parameters())
    return is_stock and not is_offloaded and model.config.model_type in _FAMILIES


def compute_first_token_only(model: Any) -> None:
    """Alter a private copy. The first token still attends to the keys and values of all."""
    last = parts_named(model.base_model, "ModuleList")[0][-1]
    for_all = parts_named(last, *_KEYS_AND_VALUES)
    for_all += [inner for outer in for_all for inner in parts_where(outer, _is_linear)]
    for module in parts_where(last, _is_linear):
        if module not in for_all:
            vars(module)["forward"] = partial(_of_first_token, module.forward)


def _is_linear(_name: str, module: nn.Module) -> bool:
    return type(module) is nn.Linear


def _of_first_token(forward: Any, states: Tensor) -> Tensor:
    first: Tensor = forward(states[:, :1])
    return first.expand(-1, states.shape[1], -1)


class Network:
    def __init__(self, model: Any, tokens: Tokens, head: Head) -> None:
        self.tokens = tokens
        self.head = head
        self._lock = threading.RLock()
        self.is_encoder_decoder = bool(model.config.is_encoder_decoder)
        self._model = model
        self._copy = PrivateCopy(model)
        self._gated_logits = GatedForward()
        self._skips_tokens = False
        self._gives_probabilities = False
        if not _is_stock(model):
            self._see_if_it_gives_probabilities()
        if may_read_first_token_only(model):
            self._skip_tokens_if_equal()

    @property
    def config(self) -> Any:
        return _text_config(self._model)

    @property
    def device(self) -> str:
        return str(input_device(self._model))

    @property
    def lock(self) -> AbstractContextManager[Any]:
        return device_lock(self.device, self._lock)

    @property
    def free_tokens(self) -> int:
        width = getattr(self.config, "hidden_size", None)
        return free_tokens(self.device, width) if width else 0

    @property
    def precision(self) -> float:
        """The relative rounding error of the model's arithmetic."""
        return self._copy.precision

    @property
    def rounding(self) -> float:
        return max(1e-4, 2 * self.precision)

    @contextmanager
    def private_model(self, *, eager_attention: bool = False) -> Iterator[Any]:
        with self._copy.lent(eager_attention=eager_attention) as model:
            _allow_batches(model)
            if self._skips_tokens:
                compute_first_token_only(model)
            yield model

    def start(self, encodings: list[Encoding]) -> Later[Floats]:
        """Start one padded pass."""
        with self.lock, torch.no_grad(), self.private_model() as model:
            log_odds = received(self.class_log_odds(_logits(model, self.tokens, encodings)))
        return lambda: list(finite(log_odds(), "logits"))

    def log_odds(self, encodings: list[Encoding]) -> Floats:
        with self.lock:
            return np.array(self.start(encodings)())

    def lay_out(self, diff: Diff) -> Layout:
        return lay_out(diff, self.tokens)

    @contextmanager
    def gated_passes(self) -> Iterator[GatedPass]:
        with self.private_model(eager_attention=True) as model:
            if parts_where(model, _has_no_gradient):
                raise NotImplementedError("its quantized layers have no gradients")
            yield lambda *batch: self.class_log_odds(self._gated_logits(model, *batch))

    def class_log_odds(self, logits: Tensor) -> Tensor:
        """log(p / (1 − p)) for each of the head's classes, with no probability to saturate."""
        logits = logits.float()
        if self._gives_probabilities:
            logits = logits.clamp_min(torch.finfo(logits.dtype).tiny).log()
        return class_log_odds(logits, self.head)

    def _see_if_it_gives_probabilities(self) -> None:
        """A subclass's own forward may end in a softmax, which must not be taken twice."""
        output = probe_output(self._model, self.tokens)
        if output is not None and output.shape[1] > 1 and not self.head.multi_label:
            adds_up = (output.sum(1) - 1).abs().max() < 4 * max(self.precision, 1e-6)
            self._gives_probabilities = bool(adds_up and output.min() >= 0)

    def _skip_tokens_if_equal(self) -> None:
        def both_ways() -> tuple[Floats, Floats]:
            self._skips_tokens = False
            probe = self.tokens.encode([("a b c d",)])
            whole, self._skips_tokens = self.log_odds(probe), True
            return whole, self.log_odds(probe)

        # A model that fails here will fail on the user's text too, where the error is reported.
        with suppress(Exception):
            if agree(both_ways, self.precision, self.device):
                return
        self._skips_tokens = False


def count_outputs(model: Any, tokens: Tokens) -> int:
    """A subclass's head may have other classes than its configuration says."""
    output = None if _is_stock(model) else probe_output(model, tokens)
    return int(model.config.num_labels if output is None else output.shape[1])


def probe_output(model: Any, tokens: Tokens) -> Tensor | None:
    with suppress(Exception), torch.no_grad(), device_lock(input_device(model)):
        copy = private_copy(model)
        _allow_batches(copy)
        encodings = tokens.encode([("a b c d",), ("the film was good",)])
        rows = [_logits(copy, tokens, [encoding]) for encoding in encodings]
        return torch.cat(rows).cpu().float()
    return None


def _allow_batches(model: Any) -> None:
    for config in (model.config, _text_config(model)):
        if getattr(config, "pad_token_id", None) is None:
            # A decoder refuses a batch unless it has a pad token. No token has this id.
            config.pad_token_id = -1
        if getattr(config, "use_cache", False):
            config.use_cache = False


def inputs_of(model: Any, tokens: Tokens, encodings: list[Encoding]) -> dict[str, Tensor]:
    """One padded batch, which reaches the model's device in one transfer."""
    fill = {"input_ids": tokens.tokenizer.pad_token_id}
    tables = {key: filled([e[key] for e in encodings], fill.get(key)) for key in encodings[0]}
    return sent_inputs(tables, input_device(model))


def _logits(model: Any, tokens: Tokens, encodings: list[Encoding]) -> Tensor:
    return logits_of(model, inputs_of(model, tokens, encodings))


def _text_config(model: Any) -> Any:
    return getattr(model.config, "text_config", None) or model.config


def _is_stock(model: Any) -> bool:
    inner = model.get_base_model() if hasattr(model, "get_base_model") else model
    return type(inner).__module__.startswith("transformers.")


def _has_no_gradient(_name: str, module: Any) -> bool:
    # Autograd passes over these in silence, and the other branches' gradients would look whole.
    return type(module).__module__.startswith("torch.ao.nn.quantized")
