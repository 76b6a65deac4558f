"""Ask the classifier which way a word, a clause or the whole text leans, within a budget."""

from collections.abc import Sequence

from cfi_widgets.arrays import Floats
from cfi_widgets.generators.protocol import Brief
from cfi_widgets.jobs.requests import Job
from cfi_widgets.text.segments import Segments, with_segment

STAGE = "Rewriting"


class OutOfPassesError(Exception):
    pass


class Reader:
    """A lean is log-odds: above 0 for the target, and below for the present label."""

    def __init__(self, brief: Brief, original: Floats, budget: int) -> None:
        self.budget = budget
        self._brief = brief
        self._source = brief.passes.classifier.head.predicted(original, brief.target)
        self._known = {brief.original: original}

    @property
    def spent(self) -> int:
        """Remembered passes count too, so that the result never depends on earlier work."""
        return len(self._known) - 1

    def log_odds(self, texts: Sequence[Segments], *, keep: int = 1) -> Job[list[Floats]]:
        """`keep` passes are left over, for the verdict on whatever the draft is by then."""
        missing = [text for text in dict.fromkeys(texts) if text not in self._known]
        if missing and self.spent + len(missing) + keep > self.budget:
            raise OutOfPassesError
        rows = yield from self._brief.passes.log_odds(missing, STAGE)
        self._known.update(zip(missing, rows, strict=True))
        return [self._known[text] for text in texts]

    def leans(self, text: Segments, segment: int, parts: Sequence[str]) -> Job[list[float]]:
        """The lean of each part when it stands for the whole segment."""
        rows = yield from self.log_odds([with_segment(text, segment, p or ".") for p in parts])
        # With many classes, the target must outdo the present label and all the others too.
        target = self._brief.target
        return [float(3 * row[target] - row[self._source]) / 4 for row in rows]
