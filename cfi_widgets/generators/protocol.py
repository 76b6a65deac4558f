"""What runs and widgets need of a generator of counterfactuals."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from rapidfuzz.distance import Levenshtein

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.classifiers.protocol import PassCache
from cfi_widgets.generators.language_models import Cost, LanguageModels, propose
from cfi_widgets.generators.protected import Locked, lost, protected_spans
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Place, Segments, with_segment
from cfi_widgets.text.words import split_words, word_spans
from cfi_widgets.warn import Caveat, ConvergenceWarning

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
    locked: tuple[Locked, ...]
    max_passes: int | None
    earlier: Sequence[Explanation] = ()
    """Counterfactuals of the same text, from which the new one must differ."""
    seed: int = 0

    @property
    def label(self) -> str:
        return self.passes.classifier.head.classes[self.target]

    def is_met(self, log_odds: Floats) -> bool:
        return self.passes.classifier.head.holds(log_odds, self.target)

    def is_new(self, text: Segments) -> bool:
        return text not in (self.original, *(other.diff.counterfactual for other in self.earlier))

    def replaceable(self, *, facts: bool = True) -> list[Place]:
        """The words that may change. There is at least one. `facts` tells if those are kept."""
        words = []
        for segment, text in enumerate(self.original):
            is_kept = np.zeros(len(text), bool)
            for start, end in protected_spans(text, self._locked_in(text), facts=facts):
                is_kept[start:end] = True
            words += [
                (segment, start, end)
                for start, end in word_spans(text)
                if text[start].isalnum() and not is_kept[start:end].any()
            ]
        if not words:
            raise UnsearchableError(
                "The text has no word to replace: all of it is punctuation, markup, locked, or a "
                "fact such as a number. Unlock a word, or write the counterfactual yourself."
            )
        return words

    def lost_in(self, text: Segments, *, facts: bool = True) -> list[str]:
        """What had to stay, and this text has changed or left out."""
        pairs = zip(self.original, text, strict=True)
        return [p for old, new in pairs for p in lost(old, new, self._locked_in(old), facts=facts)]

    def importance(self, text: Segments, places: Sequence[Place], stage: str) -> Job[Floats]:
        """How far each word holds the text from the target, up to a constant, in two passes each.

        A Shapley value averages a word's effect over contexts of every size. This takes the two
        ends: the word among all the others, and the word alone.
        """
        texts = []
        for segment, start, end in places:
            whole = text[segment]
            without = f"{whole[:start].rstrip()} {whole[end:].lstrip()}".strip()
            texts += [with_segment(text, segment, part) for part in (without, whole[start:end])]
        rows = yield from self.passes.log_odds(texts, stage)
        log_odds: Floats = np.array([row[self.target] for row in rows])
        return (log_odds[::2] - log_odds[1::2]) / 2

    def best_of(self, scored: Mapping[Segments, Floats]) -> Segments:
        """The flip with the fewest changed words, or else the text that came nearest to one."""

        def rank(text: Segments) -> tuple[float, float]:
            words = (map(split_words, each) for each in (self.original, text))
            changed = sum(map(Levenshtein.distance, *words))
            return changed if self.is_met(scored[text]) else np.inf, -scored[text][self.target]

        return min(scored, key=rank)

    def shortfall(self, best: Floats, where: str, mend: str, needed: float = 0) -> Caveat:
        """Why the best attempt is not enough: it has another label, or less than `needed`."""
        head, reached = self.passes.classifier.head, float(sigmoid(best[self.target]))
        if self.is_met(best):
            wanted = f" with a probability of {needed:.3g}"
            state = f"is {self.label} with only {np.floor(1000 * reached) / 1000:g}"
        else:
            predicted = head.classes[head.predicted(best, self.target)]
            wanted, state = "", f"is {predicted}, and gives {self.label} {reached:.2g}"
        return ConvergenceWarning.about(
            "search",
            f"The search found no text that is {self.label}{wanted} {where}. Its best attempt "
            f"{state}. {mend}.",
        )

    def _locked_in(self, segment: str) -> list[Locked]:
        """A whole segment locks only itself, since a hypothesis may quote its premise."""
        return [lock for lock in self.locked if lock == segment or lock not in self.original]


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
    is_served = False
    """Whether it asks a server, through a client that stays in its process."""
    concurrency = 1
    """How many texts of a corpus it gains from working on at once. It is known after `load`."""

    @abstractmethod
    def find(self, goal: Goal) -> Job[Found]: ...

    @abstractmethod
    def describe(self) -> Mapping[str, object]:
        """Its settings as JSON values. Results record them, and checkpoints compare them.

        "rules" is a number that rises when the same settings come to write other texts.
        """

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
        settings = (f"{key}={value!r}" for key, value in self.describe().items() if key != "rules")
        return f"{type(self).__name__}({', '.join(settings)})"
