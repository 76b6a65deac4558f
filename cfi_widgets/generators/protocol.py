"""What runs and widgets need of a generator of counterfactuals."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cfi_widgets.classifiers.protocol import PassCache
from cfi_widgets.generators.language_models import Cost, LanguageModels, propose
from cfi_widgets.generators.word_choice import replaceable_spans
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Place, Segments
from cfi_widgets.warn import Caveat

_SUGGESTIONS = 12


class UnsearchableError(ValueError):
    """The fault lies with this text, and says nothing about others."""


@dataclass(frozen=True)
class Goal:
    """What a generator is asked for. The classifier does not give the original its target."""

    original: Segments
    target: int
    """An index into the classes of the classifier's head."""
    passes: PassCache
    locked: tuple[str, ...]
    max_passes: int | None
    earlier: Sequence[Explanation] = ()
    """Counterfactuals of the same text, from which the new one must differ."""

    @property
    def label(self) -> str:
        return self.passes.classifier.head.classes[self.target]

    def locked_in(self, segment: str) -> list[str]:
        """A whole segment locks only itself, since a hypothesis may quote its premise."""
        return [
            phrase for phrase in self.locked if phrase == segment or phrase not in self.original
        ]

    def replaceable(self) -> list[Place]:
        """The words that may change. There is at least one."""
        words = [
            (segment, *span)
            for segment, text in enumerate(self.original)
            for span in replaceable_spans(text, self.locked_in(text))
        ]
        if not words:
            raise UnsearchableError(
                "The text has no word to replace: all of it is punctuation, markup or locked. "
                "Unlock a word, or write the counterfactual yourself."
            )
        return words


@dataclass(frozen=True)
class Found:
    diff: Diff
    accepted: bool
    """False for a best attempt, whose `warnings` say why it fell short."""
    passes: int
    order: Sequence[int] | None = None
    """The indices of the edits, in the order that they were made. Else TIGTEC-CFI replays them."""
    details: Mapping[str, object] = field(default_factory=dict)
    warnings: tuple[Caveat, ...] = ()


class Generator(ABC):
    """A new kind sets `title` and `models`, gives `find` and `describe`, and can be pickled."""

    title: str
    models: LanguageModels
    alpha: float = 0.3
    """The weight of similarity in the cost that TIGTEC-CFI shares out."""
    has_steps = True
    """Whether it edits step by step, which makes TIGTEC-CFI one of its default methods."""

    @abstractmethod
    def find(self, goal: Goal) -> Job[Found]: ...

    @abstractmethod
    def describe(self) -> Mapping[str, object]:
        """Its settings as JSON values. Results record them, and checkpoints compare them."""

    def load(self, device: str | None) -> None:
        """Load what `find` needs, so that a long run fails at its start or not at all."""
        self.models.masked_model(device)
        self.models.encoder(device)

    def cost(self, original: Segments, device: str | None) -> Cost:
        return Cost(original, self.models.encoder(device), self.alpha)

    def suggest(
        self, text: Segments, place: Place, passes: PassCache, stage: str
    ) -> Job[list[str]]:
        """Words that could stand in this place, for a person to choose from."""
        classifier = passes.classifier
        model = self.models.masked_model(classifier.device)
        (words,) = yield from propose(
            model, text, [place], _SUGGESTIONS, classifier.tokenize, stage
        )
        return words

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.describe().items())
        return f"{type(self).__name__}({settings})"
