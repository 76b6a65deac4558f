"""Explain rows of a corpus in this process, whether it is the user's or a worker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from cfi_widgets.classifiers.pass_cache import PassCache
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.generators.protocol import Generator, UnsearchableError
from cfi_widgets.jobs.requests import Job
from cfi_widgets.jobs.together import finish_together
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.runs.finder import explain_pair
from cfi_widgets.runs.inputs import Task
from cfi_widgets.runs.options import Options
from cfi_widgets.runs.scorer import Scorer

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
    generator: Generator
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
        scorer = Scorer(PassCache(self.classifier), self.generator, self.options)
        result = yield from explain_pair(
            scorer, task.original, task.counterfactual, task.target, self.methods
        )
        return replace(result, row=task.row)
