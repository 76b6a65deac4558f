"""A transformers sequence classifier."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.classifiers.gates.path import Gates
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.protocol import Classifier, Cut
from cfi_widgets.classifiers.transformer.network import Network, inputs_of
from cfi_widgets.models.batching import Batcher, Later, is_out_of_memory
from cfi_widgets.models.calling import call
from cfi_widgets.models.precision import FLOAT32_PRECISION, agree, warn_of_small_batches
from cfi_widgets.models.tensors import received, sent
from cfi_widgets.models.tokens import Encoding, Tokenized, Tokens
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Place, Segments
from cfi_widgets.warn import Caveat, ModelWarning

_SHORT, _LONG = "a fine plot", "the film was not very good and the acting felt slow"


@dataclass(frozen=True)
class BatchRules:
    varies: bool = False
    """Two passes over one text differ."""
    ignores_neighbours: bool = True
    """Dynamic quantization does not: it scales the texts of a batch together."""
    ignores_padding: bool = False

    def groups(self, network: Network, encodings: list[Encoding]) -> list[Hashable]:
        """Texts may share a batch if their groups are equal."""
        if not self.ignores_neighbours:
            return list(range(len(encodings)))
        # BART refuses a batch whose texts differ in their number of end tokens.
        end = network.config.eos_token_id if network.is_encoder_decoder else None
        return [
            (0 if end is None else ids.count(end), 0 if self.ignores_padding else len(ids))
            for ids in (encoding["input_ids"] for encoding in encodings)
        ]


def observe(network: Network) -> BatchRules | None:
    """None if memory is short, which may pass."""
    try:
        return _observe(network)
    except Exception as error:
        # If the model fails on the user's text too, the error is reported there.
        return None if is_out_of_memory(error) else BatchRules()


def _observe(network: Network) -> BatchRules:
    short, long = network.tokens.encode([(_SHORT,), (_LONG,)])
    alone, again = network.log_odds([short]), network.log_odds([short])
    is_coarse = network.precision > FLOAT32_PRECISION
    rounding = network.rounding * (max(1.0, np.abs(alone).max()) if is_coarse else 1.0)
    if np.abs(again - alone).max() > 10 * rounding:
        return BatchRules(varies=True)

    def ignores(neighbour: Encoding) -> bool:
        return agree(
            lambda: (network.log_odds([short])[0], network.log_odds([short, neighbour])[0]),
            network.precision,
            network.device,
        )

    pad, length = network.tokens.tokenizer.pad_token_id, len(short["input_ids"])
    can_pad = pad is not None and pad == getattr(network.config, "pad_token_id", None)
    if can_pad and len(long["input_ids"]) > length:
        if ignores(long):
            return BatchRules(ignores_padding=True)
        warn_of_small_batches(network.device, "texts of one length")
    # Elsewhere, the size of a batch alone changes the rounding.
    if network.device != "cpu" or is_coarse:
        return BatchRules()
    as_long = {key: [*ids[: length - 1], ids[-1]] for key, ids in long.items()}
    return BatchRules(ignores_neighbours=ignores(as_long))


class LastLayerAttention:
    def __init__(self, network: Network, rules: Callable[[], BatchRules]) -> None:
        self._network = network
        self._batch_rules = rules
        # The pass keeps every layer's attention.
        self._batcher = Batcher(tokens_per_token=2)

    def to_words(self, jobs: Sequence[tuple[Segments, list[Place]]]) -> list[Floats | None]:
        """The last layer's attention from the classification token to each word, if it has any."""
        readings = self._network.tokens.read([text for text, _ in jobs])
        encodings = [reading.inputs for reading in readings]
        rows = self._batcher.start(
            lambda batch: self._start([encodings[i] for i in batch]),
            [len(encoding["input_ids"]) for encoding in encodings],
            torch.device(self._network.device),
            self._batch_rules().groups(self._network, encodings),
        )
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
        network = self._network
        with network.lock, torch.no_grad(), network.private_model(eager_attention=True) as model:
            inputs = inputs_of(model, network.tokens, encodings)
            output = call(model, inputs, output_attentions=True, return_dict=True)
        layers: Any = output.get("attentions") if isinstance(output, Mapping) else None
        length = inputs["input_ids"].shape[1]
        if not layers or getattr(layers[-1], "shape", ())[2:] != (length, length):
            return None
        first = network.tokens.tokenizer.cls_token_id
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


_VARIES = ModelWarning.about(
    "varies",
    "The model gives another output each time that it reads the same text, so these scores are "
    "partly noise. Switch off whatever is random in it, such as dropout or hashing with no seed.",
)


class TransformerClassifier(Classifier):
    def __init__(
        self, model: Any, tokens: Tokens, head: Head, name: str, warnings: tuple[Caveat, ...]
    ) -> None:
        self.name = name
        self.tokens = tokens
        self.warnings = warnings
        self.max_length = tokens.max_length
        self.tokenize = tokens.bare_ids
        self.network = Network(model, tokens, head)
        self._batcher = Batcher()
        self._batch_rules: BatchRules | None = None
        if self._rules().varies:
            self.warnings += (_VARIES,)
        if tokens.has_offsets:
            self.gradients = Gates(self.network)
            self.attention = LastLayerAttention(self.network, self._rules)

    @property
    def head(self) -> Head:
        return self.network.head

    @property
    def device(self) -> str:
        return self.network.device

    @property
    def rounding(self) -> float:
        return self.network.rounding

    @property
    def free_tokens(self) -> int:
        return self.network.free_tokens

    @property
    def can_run_in_float32(self) -> bool:
        return True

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
        rules = self._rules()
        if not rules.ignores_padding:
            encodings = [self.tokens.padded_as_deployed(encoding) for encoding in encodings]
            lengths = [len(encoding["input_ids"]) for encoding in encodings]
        return self._batcher.start(
            lambda batch: self.network.start([encodings[i] for i in batch]),
            lengths,
            torch.device(self.device),
            rules.groups(self.network, encodings),
        )

    def count_cut(self, texts: Sequence[Segments]) -> int:
        return sum(length > (self.max_length or length) for length in self._lengths(texts))

    def cut(self, diff: Diff) -> Cut | None:
        longest = max(self._lengths([diff.original, diff.counterfactual]))
        if longest <= (self.max_length or longest):
            return None
        return Cut(longest, lay_out(diff, self.tokens).unread if self.tokens.has_offsets else ())

    def _lengths(self, texts: Sequence[Segments]) -> list[int]:
        return [len(encoding["input_ids"]) for encoding in self.tokens.encode(texts, cut=False)]

    def _rules(self) -> BatchRules:
        if self._batch_rules is None:
            self._batch_rules = observe(self.network)
        return self._batch_rules or BatchRules()
