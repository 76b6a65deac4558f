"""What the rest of the package needs of a classifier, and what more it may ask for."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.head import Head
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.models.precision import in_float32
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Place, Segments
from cfi_widgets.text.visibility import Tokenize
from cfi_widgets.warn import Caveat

_FLOAT32_ROUNDING = 1e-4
_WIDE_TOKENS = 512
_REMEMBERED = 8_192

Point = tuple[float, Floats]
"""The target's log-odds, and its gradient for each gate."""


@dataclass(frozen=True)
class Cut:
    """What a model's length limit does to a pair of texts."""

    tokens: int
    """The length of the longer text."""
    unread: tuple[int, ...]


class GatedPath(Protocol):
    """The way from an original to its counterfactual. The first gates are those of the edits."""

    gates: int
    tokens: int
    shift: int
    """The furthest that insertions and deletions move a token, in positions."""


class Gradients(Protocol):
    @property
    def precision(self) -> float:
        """The relative rounding error of the model's arithmetic."""

    def path(self, diff: Diff, target: int, against: int | None = None) -> GatedPath:
        """With another class `against`, log p(target) − log p(against) stands for the log-odds."""

    def points(self, places: Sequence[tuple[Any, float]]) -> Sequence[Point]:
        """For each of its paths and a step, the point with all the gates at that step."""

    def values(self, places: Sequence[tuple[Any, float]]) -> Sequence[float]:
        """The same without the gradients, at under half the cost."""


class Attention(Protocol):
    def to_words(self, jobs: Sequence[tuple[Segments, list[Place]]]) -> list[Floats | None]:
        """How much the model attends to each word, or minus infinity if it never reads it."""


class Classifier(ABC):
    """A new kind gives a `name`, a `_head` and `log_odds`, and overrides whatever else it has."""

    name: str
    segments: int = 1
    """How many segments a made-up text needs for the model to read it."""
    is_served: bool = False
    """Whether each pass is a request to a server, through a client that stays in its process."""
    can_run_in_float32: bool = False
    """Whether it is a torch model that runs here, on the caller's thread."""
    concurrency: int = 1
    """How many requests its server takes at once."""
    reload: "Callable[[], Classifier]"
    """Loads it again from what the user gave, as another process must."""
    max_length: int | None = None
    warnings: tuple[Caveat, ...] = ()
    tokenize: Tokenize | None = None
    gradients: Gradients | None = None
    attention: Attention | None = None
    _head: Head | None = None
    _device: str | None = None

    @property
    def head(self) -> Head:
        if self._head is None:
            raise ValueError("A function's classes are not known yet. Pass labels=[...].")
        return self._head

    @abstractmethod
    def log_odds(self, texts: Sequence[Segments]) -> Sequence[Floats]:
        """For each text, log(p / (1 − p)) of each of the head's classes."""

    def describe(self) -> dict[str, object]:
        """Its settings as JSON values. Results record them, and checkpoints compare them."""
        return {
            "model": self.name,
            "max_length": self.max_length,
            "multi_label": self.head.multi_label,
            "threshold": self.head.threshold,
        }

    def fingerprint(self, text: Segments) -> tuple[Floats, float]:
        """Log-odds to tell this model from another by, and how far rounding may move them."""
        log_odds = self.log_odds([text])[0]
        if self.can_run_in_float32 and self.rounding > _FLOAT32_ROUNDING:
            # Quantized kernels and flash attention have no float32, and memory may not suffice.
            with suppress(Exception), in_float32():
                return self.log_odds([text])[0], _FLOAT32_ROUNDING
        return log_odds, self.rounding

    @property
    def device(self) -> str | None:
        """Where the generator's models go, even if this one runs somewhere else."""
        return self._device

    @property
    def free_tokens(self) -> int:
        """How many tokens a call takes for about the price of one, as on a GPU."""
        return 0

    @property
    def is_wide(self) -> bool:
        """Whether it is best given all the texts that there are at once."""
        return self.free_tokens >= _WIDE_TOKENS

    @property
    def rounding(self) -> float:
        """How far two passes over one text may differ in log-odds."""
        return _FLOAT32_ROUNDING

    def count_cut(self, texts: Sequence[Segments]) -> int:
        """How many of the texts are longer than the model reads."""
        return 0

    def cut(self, diff: Diff) -> Cut | None:
        return None

    def notes(self, texts: Sequence[Segments]) -> tuple[Caveat, ...]:
        """Warnings about the answers for these texts, which were read a moment ago."""
        return ()

    def logit_notes(self, log_odds: Sequence[float]) -> tuple[Caveat, ...]:
        """Warnings about these log-odds of the target, for when they are the output."""
        return ()

    def requests_for(self, texts: Sequence[Segments]) -> int:
        """The requests to a server that these texts took, each reported once."""
        return 0


def key_of(text: Segments) -> bytes:
    """Stands for a text in a cache, which then holds no long text."""
    return hashlib.blake2b(repr(text).encode(), digest_size=16).digest()


class PassCache:
    """Lives as long as one explanation or one widget: a model may be trained between two."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier
        self._known: dict[bytes, Floats] = {}

    def log_odds(self, texts: Sequence[Segments], stage: str) -> Job[list[Floats]]:
        keys = [key_of(text) for text in texts]
        found = {key: self._known[key] for key in keys if key in self._known}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        work, is_wide = self.classifier.log_odds, self.classifier.is_wide
        answers = yield from ask(work, list(missing.values()), stage, is_wide=is_wide)
        found.update(zip(missing, answers, strict=True))
        for key, answer in found.items():
            self._known.pop(key, None)
            self._known[key] = answer
        for key in list(islice(self._known, max(0, len(self._known) - _REMEMBERED))):
            del self._known[key]
        return [found[key] for key in keys]
