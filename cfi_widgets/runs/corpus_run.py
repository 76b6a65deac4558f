"""Explain every row of a corpus."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cfi_widgets.jobs.progress import Output, in_notebook
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.corpus_file import explanation_fields, read_explanation
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.message_kinds import by_kind
from cfi_widgets.results.row_file import Header, header_of
from cfi_widgets.results.storage import CHECKPOINT
from cfi_widgets.runs.finder import explain_pair
from cfi_widgets.runs.inputs import Inputs, Task
from cfi_widgets.runs.long_run import LongRun
from cfi_widgets.runs.options import Options
from cfi_widgets.runs.rows import rows_together
from cfi_widgets.runs.scorer import CUT_WARNING, model_settings
from cfi_widgets.runs.setup import Setup
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import warn_user

_PREVIEW_SECONDS = 5.0
# A preview sums all the rows so far. It may take this share of the run's time.
_PREVIEW_SHARE = 0.02


@dataclass(frozen=True)
class Explaining:
    """The `Work` of a corpus."""

    options: Options
    methods: tuple[str, ...]
    searches: bool

    def job(self, setup: Setup, task: Task) -> Job[Explanation]:
        scorer = setup.scorer(self.options)
        job = explain_pair(scorer, task.original, task.counterfactual, task.target, self.methods)
        return replace((yield from scorer.billed(job)), row=task.row)

    def together(self, setup: Setup) -> int:
        return rows_together(setup.classifier)

    def load(self, setup: Setup) -> None:
        if self.searches:
            setup.generator.load(setup.classifier.device)
        if "tigtec" in self.methods:
            setup.generator.models.encoder(setup.classifier.device)

    def texts(self, task: Task) -> Sequence[Segments]:
        return [text for text in (task.original, task.counterfactual) if text]

    def fields(self, result: Explanation) -> Mapping[str, object]:
        return explanation_fields(result)

    def result(self, line: object, header: Header) -> Explanation:
        return read_explanation(line, header)


class CorpusRun:
    def __init__(self, setup: Setup, work: Explaining, inputs: Inputs) -> None:
        self.inputs = inputs
        tasks = {task.position: task for task in inputs.tasks}
        self._run = LongRun(setup, work, tasks, inputs.refused)
        self._name_targets(setup)
        self._settings = _settings(setup, work, inputs)
        self._preview = Output()
        self._next_preview = time.monotonic() + _PREVIEW_SECONDS

    def run(
        self, *, checkpoint: str | os.PathLike[str] | None, executor: Any, progress: bool
    ) -> Corpus:
        inputs = self.inputs
        try:
            self._run.run(
                header_of(CHECKPOINT, self._settings, inputs.rows, inputs.metadata),
                checkpoint=checkpoint,
                executor=executor,
                progress=progress,
                after_each=self._show_preview if progress and in_notebook() else None,
            )
        finally:
            self._preview.clear()
        corpus = self.so_far()
        _report(corpus)
        return corpus

    def so_far(self) -> Corpus:
        """The corpus of the rows that are finished."""
        inputs, positions = self.inputs, sorted(self._run.done)

        def pick(values: Any) -> tuple[Any, ...]:
            return tuple(values[position] for position in positions)

        return Corpus(
            settings=self._settings,
            rows=pick(inputs.rows),
            outcomes=pick(self._run.done),
            metadata_columns={name: pick(values) for name, values in inputs.metadata.items()},
        )

    def _name_targets(self, setup: Setup) -> None:
        """Give each task its target's name, and refuse the rows whose target is unknown."""
        run = self._run
        for position, task in list(run.tasks.items()):
            if task.target is not None:
                head = setup.classifier.head
                try:
                    run.tasks[position] = task._replace(
                        target=head.classes[head.index(task.target)]
                    )
                except ValueError as error:
                    del run.tasks[position]
                    run.refused[position] = str(error)
        if self.inputs.tasks and not run.tasks:
            raise ValueError(run.refused[self.inputs.tasks[0].position])

    def _show_preview(self) -> None:
        if (start := time.monotonic()) >= self._next_preview:
            self._preview.show({"text/html": self.so_far().to_html()})
            took = time.monotonic() - start
            self._next_preview = start + max(_PREVIEW_SECONDS, took / _PREVIEW_SHARE)


def _settings(setup: Setup, work: Explaining, inputs: Inputs) -> dict[str, object]:
    classifier = setup.classifier
    settings: dict[str, object] = {"labels": (), "target": None, "methods": work.methods}
    if inputs.tasks:  # A function's classes are unknown until it has read a text.
        head = classifier.head
        # The order that g-CFI gives labels. A label's absence comes before it, as in a binary head.
        absent = head.classes[len(head.labels) :]
        settings["labels"] = (*absent, *head.labels)
        if inputs.target is not None:
            settings["target"] = head.classes[head.index(inputs.target)]
        settings |= model_settings(classifier)
    if work.searches or "tigtec" in work.methods:
        settings["generator"] = setup.generator.describe()
    if setup.judge:
        settings["judge"] = setup.judge.classifier.name
    settings["labelled_rows"] = inputs.labelled_rows
    return settings | work.options.as_settings()


def _report(corpus: Corpus) -> None:
    total = len(corpus.rows)
    notes = {
        "failed (see corpus.failures)": total - len(corpus),
        "are longer than the model reads and were cut": sum(e.cut for e in corpus),
    }
    if said := [f"{count:,} {note}" for note, count in notes.items() if count]:
        warn_user(f"Of {total:,} rows, {'; '.join(said)}.")
    for kind in by_kind(explanation.warnings for explanation in corpus):
        if not kind.example.startswith(CUT_WARNING):
            warn_user(
                f"Of {total:,} rows, {len(kind.rows):,} got a warning like that of row "
                f"{corpus[kind.rows[0]].row!r}: {kind.example}"
            )
