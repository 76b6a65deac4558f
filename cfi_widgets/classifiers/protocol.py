"""What the rest of the package needs of a classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from cfi_widgets.classifiers.head import Floats, Head
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.visibility import Tokenize


@dataclass(frozen=True)
class Cut:
    """What a model's length limit does to a pair of texts."""

    tokens: int
    """The length of the longer text."""
    unread: tuple[int, ...]


class Classifier(Protocol):
    name: str
    max_length: int | None
    warnings: tuple[str, ...]
    has_gradients: bool

    @property
    def head(self) -> Head:
        """A function's is known only after its first pass."""

    @property
    def tokenize(self) -> Tokenize | None: ...

    @property
    def device(self) -> str | None: ...

    @property
    def rounding(self) -> float:
        """How far two passes over one text may differ in log-odds."""

    def log_odds(self, texts: Sequence[Segments]) -> Sequence[Floats]:
        """For each text, log(p / (1 − p)) of each of the head's classes."""

    def count_cut(self, texts: Sequence[Segments]) -> int:
        """How many of the texts are longer than the model reads."""

    def cut(self, diff: Diff) -> Cut | None: ...
