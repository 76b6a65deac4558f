"""The states that a user's edits went through, for undo, redo and reset."""

from dataclasses import dataclass, field
from functools import cached_property

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text import units
from cfi_widgets.text.diff import Diff
from cfi_widgets.widgets.callbacks import Curve

_LONGEST = 100


@dataclass(eq=False)
class State:
    diff: Diff
    """Unlike the explanation's, it keeps the edits that are switched off."""
    explanation: Explanation
    methods: tuple[str, ...]
    curves: dict[str, Curve] = field(default_factory=dict)
    skips_findings: bool = False
    """Whether the search for them was cancelled, or failed."""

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
