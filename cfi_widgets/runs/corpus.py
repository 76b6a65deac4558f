"""The work of a corpus: explain every row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cfi_widgets.engine.engine import Engine
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.files.corpus import explanation_fields, read_explanation
from cfi_widgets.results.files.storage import CHECKPOINT, Header
from cfi_widgets.results.options import Options
from cfi_widgets.runs.inputs import Inputs, Task
from cfi_widgets.runs.work import Work
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import Caveat, DataWarning, TruncationWarning, by_kind


@dataclass(frozen=True)
class Explaining(Work[Task, Explanation, Corpus]):
    options: Options
    methods: tuple[str, ...]
    searches: bool
    target: object
    """The target of every row, if one was given for all."""

    checkpoint_format = CHECKPOINT

    def job(self, engine: Engine, task: Task) -> Job[Explanation]:
        engine.needs_judge = True
        job = engine.explain(
            task.original, task.counterfactual, task.target, self.methods, self.options
        )
        return replace((yield from engine.counting_requests(job)), row=task.row)

    def load(self, engine: Engine) -> None:
        if self.searches:
            engine.generator.load(engine.classifier.device)
        if "tigtec" in self.methods:
            engine.generator.models.encoder(engine.classifier.device)

    def together(self, engine: Engine) -> int:
        return max(super().together(engine), engine.generator.concurrency if self.searches else 1)

    def texts(self, task: Task) -> Sequence[Segments]:
        return [text for text in (task.original, task.counterfactual) if text]

    def checked(self, engine: Engine, inputs: Inputs[Task]) -> Inputs[Task]:
        """Give each task its target's name, and refuse the rows whose target is unknown."""
        tasks, refused = dict(inputs.tasks), dict(inputs.refused)
        for position, task in inputs.tasks.items():
            if task.target is not None:
                try:
                    tasks[position] = task._replace(target=engine.classifier.head.name(task.target))
                except ValueError as error:
                    del tasks[position]
                    refused[position] = str(error)
        if inputs.tasks and not tasks:
            raise ValueError(refused[min(inputs.tasks)])
        return replace(inputs, tasks=tasks, refused=refused)

    def settings(self, engine: Engine, inputs: Inputs[Task]) -> dict[str, object]:
        settings: dict[str, object] = {"labels": (), "target": None, "methods": self.methods}
        if inputs.tasks:  # A function's classes are unknown until it has read a text.
            head = engine.classifier.head
            # The order that g-CFI gives labels. An absence comes first, as in a binary head.
            settings["labels"] = (*head.classes[len(head.labels) :], *head.labels)
            if self.target is not None:
                settings["target"] = head.name(self.target)
            settings |= engine.classifier.describe()
        if self.searches or "tigtec" in self.methods:
            settings["generator"] = engine.generator.describe()
        if engine.judge:
            settings["judge"] = engine.judge.name
        settings["labelled_rows"] = inputs.labelled_rows
        return settings | self.options.as_settings()

    def fields(self, outcome: Explanation) -> Mapping[str, object]:
        return explanation_fields(outcome)

    def outcome(self, line: object, header: Header) -> Explanation:
        return read_explanation(line, header)

    def result(
        self,
        inputs: Inputs[Task],
        settings: Mapping[str, object],
        done: Mapping[int, Explanation | str],
    ) -> Corpus:
        def pick(values: Any) -> tuple[Any, ...]:
            return tuple(values[position] for position in positions)

        positions = sorted(done)
        return Corpus(
            settings=settings,
            rows=pick(inputs.rows),
            outcomes=pick(done),
            metadata_columns={name: pick(values) for name, values in inputs.metadata.items()},
        )

    def preview(self, so_far: Corpus) -> str:
        return so_far.to_html()

    def report(self, result: Corpus) -> None:
        of_all = f"Of {len(result.rows):,} rows"
        if failed := len(result.rows) - len(result):
            DataWarning.warn(f"{of_all}, {failed:,} failed (see corpus.failures).")
        for alike in by_kind(explanation.warnings for explanation in result):
            caveat, count = alike.example, len(alike.rows)
            assert isinstance(caveat, Caveat)
            if (caveat.category, caveat.topic) == (TruncationWarning, "model"):
                said = "are longer than the model reads and were cut."
            else:
                said = f"got a warning like that of row {result[alike.rows[0]].row!r}: {caveat}"
            caveat.category.warn(f"{of_all}, {count:,} {said}")


def resumed_methods(default: tuple[str, ...], then: Sequence[str]) -> tuple[str, ...]:
    """A call that names no methods goes on with its checkpoint's, if those hold the default."""
    return tuple(then) if set(default) <= set(then) and then[0] == default[0] else default
