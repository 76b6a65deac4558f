"""The work of a diagnosis: predict every text, then make the deletions that the search asks for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from cfi_widgets.arrays import sigmoid
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.engine.engine import SAME_MODEL_TOLERANCE, Engine
from cfi_widgets.engine.judge import match_labels, naming_the_judge
from cfi_widgets.generators.protocol import UnsearchableError
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.results.causes import Answer, CauseSearch, Tried
from cfi_widgets.results.columns import label_column, true_classes
from cfi_widgets.results.diagnosis import NO_LABEL, Diagnosis, Training, concluded
from cfi_widgets.results.files.diagnosis import read_tried, tried_fields
from cfi_widgets.results.files.storage import DIAGNOSIS_CHECKPOINT, Header
from cfi_widgets.results.values import NOT_REACHED
from cfi_widgets.runs.inputs import Inputs, line_up
from cfi_widgets.runs.work import Work
from cfi_widgets.text.phrases import Deletion, joined, tokens_of, without
from cfi_widgets.text.segments import Segments, as_text_list
from cfi_widgets.warn import DataWarning

_ROWS_ON_CPU, _ROWS_ON_GPU, _ROWS_A_CONNECTION = 64, 2_048, 4
_MOST_PARTS_AT_ONCE = 3
_SAME_MODEL_TEXTS = 8
_CUT = "Some texts are longer than the model reads, so a deletion also brings unread words in."


class Visit(NamedTuple):
    text: Segments
    truth: Any
    """As the user gave it until it is checked. None is for the judge to say."""
    earlier: Tried | None = None
    deletions: Sequence[Deletion] = ((),)
    search_passes: int = 0


@dataclass
class Diagnosing(Work[Visit, Tried, Diagnosis]):
    training: Inputs[Visit] | None
    ended: CauseSearch | None = None

    checkpoint_format = DIAGNOSIS_CHECKPOINT

    def job(self, engine: Engine, task: Visit) -> Job[Tried]:
        classifier, text = engine.classifier, task.text
        if task.earlier is None:
            truth = task.truth or (yield from _judged(engine, text))
            row = yield from _trying(classifier, Tried(text, truth, {}, passes=0), [()])
            notes = [*map(str, classifier.notes([text])), *[_CUT] * classifier.count_cut([text])]
            return row._replace(warnings=tuple(notes))
        if task.search_passes:
            return (yield from _searched(classifier, task.earlier, task.search_passes))
        return (yield from _trying(classifier, task.earlier, task.deletions))

    def later_rounds(
        self, done: Mapping[int, Tried | str]
    ) -> Iterator[tuple[str, dict[int, Visit]]]:
        rows = {p: row for p, row in sorted(done.items()) if isinstance(row, Tried)}
        search = CauseSearch(rows)
        for name, deletions, passes in search.rounds():
            yield name, {p: Visit(*rows[p][:2], rows[p], d, passes) for p, d in deletions.items()}
            answered = {p: row for p in deletions if isinstance(row := done[p], Tried)}
            if len(answered) < len(deletions):
                # Those rows are out, so the search starts over. The others keep their answers.
                yield from self.later_rounds(done)
                return
            rows |= answered
        self.ended = search

    def together(self, engine: Engine) -> int:
        models = [model for model in (engine.classifier, engine.judge) if model]
        if served := [model.concurrency for model in models if model.is_served]:
            return _ROWS_A_CONNECTION * max(served)
        return _ROWS_ON_CPU if engine.classifier.device in (None, "cpu") else _ROWS_ON_GPU

    def texts(self, task: Visit) -> Sequence[Segments]:
        return [task.text]

    def checked(self, engine: Engine, inputs: Inputs[Visit]) -> Inputs[Visit]:
        if self.training:
            _matched(self.training, engine.classifier.head, "training")
        return inputs if engine.judge else _matched(inputs, engine.classifier.head, "y_true")

    def settings(self, engine: Engine, inputs: Inputs[Visit]) -> dict[str, object]:
        classifier = engine.classifier
        return {
            "labels": classifier.head.labels,
            **classifier.describe(),
            "judge": engine.judge and engine.judge.name,
            "warnings": tuple(map(str, classifier.warnings)),
        }

    def fields(self, outcome: Tried) -> Mapping[str, object]:
        return tried_fields(outcome)

    def outcome(self, line: object, header: Header) -> Tried:
        return read_tried(line, header)

    def result(
        self, inputs: Inputs[Visit], settings: Mapping[str, Any], done: Mapping[int, Tried | str]
    ) -> Diagnosis:
        known = {**inputs.refused, **done}
        outcomes = tuple(known.get(position, NOT_REACHED) for position in range(len(inputs.rows)))
        training: Training = {}
        if self.training:
            head = Head(tuple(settings["labels"]), settings["multi_label"])
            tasks = _matched(self.training, head, "training").tasks
            training = {p: (self.training.rows[p], t.text, t.truth) for p, t in tasks.items()}
        return concluded(settings, inputs.rows, outcomes, inputs.metadata, training, self.ended)

    def report(self, result: Diagnosis) -> None:
        if len(result.tried) < len(result.rows):
            DataWarning.warn(result.left_out)


def plan_diagnosis(
    engine: Engine, texts: Any, y_true: Any, training: Any, metadata: Any
) -> tuple[Engine, Diagnosing, Inputs[Visit]]:
    """The engine has a judge only if its labels stand in."""
    if y_true is None and engine.judge is None:
        raise ValueError(
            "A diagnosis needs the true labels. Pass y_true, or have another model's stand in with "
            "Explainer(..., judge=...)."
        )
    if training is not None and not (isinstance(training, tuple | list) and len(training) == 2):
        raise TypeError("training is a pair: training=(texts, labels).")
    if y_true is not None:
        engine = Engine(engine.classifier, engine.generator)
    inputs = _labelled(texts, y_true, metadata, "y_true")
    work = Diagnosing(_labelled(training[0], training[1], None, "training") if training else None)
    head = None
    with suppress(ValueError):  # A function's classes are unknown until it has read a text.
        head = engine.classifier.head
    if head:
        work.checked(engine, inputs)
    return engine, work, inputs


def _labelled(texts: Any, labels: Any, metadata: Any, name: str) -> Inputs[Visit]:
    listed = texts if isinstance(texts, pd.Series | set) else as_text_list(texts, "texts")
    inputs = line_up(listed, None, None, metadata)
    refused = {p: why.replace("The original", "The text", 1) for p, why in inputs.refused.items()}
    if labels is None and name == "y_true":
        tasks = {position: Visit(task.original, None) for position, task in inputs.tasks.items()}
    else:
        column = label_column(labels, name, listed, len(inputs.rows))
        refused |= {p: NO_LABEL for p in inputs.tasks if column[p] is None}
        tasks = {
            p: Visit(t.original, column[p]) for p, t in inputs.tasks.items() if p not in refused
        }
    if not tasks:
        why = next(iter(refused.values()), "Pass at least one.")
        raise ValueError(f"No text has a label in {name}. {why}" if labels is not None else why)
    return Inputs(inputs.rows, tasks, refused, inputs.metadata, inputs.labelled_rows, inputs.given)


def _matched(inputs: Inputs[Visit], head: Head, name: str) -> Inputs[Visit]:
    tasks = inputs.tasks
    column, rows = [task.truth for task in tasks.values()], [inputs.rows[p] for p in tasks]
    truths = zip(tasks, true_classes(column, name, rows, head), strict=True)
    return replace(inputs, tasks={p: Visit(tasks[p].text, truth) for p, truth in truths})


def _judged(engine: Engine, text: Segments) -> Job[tuple[str, ...]]:
    judge = engine.judge
    assert judge
    rows: Any = yield from naming_the_judge(ask(judge.log_odds, [text], "Asking the judge"))
    matches = match_labels(engine.classifier, judge).items()
    if truth := tuple(name for name, index in matches if judge.head.holds(rows[0], index)):
        return truth
    raise UnsearchableError("The judge gives it a label that the model does not have.")


def _trying(classifier: Classifier, row: Tried, deletions: Sequence[Deletion]) -> Job[Tried]:
    """A deletion that would leave nothing to read changes nothing."""
    texts = {d: without(row.text, d) for d in deletions if d not in row.answers}
    readable = {d: text for d, text in texts.items() if all(map(str.strip, text))}
    answers = {**row.answers, **{d: row.answers[()] for d in texts if d not in readable}}
    rows = yield from ask(classifier.log_odds, list(readable.values()), "Diagnosing")
    head = classifier.head
    truth = [head.index(name) for name in row.truth]
    for deletion, log_odds in zip(readable, rows, strict=True):
        said = ((head.predicted(log_odds, index), index) for index in truth)
        wrong = tuple(head.classes[predicted] for predicted, index in said if predicted != index)
        answers[deletion] = Answer(wrong, float(sigmoid(log_odds[truth].min())))
    return row._replace(answers=answers, passes=row.passes + len(readable))


def _searched(classifier: Classifier, row: Tried, budget: int) -> Job[Tried]:
    """Delete the text part by part, and do the same within the parts that help most."""
    pool = [place for token, place in tokens_of(row.text) if token not in ".,"]
    work, found = row._replace(answers={(): row.answers[()]}, passes=0), tuple[Any, ...]()
    while pool and (left := budget - work.passes) > 1:
        count = len(pool) if len(pool) <= left else max(2, left // 3)
        parts = [pool[i * len(pool) // count : (i + 1) * len(pool) // count] for i in range(count)]
        work = yield from _trying(classifier, work, [joined(row.text, part) for part in parts])
        answers = [work.answers[joined(row.text, part)] for part in parts]
        order = sorted(
            range(count), key=lambda i: (bool(answers[i].wrong), -answers[i].probability)
        )
        pool = parts[order[0]]
        for size in range(1, min(count, _MOST_PARTS_AT_ONCE + 1, budget - work.passes + 2)):
            places = sorted(place for i in order[:size] for place in parts[i])
            work = yield from _trying(classifier, work, [joined(row.text, places)])
            if not work.answers[joined(row.text, places)].wrong:
                pool, found = places, joined(row.text, places)
                break
        if max(map(len, parts)) == 1:
            break
    answers_kept = {**row.answers, found: work.answers[found]}
    return row._replace(answers=answers_kept, found=found, passes=row.passes + work.passes)


def check_diagnosed_model(diagnosis: Diagnosis, classifier: Classifier) -> None:
    """Refuse a diagnosis that this classifier would not make, by fresh passes."""
    rows = sorted(diagnosis.tried.values(), key=lambda row: not row.wrong)
    del rows[_SAME_MODEL_TEXTS:]
    for row, log_odds in zip(rows, classifier.log_odds([row.text for row in rows]), strict=True):
        now = dict(zip(classifier.head.classes, sigmoid(log_odds), strict=True))
        gap = min(now.get(name, -1) for name in row.truth) - row.answers[()].probability
        if abs(gap) > SAME_MODEL_TOLERANCE:
            raise ValueError(
                f"This diagnosis was made with {diagnosis.settings.get('model')!r}, and this "
                "explainer's model predicts otherwise for its texts. Diagnose them again, or read "
                "it with no model: make it a cell's last value, or export it."
            )
