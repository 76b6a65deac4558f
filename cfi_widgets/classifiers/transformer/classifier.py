"""A transformers sequence classifier."""

from collections.abc import Sequence
from typing import Any

import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.gates.layout import lay_out
from cfi_widgets.classifiers.gates.path import Gates
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.protocol import Classifier, Cut
from cfi_widgets.classifiers.transformer.attention import LastLayerAttention
from cfi_widgets.classifiers.transformer.habits import Habits, observe
from cfi_widgets.classifiers.transformer.network import Network
from cfi_widgets.models.batching import Batcher
from cfi_widgets.models.tokens import Tokens
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments

_VARIES = (
    "The model gives another output each time that it reads the same text, so these scores are "
    "partly noise. Switch off whatever is random in it, such as dropout or hashing with no seed."
)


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
        self._habits: Habits | None = None
        if self._learn_habits().varies:
            self.warnings += (_VARIES,)
        if tokens.has_offsets:
            self.gradients = Gates(self.network)
            self.attention = LastLayerAttention(self.network, self._learn_habits)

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
    def can_run_in_float32(self) -> bool:
        return True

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
        habits = self._learn_habits()
        if not habits.ignores_padding:
            encodings = [self.tokens.padded_as_deployed(encoding) for encoding in encodings]
            lengths = [len(encoding["input_ids"]) for encoding in encodings]
        return self._batcher.run(
            lambda batch: self.network.start([encodings[i] for i in batch]),
            lengths,
            torch.device(self.device),
            habits.groups(self.network, encodings),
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

    def _learn_habits(self) -> Habits:
        if self._habits is None:
            self._habits = observe(self.network)
        return self._habits or Habits()
