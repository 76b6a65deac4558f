"""Take a run of many rows to its end: check that it can work, and lose no finished row."""

import hashlib
import os
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

from cfi_widgets.jobs.progress import progress_bar
from cfi_widgets.results.row_file import Header
from cfi_widgets.runs.checkpoint import open_checkpoint
from cfi_widgets.runs.executors import Workers
from cfi_widgets.runs.judge import blaming_the_judge
from cfi_widgets.runs.probes import Probed, Probes
from cfi_widgets.runs.rows import Failure, RowWorker, Work
from cfi_widgets.runs.scorer import model_settings
from cfi_widgets.runs.setup import Setup
from cfi_widgets.text.segments import Segments

T = TypeVar("T")
R = TypeVar("R")

_PROBED_ROWS = 8
# So many faults of one kind, with no success before them, are taken for a fault of the run.
_FAULTS_OF_THE_RUN = 5


class LongRun(Generic[T, R]):
    """Making one tries the models on a few texts. After that a function's classes are known."""

    def __init__(
        self, setup: Setup, work: Work[T, R], tasks: Mapping[int, T], refused: Mapping[int, str]
    ) -> None:
        """Each row's position is in `tasks` or in `refused`. A task's `ascii()` identifies it."""
        self.done: dict[int, R | str] = {}
        """Each finished row's result, or why it has none. It outlives an interrupt."""
        self.tasks = dict(tasks)
        self.refused = dict(refused)
        self._setup = setup
        self._work = work
        self._given = tasks
        self._size = len(tasks) + len(refused)
        self._probed = self._probe(self._size)
        self._fingerprints: Probes = {}

    def run(
        self,
        header: Header,
        *,
        checkpoint: str | os.PathLike[str] | None,
        executor: Any,
        progress: bool,
        after_each: Callable[[], None] | None = None,
    ) -> None:
        """Fill `done`. `header` is that of the checkpoint, less its digest, probes and judge."""
        with ExitStack() as stack:
            log = None
            if checkpoint is not None:
                if "generator" in header.settings:
                    self._fingerprints = self._setup.generator.models.fingerprints()
                probes = dict(self._fingerprints)
                for probed in self._probed.values():
                    probes |= probed.probes
                header = msgspec.structs.replace(
                    header,
                    inputs=self.digest(self._size),
                    probes=probes,
                    judge=self._judge_settings(),
                )
                log = stack.enter_context(open_checkpoint(checkpoint, header, self._work, self))
                self.done |= log.finished
            bar = progress_bar(
                show=progress, total=self._size, initial=len(self.done), unit=" rows"
            )
            stack.enter_context(bar)
            for position, outcome in stack.enter_context(closing(self._outcomes(executor))):
                self.done[position] = outcome.reason if isinstance(outcome, Failure) else outcome
                if log:
                    log.add(position, outcome)
                bar.update()
                if after_each:
                    after_each()

    def digest(self, size: int) -> str:
        tasks = [task for position, task in self.tasks.items() if position < size]
        refused = sorted(position for position in self.refused if position < size)
        return hashlib.sha256(ascii((tasks, refused)).encode()).hexdigest()

    def has_models_of(self, probes: Probes, size: int) -> bool:
        probed = list(self._probed.values())
        if any(key.isdigit() for key in probes):
            probed = [Probed(self._setup.classifier, self._probed_texts(size), "")]
        elif size != self._size:
            probed = list(self._probe(size).values())
        if not all(model.agrees_with(probes) for model in probed):
            return False
        prints = [(probes.get(role, now), now) for role, now in self._fingerprints.items()]
        return all(len(a) == len(b) and np.allclose(a, b, 1e-3, 1e-3) for a, b in prints)

    def _probe(self, size: int) -> dict[str, Probed]:
        texts, setup = self._probed_texts(size), self._setup
        probed = {"model": Probed(setup.classifier, texts, "model")}
        if setup.judge:
            with blaming_the_judge():
                probed["judge"] = Probed(setup.judge.classifier, texts, "judge")
        return probed

    def _judge_settings(self) -> dict[str, object]:
        if not self._setup.judge:
            return {}
        judge = self._setup.judge.classifier
        return {"labels": list(judge.head.labels), **model_settings(judge)}

    def _probed_texts(self, size: int) -> list[Segments]:
        tasks = [task for position, task in self._given.items() if position < size]
        spread = tasks[:: max(1, len(tasks) // _PROBED_ROWS)][:_PROBED_ROWS]
        return [text for task in spread for text in self._work.texts(task)]

    def _outcomes(self, executor: Any) -> Generator[tuple[int, R | Failure], None, None]:
        for position, reason in self.refused.items():
            if position not in self.done:
                yield position, Failure(reason, False)
        tasks = [item for item in self.tasks.items() if item[0] not in self.done]
        if not tasks:
            return
        healthy = (probed.readable[:1] for probed in self._probed.values())
        worker = RowWorker(self._setup, self._work, *healthy)
        if executor is None:
            self._work.load(self._setup)
            yield from self._stopping_at_faults(worker.run, tasks)
        else:
            with closing(Workers(executor, worker)) as workers:
                yield from self._stopping_at_faults(workers.run, tasks)

    def _stopping_at_faults(
        self,
        run: Callable[[list[tuple[int, T]]], Iterator[tuple[int, R | Failure]]],
        tasks: list[tuple[int, T]],
    ) -> Iterator[tuple[int, R | Failure]]:
        has_worked = any(not isinstance(outcome, str) for outcome in self.done.values())
        faults: list[Failure] = []
        for position, outcome in run(tasks):
            if not isinstance(outcome, Failure):
                has_worked = True
            elif outcome.is_fault and not has_worked:
                faults.append(outcome)
                if faults.count(outcome) >= _FAULTS_OF_THE_RUN:
                    # Sorted inputs put like rows together, so rows from all over get a try.
                    spread = tasks[:: -(1 + len(tasks) // _FAULTS_OF_THE_RUN)]
                    if all(other == outcome for _, other in run(spread)):
                        raise ValueError(
                            f"Every row fails in the same way, so the run stops. {outcome.reason}"
                        )
                    has_worked = True
            yield position, outcome
