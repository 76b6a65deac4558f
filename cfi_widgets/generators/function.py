"""The user's own generator: a function whose candidates we check with the classifier."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from cfi_widgets.classifiers.protocol import PassCache
from cfi_widgets.generators.language_models import DEFAULT_ENCODER, LanguageModels
from cfi_widgets.generators.protocol import Found, Generator, Goal, UnsearchableError
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments, Text, as_counterfactual, as_text

Propose = Callable[[Text, str], Iterable[Text] | Text]

_BUDGET = 1_000
_STAGE = "Checking candidates"


class FunctionGenerator(Generator):
    has_steps = False

    def __init__(self, function: Propose) -> None:
        self.title = str(getattr(function, "__name__", type(function).__name__))
        self.models = LanguageModels()
        self._function = function
        # A call may cost money, so alternatives use up one call's flips before the next is made.
        self._spare = WeakKeyDictionary[PassCache, dict[object, list[Segments]]]()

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
                kept = " and keeps its locked words" if goal.locked else ""
                why = f" that differs from the text{kept}" if offered else ""
                raise UnsearchableError(f"The generator {self.title!r} returned no candidate{why}.")
        if not texts:
            return Found(Diff(goal.original), False, 0)
        scored = dict(zip(texts, (yield from goal.passes.log_odds(texts, _STAGE)), strict=True))
        flips = spare[key] = [text for text in texts if goal.is_met(scored[text])]
        best = goal.best_of(scored)
        diff, warnings = align(goal.original, best, goal.passes.classifier.tokenize)
        if not flips:
            where = f"among the {len(texts)} candidates of the generator {self.title!r}"
            warnings += (goal.shortfall(scored[best], where, "Let it give more, or bolder ones"),)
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
            is_one = is_pair and isinstance(output, tuple) and _is_pair(output)
            is_one |= isinstance(output, str)
            is_table = isinstance(output, Mapping | bytes) or hasattr(output, "columns")
            is_many = isinstance(output, Iterable) and not is_one and not is_table
            items = list(islice(output if is_many else [output], goal.max_passes or _BUDGET))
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


def _is_pair(value: object) -> bool:
    return isinstance(value, tuple | list) and [isinstance(v, str) for v in value] == [True, True]


def _is_blank(candidate: object) -> bool:
    segments = candidate if isinstance(candidate, tuple | list) else [candidate]
    return any(part is None or (isinstance(part, str) and not part.strip()) for part in segments)


def _usable(texts: list[Segments], goal: Goal) -> list[Segments]:
    """Whether facts must stay is for the function to say."""
    return [t for t in dict.fromkeys(texts) if goal.is_new(t) and not goal.lost_in(t, facts=False)]
