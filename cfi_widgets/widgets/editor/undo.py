"""The states that a user's edits went through, for undo, redo and reset."""

from dataclasses import dataclass, field

from cfi_widgets.results.explanation import Explanation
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

    @property
    def scored(self) -> bool:
        return all(method in self.explanation.scores for method in self.methods)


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

    def push(self, state: State) -> None:
        if state is not self.current:
            self._states = [*self._states[: self._index + 1], state][-_LONGEST:]
            self._index = len(self._states) - 1
