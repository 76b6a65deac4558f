"""A transformers sequence classifier: its passes, which texts share one, and its attention."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.gates.forward import gated_logits
from cfi_widgets.classifiers.gates.layout import Layout, lay_out
from cfi_widgets.classifiers.gates.path import GatedClassifier, GatedPass, Gates
from cfi_widgets.classifiers.gates.stream import Stream
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.labels import class_log_odds
from cfi_widgets.models.batching import Batcher, Later, free_tokens, is_out_of_memory
from cfi_widgets.models.calling import call, logits_of
from cfi_widgets.models.precision import FLOAT32_PRECISION, agree, warn_of_small_batches
from cfi_widgets.models.private_copy import parts_named, parts_where
from cfi_widgets.models.tensors import filled, finite, received, sent, sent_inputs
from cfi_widgets.models.tokens import Encoding, Tokenized, Tokens
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Place, Segments
from cfi_widgets.warn import ModelWarning

T = TypeVar("T")

_SHORT, _LONG = "a fine plot", "the film was not very good and the acting felt slow"
# Their stock heads read the first token alone.
_FAMILIES = {"bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta"}
_KEYS_AND_VALUES = ("key", "value", "k_lin", "v_lin")
_VARIES = ModelWarning.about(
    "varies",
    "The model gives another output each time that it reads the same text, so these scores are "
    "partly noise. Switch off whatever is random in it, such as dropout or hashing with no seed.",
)


class BatchRules(NamedTuple):
    varies: bool = False
    """Two passes over one text differ."""
    ignores_neighbours: bool = True
    """Dynamic quantization does not: it scales the texts of a batch together."""
    ignores_padding: bool = False


class TransformerClassifier(GatedClassifier):
    def __init__(self, model: Any, tokens: Tokens, head_of: Callable[[int], Head]) -> None:
        """`head_of` gives the head for the model's number of outputs."""
        super().__init__(model, tokens)
        self.max_length = tokens.max_length
        self._skips_tokens = self._fades = self._gives_probabilities = False
        self._batch_rules: BatchRules | None = None
        # A subclass may have other classes than its configuration says, and may end in a softmax.
        output = self._output_of_a_subclass()
        self._head = head_of(model.config.num_labels if output is None else output.shape[1])
        if output is not None and output.shape[1] > 1 and not self.head.multi_label:
            adds_up = (output.sum(1) - 1).abs().max() < 4 * max(self.copy.precision, 1e-6)
            self._gives_probabilities = bool(adds_up and output.min() >= 0)
        if _may_read_first_token_only(model):
            self._skip_tokens_if_equal()
        if self._rules().varies:
            self.warnings = (_VARIES,)
        if tokens.has_offsets:
            self.gradients, self.attention = Gates(self), LastLayerAttention(self)

    @property
    def rounding(self) -> float:
        return max(1e-4, 2 * self.copy.precision)

    @property
    def free_tokens(self) -> int:
        width = getattr(_text_config(self.model), "hidden_size", None)
        return free_tokens(self.device, width) if width else 0

    def log_odds(self, texts: Sequence[Segments]) -> Sequence[Floats]:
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
        if not self._rules().ignores_padding:
            encodings = [self.tokens.padded_as_deployed(encoding) for encoding in encodings]
        return self.in_batches(self._batcher, self._start, encodings)

    def uncut_lengths(self, texts: Sequence[Segments]) -> list[int]:
        return [len(encoding["input_ids"]) for encoding in self.tokens.encode(texts, cut=False)]

    def lay_out(self, diff: Diff) -> Layout:
        return lay_out(diff, self.tokens)

    @contextmanager
    def gated_passes(self) -> Iterator[GatedPass]:
        def run(layouts: Sequence[Layout], gates: Tensor) -> Tensor:
            stream = Stream.of(layouts, gates)
            logits, attended = gated_logits(model, stream, self.tokens.has_types, fade=self._fades)
            if stream.moves and not attended and not self._fades:
                # With no attention to hide a token from, the nearest thing is an empty embedding.
                self._fades = True
                return run(layouts, gates)
            return self._class_log_odds(logits)

        with self.private_model(eager_attention=True) as model:
            if parts_where(model, _has_no_gradient):
                raise NotImplementedError("its quantized layers have no gradients")
            yield run

    @contextmanager
    def private_model(self, *, eager_attention: bool = False) -> Iterator[Any]:
        with self.lock, self.copy.lent(eager_attention=eager_attention) as model:
            for config in (model.config, _text_config(model)):
                if getattr(config, "pad_token_id", None) is None:
                    # A decoder refuses a batch unless it has a pad token. No token has this id.
                    config.pad_token_id = -1
                if getattr(config, "use_cache", False):
                    config.use_cache = False
            if self._skips_tokens:
                _compute_first_token_only(model)
            yield model

    def inputs_of(self, encodings: list[Encoding]) -> dict[str, Tensor]:
        """One padded batch, which reaches the model's device in one transfer."""
        fill = {"input_ids": self.tokens.tokenizer.pad_token_id}
        tables = {key: filled([e[key] for e in encodings], fill.get(key)) for key in encodings[0]}
        return sent_inputs(tables, self.device)

    def in_batches(
        self, batcher: Batcher, start: Callable[[list[Encoding]], Later[T]], texts: list[Encoding]
    ) -> Sequence[T]:
        """Only texts that leave each other's output alone share a batch."""
        rules, rows = self._rules(), [encoding["input_ids"] for encoding in texts]
        # BART refuses a batch whose texts differ in their number of end tokens.
        is_like_bart = self.model.config.is_encoder_decoder
        end = _text_config(self.model).eos_token_id if is_like_bart else None
        groups = [
            (0 if end is None else ids.count(end), 0 if rules.ignores_padding else len(ids))
            for ids in rows
        ]
        return batcher.start(
            lambda batch: start([texts[i] for i in batch]),
            [len(ids) for ids in rows],
            torch.device(self.device),
            groups if rules.ignores_neighbours else range(len(rows)),
        )

    def _start(self, encodings: list[Encoding]) -> Later[Floats]:
        with torch.no_grad(), self.private_model() as model:
            log_odds = received(self._class_log_odds(logits_of(model, self.inputs_of(encodings))))
        return lambda: list(finite(log_odds(), "logits"))

    def _first_row(self, *encodings: Encoding) -> Floats:
        with self.lock:
            return self._start(list(encodings))()[0]

    def _class_log_odds(self, logits: Tensor) -> Tensor:
        logits = logits.float()
        if self._gives_probabilities:
            logits = logits.clamp_min(torch.finfo(logits.dtype).tiny).log()
        return class_log_odds(logits, self.head)

    def _output_of_a_subclass(self) -> Tensor | None:
        inner = self.model.get_base_model() if hasattr(self.model, "get_base_model") else self.model
        if not _is_stock(inner):
            with suppress(Exception), torch.no_grad(), self.private_model() as model:
                encodings = self.tokens.encode([("a b c d",), ("the film was good",)])
                rows = [logits_of(model, self.inputs_of([encoding])) for encoding in encodings]
                return torch.cat(rows).cpu().float()
        return None

    def _skip_tokens_if_equal(self) -> None:
        def both_ways() -> tuple[Floats, Floats]:
            self._skips_tokens = False
            (probe,) = self.tokens.encode([("a b c d",)])
            whole, self._skips_tokens = self._first_row(probe), True
            return whole, self._first_row(probe)

        # A model that fails here will fail on the user's text too, where the error is reported.
        with suppress(Exception):
            if agree(both_ways, self.copy.precision, self.device):
                return
        self._skips_tokens = False

    def _rules(self) -> BatchRules:
        if self._batch_rules is None:
            try:
                self._batch_rules = self._observe()
            except Exception as error:
                # Short memory may pass. Any other error shows on the user's text too.
                self._batch_rules = None if is_out_of_memory(error) else BatchRules()
        return self._batch_rules or BatchRules()

    def _observe(self) -> BatchRules:
        short, long = self.tokens.encode([(_SHORT,), (_LONG,)])
        alone, again = self._first_row(short), self._first_row(short)
        is_coarse = self.copy.precision > FLOAT32_PRECISION
        rounding = self.rounding * (max(1.0, np.abs(alone).max()) if is_coarse else 1.0)
        if np.abs(again - alone).max() > 10 * rounding:
            return BatchRules(varies=True)

        def ignores(neighbour: Encoding) -> bool:
            return agree(
                lambda: (self._first_row(short), self._first_row(short, neighbour)),
                self.copy.precision,
                self.device,
            )

        pad, length = self.tokens.tokenizer.pad_token_id, len(short["input_ids"])
        can_pad = pad is not None and pad == getattr(_text_config(self.model), "pad_token_id", None)
        if can_pad and len(long["input_ids"]) > length:
            if ignores(long):
                return BatchRules(ignores_padding=True)
            warn_of_small_batches(self.device, "texts of one length")
        # Elsewhere, the size of a batch alone changes the rounding.
        if self.device != "cpu" or is_coarse:
            return BatchRules()
        as_long = {key: [*ids[: length - 1], ids[-1]] for key, ids in long.items()}
        return BatchRules(ignores_neighbours=ignores(as_long))


