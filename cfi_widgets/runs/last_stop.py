"""Keep what a long run had finished when an interrupt or an error stopped it."""

import os
from typing import Any, Protocol, TypeVar

from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.corpus_file import NOT_REACHED
from cfi_widgets.runs.inputs import Inputs, Task
from cfi_widgets.warn import warn_user

R_co = TypeVar("R_co", bound=Corpus | Audit, covariant=True)


class Stoppable(Protocol[R_co]):
    inputs: Inputs

    def run(
        self, *, checkpoint: str | os.PathLike[str] | None, executor: Any, progress: bool
    ) -> R_co: ...

    def so_far(self) -> R_co: ...


class LastStop:
    def __init__(self) -> None:
        self.result: Corpus | Audit | None = None
        self._tasks: list[Task] = []

    def watch(
        self,
        run: Stoppable[R_co],
        checkpoint: str | os.PathLike[str] | None,
        executor: Any,
        progress: bool,
    ) -> R_co:
        """The run's result. A run that ends lets go of only an earlier stop of the same rows."""
        try:
            whole = run.run(checkpoint=checkpoint, executor=executor, progress=progress)
        except BaseException as error:
            finished: Corpus | Audit = run.so_far()
            if finished.audited if isinstance(finished, Audit) else finished:
                self.result, self._tasks = finished, run.inputs.tasks
                done = len(finished.rows) - finished.outcomes.count(NOT_REACHED)
                note = (
                    f"The run stopped after {done:,} of {len(run.inputs.rows):,} rows. They are in "
                    "explainer.partial"
                    + (", and the same call resumes from the checkpoint." if checkpoint else ".")
                )
                error.add_note(note)
                warn_user(note)  # Older IPythons show no notes.
            raise
        if type(whole) is type(self.result) and self._tasks == run.inputs.tasks:
            self.result, self._tasks = None, []
        return whole
