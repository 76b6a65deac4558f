"""Do rows of a long run in this process, whether it is the user's or a worker."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.generators.protocol import UnsearchableError
from cfi_widgets.jobs.requests import Job
from cfi_widgets.jobs.retries import with_retries
from cfi_widgets.jobs.together import finish_together
from cfi_widgets.results.row_file import Header
from cfi_widgets.runs.judge import blaming_the_judge
from cfi_widgets.runs.setup import Setup
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import reason_of

T = TypeVar("T")
R = TypeVar("R")
T_contra = TypeVar("T_contra", contravariant=True)

# A CPU is kept busy by one text. Taking them singly also makes a resumed run repeat exactly.
ROWS_TOGETHER = {"cpu": 1, "gpu": 128}


def rows_together(classifier: Classifier) -> int:
    place = "cpu" if classifier.device in (None, "cpu") else "gpu"
    return classifier.concurrency or ROWS_TOGETHER[place]


class Failure(NamedTuple):
    reason: str
    is_fault: bool
    """True if the model or our code failed, and not the row. Another run may do better."""


class Work(Protocol[T_contra, R]):
    """What a kind of long run does with the task of one row. It is pickled for workers."""

    def job(self, setup: Setup, task: T_contra) -> Job[R]: ...

    def together(self, setup: Setup) -> int:
        """How many rows share batches."""

    def load(self, setup: Setup) -> None:
        """Load what the jobs need, so that a run fails at its start or not at all."""

    def texts(self, task: T_contra) -> Sequence[Segments]:
        """Texts of the task, on which the models can be tried."""

    def fields(self, result: R) -> Mapping[str, object]:
        """The result as fields of a checkpoint's line."""

    def result(self, line: object, header: Header) -> R:
        """The reverse. Raises a ValueError if the line is damaged."""


@dataclass(frozen=True)
class RowWorker(Generic[T, R]):
    setup: Setup
    work: Work[T, R]
    healthy: Sequence[Segments]
    """A text that the model has read before."""
    healthy_for_judge: Sequence[Segments] = ()

    def run(self, tasks: Iterable[tuple[int, T]]) -> Iterator[tuple[int, R | Failure]]:
        jobs = ((position, self.work.job(self.setup, task)) for position, task in tasks)
        for position, result in finish_together(jobs, self.work.together(self.setup)):
            if not isinstance(result, Exception):
                yield position, result
                continue
            is_fault = not isinstance(result, UnsearchableError)
            if is_fault:
                self._check_health()
            yield position, Failure(reason_of(result), is_fault)

    def _check_health(self) -> None:
        """A model that now fails on a text that it could read has broken down, and this raises."""
        with_retries(self.setup.classifier.log_odds, self.healthy)
        if self.setup.judge:
            with blaming_the_judge():
                with_retries(self.setup.judge.classifier.log_odds, self.healthy_for_judge)