class LastLayerAttention:
    def __init__(self, owner: TransformerClassifier) -> None:
        self._owner = owner
        # The pass keeps every layer's attention.
        self._batcher = Batcher(tokens_per_token=2)

    def to_words(self, jobs: Sequence[tuple[Segments, list[Place]]]) -> list[Floats | None]:
        """The last layer's attention from the classification token to each word, if it has any."""
        readings = self._owner.tokens.read([text for text, _ in jobs])
        rows = self._owner.in_batches(self._batcher, self._start, [r.inputs for r in readings])
        return [
            None if row is None else _by_word(row, reading, places)
            for row, reading, (_, places) in zip(rows, readings, jobs, strict=True)
        ]

    def _start(self, encodings: list[Encoding]) -> Later[Floats | None]:
        try:
            rows = self._to_tokens(encodings)
        except Exception as error:
            if len(encodings) > 1:
                if is_out_of_memory(error):
                    raise
                singly = [self._start([encoding]) for encoding in encodings]
                return lambda: [fetch()[0] for fetch in singly]
            # It has none to give, or no memory for it. Plain passes can weigh the words too.
            rows = None
        if rows is None:
            return lambda: [None] * len(encodings)
        fetch = received(rows)
        return lambda: [*fetch().double().numpy()]

    def _to_tokens(self, encodings: list[Encoding]) -> Tensor | None:
        with torch.no_grad(), self._owner.private_model(eager_attention=True) as model:
            inputs = self._owner.inputs_of(encodings)
            output = call(model, inputs, output_attentions=True, return_dict=True)
        layers: Any = output.get("attentions") if isinstance(output, Mapping) else None
        length = inputs["input_ids"].shape[1]
        if not layers or getattr(layers[-1], "shape", ())[2:] != (length, length):
            return None
        first = self._owner.tokens.tokenizer.cls_token_id
        readers = [0 if e["input_ids"][0] == first else len(e["input_ids"]) - 1 for e in encodings]
        texts, queries = sent(np.array([range(len(readers)), readers]), layers[-1].device)
        rows: Tensor = layers[-1][texts, :, queries].float().mean(1)
        return rows


def _by_word(row: Floats, reading: Tokenized, places: list[Place]) -> Floats:
    starts, ends = reading.offsets.T
    segments = np.array([-1 if s is None else s for s in reading.segments])
    segment, start, end = np.array(places).T[:, :, None]
    membership = (segments == segment) & (starts < end) & (ends > start)
    return np.where(membership.any(1), membership @ row[: len(segments)], -np.inf)


def _may_read_first_token_only(model: Any) -> bool:
    is_offloaded = any(weight.is_meta for weight in model.parameters())
    return _is_stock(model) and not is_offloaded and model.config.model_type in _FAMILIES


def _compute_first_token_only(model: Any) -> None:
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


def _text_config(model: Any) -> Any:
    return getattr(model.config, "text_config", None) or model.config


def _is_stock(model: Any) -> bool:
    return type(model).__module__.startswith("transformers.")


def _has_no_gradient(_name: str, module: Any) -> bool:
    # Autograd passes over these in silence, and the other branches' gradients would look whole.
    return type(module).__module__.startswith("torch.ao.nn.quantized")
