"""A transformers sequence classifier."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.caching import cached_property
from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.classifiers.gates.path import Gates
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.protocol import Classifier, Cut
from cfi_widgets.classifiers.transformer.attention import LastLayerAttention
from cfi_widgets.classifiers.transformer.network import Network
from cfi_widgets.models.batching import Batcher, is_out_of_memory
from cfi_widgets.models.tokens import Encoding, Tokens
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments


class TransformerClassifier(Classifier):
    def __init__(
        self, model: Any, tokens: Tokens, head: Head, name: str, warnings: tuple[str, ...]
    ) -> None:
        self.name = name
        self.tokens = tokens
        self.warnings = warnings
        self.max_length = tokens.max_length
        self.tokenize = tokens.bare_ids
        self.network = Network(model, tokens, head)
        self._batcher = Batcher()
        if tokens.has_offsets:
            self.gradients = Gates(self.network)
            self.attention = LastLayerAttention(self.network)

    @property
    def head(self) -> Head:
        return self.network.head

    @property
    def device(self) -> str:
        return self.network.device

    @property
    def rounding(self) -> float:
        return self.network.rounding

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
        return self._batcher.run(
            lambda batch: list(self.network.log_odds([encodings[i] for i in batch])),
            lengths,
            torch.device(self.device),
            groups,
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

    def _batch_group(self, encoding: Encoding) -> Hashable:
        ids = encoding["input_ids"]
        # BART refuses a batch whose texts differ in their number of end tokens.
        ends = ids.count(self.network.config.eos_token_id) if self.network.is_encoder_decoder else 0
        return ends, 0 if self._ignores_padding else len(ids)

    @cached_property
    def _ignores_padding(self) -> bool:
        """Whether a padded text gets its own logits. If not, only equal lengths share a batch."""
        pad = self.tokens.tokenizer.pad_token_id
        if pad is None or pad != getattr(self.network.config, "pad_token_id", None):
            return False
        short, long = self.tokens.encode([("a",), ("a b c d e f g h",)])
        try:
            gap = np.abs(
                self.network.log_odds([short, long])[0] - self.network.log_odds([short])[0]
            ).max()
        except (MemoryError, RuntimeError) as error:
            if is_out_of_memory(error):
                return False
            raise
        return bool(len(long["input_ids"]) > len(short["input_ids"]) and gap < self.rounding)
