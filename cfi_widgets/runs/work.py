"""What a kind of long run gives the loop, and how its rows are done in any process."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.engine.engine import Engine
from cfi_widgets.engine.judge import blaming_the_judge
from cfi_widgets.generators.protocol import UnsearchableError
from cfi_widgets.jobs.requests import Job
from cfi_widgets.jobs.together import finish_together, with_retries
from cfi_widgets.results.files.storage import Header
from cfi_widgets.runs.inputs import Inputs
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import reason_of

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Result = TypeVar("Result")

# A CPU is kept busy by one text. Taking them singly also makes a resumed run repeat exactly.
ROWS_TOGETHER = {"cpu": 1, "gpu": 128}
# So many groups of rows take turns, since CUDA works on one while Python prepares another.
GROUPS = {"cuda": 3}
_PROBED_ROWS = 8


def rows_together(classifier: Classifier) -> int:
    if classifier.is_served:
        return classifier.concurrency
    return ROWS_TOGETHER["cpu" if classifier.device in (None, "cpu") else "gpu"]


class Failure(NamedTuple):
    reason: str
    is_fault: bool
    """True if the model or our code failed, and not the row. Another run may do better."""


class Work(ABC, Generic[Task, Outcome, Result]):
    """Turns each row's task into an outcome, and those into a result. It is pickled for workers."""

    checkpoint_format: str
    inputs_named = "texts, rows or targets"
    """What may differ when a checkpoint's inputs are not this run's."""

    @abstractmethod
    def job(self, engine: Engine, task: Task) -> Job[Outcome]: ...

    @abstractmethod
    def texts(self, task: Task) -> Sequence[Segments]:
        """Texts of the task, on which the models can be tried."""

    @abstractmethod
    def settings(self, engine: Engine, inputs: Inputs[Task]) -> dict[str, object]:
        """What the result records, and a checkpoint compares."""

    @abstractmethod
    def fields(self, outcome: Outcome) -> Mapping[str, object]:
        """The outcome as fields of a checkpoint's line."""

    @abstractmethod
    def outcome(self, line: object, header: Header) -> Outcome:
        """The reverse. Raises a ValueError if the line is damaged."""

    @abstractmethod
    def result(
        self,
        inputs: Inputs[Task],
        settings: Mapping[str, object],
        done: Mapping[int, Outcome | str],
    ) -> Result:
        """Of the rows that are done, by position. A row that failed has its reason."""

    @abstractmethod
    def report(self, result: Result) -> None:
        """Warn of what went wrong in a run that has ended."""

    def probed_texts(self, tasks: Sequence[Task]) -> list[Segments]:
        """Those by which a checkpoint knows its models."""
        spread = tasks[:: max(1, len(tasks) // _PROBED_ROWS)][:_PROBED_ROWS]
        return [text for task in spread for text in self.texts(task)]

    def checked(self, engine: Engine, inputs: Inputs[Task]) -> Inputs[Task]:
        """The inputs once the models have been tried. Only then are a function's classes known."""
        return inputs

    def later_rounds(
        self, done: Mapping[int, Outcome | str]
    ) -> Iterator[tuple[str, dict[int, Task]]]:
        """Each one's name and its tasks, for rows that are done. The new outcome replaces the old.

        `done` is current whenever the next round is asked for.
        """
        return iter(())

    def together(self, engine: Engine) -> int:
        """How many rows share batches."""
        return rows_together(engine.classifier)

    def load(self, engine: Engine) -> None:
        """Load what the jobs need, so that a run fails at its start or not at all."""

    def preview(self, so_far: Result) -> str | None:
        """HTML to show while the run goes on."""
        return None

    def outcomes(
        self,
        engine: Engine,
        readable: Mapping[str, Sequence[Segments]],
        tasks: Iterable[tuple[int, Task]],
    ) -> Iterator[tuple[int, Outcome | Failure]]:
        """`readable` has a text that the "model", and one that the "judge", has read before."""
        jobs = ((position, self.job(engine.anew(), task)) for position, task in tasks)
        groups = GROUPS.get(str(engine.classifier.device).partition(":")[0], 1)
        for position, outcome in finish_together(jobs, self.together(engine), groups):
            if not isinstance(outcome, Exception):
                yield position, outcome
                continue
            is_fault = not isinstance(outcome, UnsearchableError)
            if is_fault:
                # A model that now fails on such a text has broken down, which stops the run.
                with_retries(engine.classifier.log_odds, readable["model"])
                if engine.judge:
                    with blaming_the_judge():
                        with_retries(engine.judge.log_odds, readable["judge"])
            yield position, Failure(reason_of(outcome), is_fault)
