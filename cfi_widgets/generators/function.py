"""The user's own generator: a function whose candidates we check with the classifier."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from rapidfuzz.distance import Levenshtein

from cfi_widgets.arrays import sigmoid
from cfi_widgets.classifiers.protocol import PassCache
from cfi_widgets.generators.language_models import (
    DEFAULT_ENCODER,
    DEFAULT_MASKED_MODEL,
    LanguageModels,
)
from cfi_widgets.generators.protocol import Found, Generator, Goal, UnsearchableError
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments, Text, as_counterfactual, as_text
from cfi_widgets.text.words import split_words
from cfi_widgets.warn import ConvergenceWarning

Propose = Callable[[Text, str], Iterable[Text] | Text]

_DEFAULT_PASSES = 1_000


class FunctionGenerator(Generator):
    has_steps = False

    def __init__(self, function: Propose) -> None:
        self.title = str(getattr(function, "__name__", type(function).__name__))
        self.models = LanguageModels(DEFAULT_MASKED_MODEL, DEFAULT_ENCODER)
        self._function = function
        # A call may cost money, so alternatives use up one call's flips before the next is made.
        self._spare: WeakKeyDictionary[PassCache, dict[object, list[Segments]]] = (
            WeakKeyDictionary()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return FunctionGenerator, (self._function,)

    def describe(self) -> Mapping[str, object]:
        return {"function": self.title, "encoder": DEFAULT_ENCODER, "alpha": self.alpha}

    def load(self, device: str | None) -> None:
        """The function needs no model of ours."""

    def find(self, goal: Goal) -> Job[Found]:
        spare, key = self._spare.setdefault(goal.passes, {}), (goal.original, goal.target)
        texts = _usable(spare.get(key, []), goal) if goal.earlier else []
        if not texts:
            (offered,) = yield from ask(self._call, [goal], f"Asking {self.title}")
            if isinstance(offered, Exception):
                raise offered
            texts = _usable(offered, goal)
            if not texts and not goal.earlier:
                raise UnsearchableError(self._why_none(offered, goal))
        if not texts:
            return Found(Diff(goal.original), False, 0)
        classifier = goal.passes.classifier
        rows = yield from goal.passes.log_odds(texts, "Checking candidates")
        odds = {text: row[goal.target] for text, row in zip(texts, rows, strict=True)}
        flips = [
            t for t, r in zip(texts, rows, strict=True) if classifier.head.holds(r, goal.target)
        ]
        spare[key] = flips
        if flips:
            best = min(flips, key=lambda text: (_distance(goal.original, text), -odds[text]))
        else:
            best = max(texts, key=odds.__getitem__)
        diff, warnings = align(goal.original, best, classifier.tokenize)
        if not flips:
            message = (
                f"None of the {len(texts)} candidates of the generator {self.title!r} flips the "
                f"label to {goal.label}; this is its best attempt, at {sigmoid(odds[best]):.2g}."
            )
            warnings += (ConvergenceWarning.about("search", message),)
        details = {"candidates": len(texts), "flips": len(flips)}
        return Found(diff, bool(flips), len(texts), details=details, warnings=warnings)

    def _call(self, goals: Sequence[Goal]) -> list[list[Segments] | Exception]:
        """An error is an answer, or the driver would call again for every text of the batch."""
        answers: list[list[Segments] | Exception] = []
        for goal in goals:
            try:
                answers.append(self._candidates(goal))
            except Exception as error:
                answers.append(error)
        return answers

    def _candidates(self, goal: Goal) -> list[Segments]:
        is_pair = len(goal.original) == 2
        try:
            output: Any = self._function(as_text(goal.original), goal.label)
            is_one = isinstance(output, str) or (
                isinstance(output, tuple) and is_pair and _is_pair(output)
            )
            is_table = isinstance(output, Mapping | bytes) or hasattr(output, "columns")
            is_many = isinstance(output, Iterable) and not is_one and not is_table
            items = (
                list(islice(output, goal.max_passes or _DEFAULT_PASSES)) if is_many else [output]
            )
        except Exception as error:
            raise ValueError(
                f"The generator {self.title!r} raised {type(error).__name__}: {error}"
            ) from error
        if not is_one and not is_many:
            raise TypeError(
                f"The generator {self.title!r} returned {repr(output)[:80]}, of type "
                f"{type(output).__name__}. It must return a list of candidate texts."
            )
        name = f"A candidate of the generator {self.title!r}"
        return [
            as_counterfactual(
                tuple(item) if is_pair and _is_pair(item) else item, goal.original, name
            )
            for item in items
            if not _is_blank(item)
        ]

    def _why_none(self, offered: list[Segments], goal: Goal) -> str:
        why = "."
        if offered:
            why = (
                " that differs from the text"
                + " and keeps its locked words" * bool(goal.locked)
                + "."
            )
        return f"The generator {self.title!r} returned no candidate{why}"


def _is_pair(value: object) -> bool:
    return isinstance(value, tuple | list) and [isinstance(v, str) for v in value] == [True, True]


def _is_blank(candidate: object) -> bool:
    segments = candidate if isinstance(candidate, tuple | list) else [candidate]
    return any(part is None or (isinstance(part, str) and not part.strip()) for part in segments)


def _usable(texts: list[Segments], goal: Goal) -> list[Segments]:
    taken = {goal.original, *(explanation.diff.counterfactual for explanation in goal.earlier)}
    return [
        text
        for text in dict.fromkeys(texts)
        if text not in taken
        and all(
            _keeps(phrase, old, new)
            for old, new in zip(goal.original, text, strict=True)
            for phrase in goal.locked_in(old)
        )
    ]


def _keeps(locked: str, old: str, new: str) -> bool:
    if locked == old:
        return new == old
    words = _spaced(locked)
    return not locked.strip() or _spaced(new).count(words) >= _spaced(old).count(words)


def _spaced(text: str) -> str:
    """Each word between its own two spaces, so that a search finds whole words."""
    return "".join(f" {word} " for word in split_words(text.casefold()))


def _distance(original: Segments, text: Segments) -> int:
    pairs = zip(original, text, strict=True)
    return sum(Levenshtein.distance(split_words(old), split_words(new)) for old, new in pairs)
