"""Explain rows of a corpus in this process, whether it is the user's or a worker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from cfi_widgets.classifiers.passes import Passes
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.classifiers.requests import Job
from cfi_widgets.generation.tigtec import TIGTEC
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.runs.finder import Finder, UnsearchableError
from cfi_widgets.runs.inputs import Task
from cfi_widgets.runs.options import Options
from cfi_widgets.runs.scorer import Scorer
from cfi_widgets.runs.together import finish_together
from cfi_widgets.text.align import align

# A CPU is kept busy by one text. Taking them singly also makes a resumed run repeat exactly.
ROWS_TOGETHER = {"cpu": 1, "gpu": 128}


class Failure(NamedTuple):
    reason: str
    is_fault: bool
    """True if the model or our code failed, and not the row. Another run may do better."""


Outcome = tuple[int, Explanation | Failure]


def rows_together(classifier: Classifier) -> int:
    return ROWS_TOGETHER["cpu" if classifier.device in (None, "cpu") else "gpu"]


@dataclass(frozen=True)
class RowExplainer:
    classifier: Classifier
    generator: TIGTEC
    options: Options
    methods: tuple[str, ...]

    def explain(self, tasks: Iterable[Task]) -> Iterator[Outcome]:
        jobs = ((task.position, self._job(task)) for task in tasks)
        for position, result in finish_together(jobs, rows_together(self.classifier)):
            if not isinstance(result, Exception):
                yield position, result
            else:
                prefix = "" if isinstance(result, ValueError) else f"{type(result).__name__}: "
                yield (
                    position,
                    Failure(f"{prefix}{result}", not isinstance(result, UnsearchableError)),
                )

    def _job(self, task: Task) -> Job[Explanation]:
        scorer = Scorer(Passes(self.classifier), self.generator, self.options)
        if task.counterfactual is None:
            result = yield from Finder(scorer).find(task.original, task.target, self.methods)
        else:
            diff, notes = align(task.original, task.counterfactual, self.classifier.tokenize)
            unscored = yield from scorer.predict(diff, task.target, notes)
            result = yield from scorer.score(unscored, self.methods)
        return replace(result, row=task.row)
