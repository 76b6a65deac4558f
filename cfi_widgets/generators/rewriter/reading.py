"""Ask the classifier which way a word, a clause or the whole draft leans, within a budget."""

from collections.abc import Sequence

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.generators.protocol import Goal
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.jobs.requests import Job
from cfi_widgets.text.diff import Change
from cfi_widgets.text.segments import Segments, with_segment

STAGE = "Rewriting"


class OutOfPassesError(Exception):
    """It ends the revision, whose best draft is then the result."""


class Reader:
    """A lean is log-odds: above 0 for the target, and below for the present label."""

    def __init__(self, goal: Goal, draft: Draft, original: Floats, budget: int) -> None:
        self.budget = budget
        self.closest: tuple[float, list[Change]] = float(original[goal.target]), []
        """The target's highest log-odds for any whole draft so far, and that draft's changes."""
        self._passes, self._target = goal.passes, goal.target
        self._head = goal.passes.classifier.head
        self._source = self._head.predicted(original, goal.target)
        self._draft = draft
        self._known = {goal.original: original}

    @property
    def spent(self) -> int:
        """Remembered passes count too, so that the result never depends on earlier work."""
        return len(self._known) - 1

    def leans(self, segment: int, parts: Sequence[str]) -> Job[list[float]]:
        """The lean of each part when it stands for the whole segment."""
        text = self._draft.text()
        rows = yield from self._read([with_segment(text, segment, part or ".") for part in parts])
        # With many classes, the target must outdo the present label and all the others too.
        return [float(3 * row[self._target] - row[self._source]) / 4 for row in rows]

    def wholes(self, options: Sequence[Sequence[Change]]) -> Job[list[float]]:
        """The target's log-odds for the whole draft, with each option's changes added."""
        rows = yield from self._read([self._draft.text(changes) for changes in options])
        return [float(row[self._target]) for row in rows]

    def is_target(self, confidence: float = 0, more: Sequence[Change] = ()) -> Job[bool]:
        (row,) = yield from self._read([self._draft.text(more)], spare=0)
        if row[self._target] > self.closest[0]:
            self.closest = float(row[self._target]), [*self._draft.changes, *more]
        is_sure = bool(sigmoid(row[self._target]) >= confidence)
        return is_sure and self._head.holds(row, self._target)

    def _read(self, texts: Sequence[Segments], spare: int = 1) -> Job[list[Floats]]:
        """The spare pass is for the verdict on whatever the draft is when the budget ends."""
        missing = [text for text in dict.fromkeys(texts) if text not in self._known]
        if missing and self.spent + len(missing) + spare > self.budget:
            raise OutOfPassesError
        rows = yield from self._passes.log_odds(missing, STAGE)
        self._known.update(zip(missing, rows, strict=True))
        return [self._known[text] for text in texts]
