"""Take a run of many rows to its end: check that it can work, and lose no finished row."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from cfi_widgets.engine.engine import Engine
from cfi_widgets.jobs.progress import Output, in_notebook, progress_bar
from cfi_widgets.results.files.storage import header_of
from cfi_widgets.runs.checkpoint import open_checkpoint
from cfi_widgets.runs.executors import Workers, check_executor
from cfi_widgets.runs.identity import Identity
from cfi_widgets.runs.inputs import Inputs
from cfi_widgets.runs.work import Failure, Outcome, Result, Task, Work
from cfi_widgets.warn import DataWarning

# So many faults of one kind, with no success before them, are taken for a fault of the run.
_FAULTS_OF_THE_RUN = 5
_PREVIEW_SECONDS = 5.0
# A preview sums all the rows so far. It may take this share of the run's time.
_PREVIEW_SHARE = 0.02


@dataclass
class Stopped:
    """What the last run that was stopped had finished. It stays until the same rows end."""

    result: Any = None
    texts: object = None


def run(
    engine: Engine,
    work: Work[Task, Outcome, Result],
    inputs: Inputs[Task],
    checkpoint: str | os.PathLike[str] | None,
    executor: Any,
    progress: bool,
    stopped: Stopped,
) -> Result:
    check_executor(executor)
    identity = Identity(engine, work, inputs)
    inputs = identity.inputs
    settings, done = work.settings(engine, inputs), dict[int, Outcome | str]()
    so_far = partial(work.result, inputs, settings, done)
    stage = ""
    try:
        with ExitStack() as stack:
            log = None
            if checkpoint is not None:
                header = header_of(work.checkpoint_format, settings, inputs.rows, inputs.metadata)
                log = stack.enter_context(open_checkpoint(checkpoint, header, work, identity))
                done |= log.finished
            size, preview = len(inputs.rows), Output()
            bar = progress_bar(show=progress, total=size, initial=len(done), unit=" rows")
            stack.callback(preview.clear)
            stack.enter_context(bar)
            due = time.monotonic() + _PREVIEW_SECONDS
            rounds = _rounds(engine, work, identity, done, executor)
            for stage, tasks, outcomes in stack.enter_context(closing(rounds)):
                if stage:
                    bar.set_description(stage, refresh=False)
                    bar.reset(tasks)
                for position, outcome in outcomes:
                    done[position] = outcome.reason if isinstance(outcome, Failure) else outcome
                    if log:
                        log.add(position, outcome)
                    bar.update()
                    if progress and in_notebook() and time.monotonic() >= due:
                        due = _previewed(work, so_far, preview)
        result = so_far()
        work.report(result)
    except BaseException as error:
        if any(not isinstance(outcome, str) for outcome in done.values()):
            stopped.result, stopped.texts = so_far(), inputs.given
            rows = f"{len(done.keys() | inputs.refused):,} of {len(inputs.rows):,} rows"
            where = f"while {stage.lower()}. Its work is" if stage else f"after {rows}. They are"
            resumes = ", and the same call resumes from the checkpoint" if checkpoint else ""
            note = f"The run stopped {where} in explainer.partial{resumes}."
            error.add_note(note)
            DataWarning.warn(note)  # Older IPythons show no notes.
        raise
    if type(result) is type(stopped.result) and stopped.texts == inputs.given:
        stopped.result = stopped.texts = None
    return result


def _previewed(work: Work[Any, Any, Result], so_far: Callable[[], Result], output: Output) -> float:
    """Returns when the next preview is due."""
    start = time.monotonic()
    if html := work.preview(so_far()):
        output.show({"text/html": html})
    return start + max(_PREVIEW_SECONDS, (time.monotonic() - start) / _PREVIEW_SHARE)


def _rounds(
    engine: Engine,
    work: Work[Task, Outcome, Any],
    identity: Identity[Task],
    done: Mapping[int, Outcome | str],
    executor: Any,
) -> Generator[tuple[str, int, Iterable[tuple[int, Outcome | Failure]]], None, None]:
    """The name, the size and the outcomes of each round that is left. The first has no name."""
    inputs = identity.inputs
    refused = [(p, Failure(reason, False)) for p, reason in inputs.refused.items() if p not in done]
    yield "", len(refused), refused
    first = {position: task for position, task in inputs.tasks.items() if position not in done}
    with ExitStack() as stack:
        outcomes: Callable[..., Iterator[tuple[int, Outcome | Failure]]] | None = None
        for stage, tasks in chain([("", first)] if first else [], work.later_rounds(done)):
            if outcomes is None and executor is None:
                work.load(engine)
                outcomes = partial(work.outcomes, engine, identity.readable)
            elif outcomes is None:
                workers = Workers(executor, engine, work, identity.readable)
                outcomes = stack.enter_context(closing(workers)).outcomes
            has_worked = any(not isinstance(outcome, str) for outcome in done.values())
            yield stage, len(tasks), _stopping_at_faults(outcomes, list(tasks.items()), has_worked)


def _stopping_at_faults(
    outcomes: Callable[[list[tuple[int, Task]]], Iterator[tuple[int, Outcome | Failure]]],
    tasks: list[tuple[int, Task]],
    has_worked: bool,
) -> Iterator[tuple[int, Outcome | Failure]]:
    faults: list[Failure] = []
    for position, outcome in outcomes(tasks):
        if not isinstance(outcome, Failure):
            has_worked = True
        elif outcome.is_fault and not has_worked:
            faults.append(outcome)
            if faults.count(outcome) >= _FAULTS_OF_THE_RUN:
                # Sorted inputs put like rows together, so rows from all over get a try.
                spread = tasks[:: -(1 + len(tasks) // _FAULTS_OF_THE_RUN)]
                if all(other == outcome for _, other in outcomes(spread)):
                    raise ValueError(
                        f"Every row fails in the same way, so the run stops. {outcome.reason}"
                    )
                has_worked = True
        yield position, outcome
