"""The states of an editor: each one, the way from one to the next, and those that it has seen."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text import units
from cfi_widgets.text.diff import Diff
from cfi_widgets.widgets.engine import Curve

V = TypeVar("V")

_LONGEST, _REMEMBERED = 100, 64


@dataclass(eq=False)
class State:
    diff: Diff
    """Unlike the explanation's, it keeps the edits that are switched off."""
    explanation: Explanation
    methods: tuple[str, ...]
    """The user's choice. A method that stands in for one does so for this text alone."""
    curves: dict[str, Curve] = field(default_factory=dict)
    skips_findings: bool = False
    """Whether the search for them was cancelled, or failed."""

    @classmethod
    def of(cls, explanation: Explanation) -> "State":
        chosen = (m for m in explanation.scores if m not in explanation.stand_ins.values())
        return cls(explanation.diff, explanation, tuple(chosen))

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.explanation.stand_ins.values(), *self.methods]))

    @property
    def unscored(self) -> tuple[str, ...]:
        return tuple(method for method in self.methods if method not in self.explanation.scores)

    @cached_property
    def can_merge(self) -> list[bool]:
        """For each edit, on or off."""
        return [units.can_merge(self.diff, i) for i, c in enumerate(self.diff.changes) if c.seen]

    @cached_property
    def can_split(self) -> list[bool]:
        return [units.can_split(self.diff, i) for i, c in enumerate(self.diff.changes) if c.seen]


class UndoHistory:
    def __init__(self, first: State) -> None:
        self.first = first
        self._states = [first]
        self._index = 0

    @property
    def current(self) -> State:
        return self._states[self._index]

    def can_move(self, by: int) -> bool:
        return 0 <= self._index + by < len(self._states)

    def move(self, by: int) -> None:
        if self.can_move(by):
            self._index += by

    def drop_idle_step(self) -> None:
        """Forget the last step if it has come to nothing, as when its method was cancelled."""
        now, before = self.current, self._states[self._index - 1]
        is_same = (now.diff, now.methods) == (before.diff, before.methods)
        if self._index > 0 and is_same and now.explanation is before.explanation:
            del self._states[self._index]
            self._index -= 1

    def push(self, state: State) -> None:
        if state is not self.current:
            self._states = [*self._states[: self._index + 1], state][-_LONGEST:]
            self._index = len(self._states) - 1


def with_only(explanation: Explanation, methods: Collection[str]) -> Explanation:
    """Without the scores of other methods, and without their warnings."""

    def kept(values: Mapping[str, V]) -> dict[str, V]:
        return {name: value for name, value in values.items() if name not in dropped}

    wanted = {*methods, *map(explanation.stand_ins.get, methods)}
    dropped = [method for method in explanation.scores if method not in wanted]
    if not dropped:
        return explanation
    return replace(
        explanation,
        scores=kept(explanation.scores),
        residual=kept(explanation.residual),
        details=kept(explanation.details),
        steps=() if "tigtec" in dropped else explanation.steps,
        warnings=tuple(w for w in explanation.warnings if w.topic not in dropped),
        # A finding may speak of IG-CFI's ranking.
        findings=None if "ig" in dropped else explanation.findings,
    )


def with_output(explanation: Explanation, output: str) -> Explanation:
    """TIGTEC-CFI shares out a cost, so its scores alone stay."""
    settings = {**explanation.settings, "output": output}
    return replace(with_only(explanation, ["tigtec"]), settings=settings, findings=None)


def with_unit(explanation: Explanation, unit: str) -> Explanation:
    if unit == explanation.options.unit:
        return explanation
    settings = {**explanation.settings, "unit": unit}
    if unit == "word":
        del settings["unit"]
    return replace(explanation, settings=settings)


def found_like(explanation: Explanation, other: Explanation) -> Explanation:
    """A text that a search found stays that, however it is cut into edits."""
    if _text_of(explanation) != _text_of(other) or "search" not in other.details:
        return explanation
    return replace(
        explanation,
        details={**explanation.details, "search": other.details["search"]},
        settings={**other.settings, **explanation.settings},
    )


class Memory:
    """Scores and verdicts by text, so that coming back to one costs nothing."""

    def __init__(self) -> None:
        self._states: dict[Hashable, State] = {}
        self._verdicts: dict[Hashable, bool | None] = {}

    def set_verdict(self, explanation: Explanation, verdict: bool | None) -> None:
        self._verdicts[_text_of(explanation)] = verdict

    def note(self, state: State) -> None:
        """Remember the state's results, and give it the verdict on its text."""
        explanation = state.explanation
        verdict = self._verdicts.get(_text_of(explanation), explanation.verdict)
        if verdict != explanation.verdict:
            state.explanation = replace(explanation, verdict=verdict)
        if not state.unscored:
            self._states[_question_of(explanation)] = state
            for key in list(self._states)[:-_REMEMBERED]:
                del self._states[key]

    def recall(self, diff: Diff, unscored: Explanation, methods: tuple[str, ...]) -> State:
        """A new state, with whatever is known of it."""
        known = self._states.get(_question_of(unscored))
        if known is None:
            return State(diff, unscored, methods)
        explanation = with_unit(with_only(known.explanation, methods), unscored.options.unit)
        return State(diff, explanation, methods, known.curves)


def _text_of(explanation: Explanation) -> Hashable:
    return explanation.counterfactual, explanation.target


def _question_of(explanation: Explanation) -> Hashable:
    return explanation.diff, explanation.target, explanation.settings["output"]
