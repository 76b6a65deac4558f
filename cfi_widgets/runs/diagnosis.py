"""The work of a diagnosis: predict every text, then make the deletions that the search asks for."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, NamedTuple

from cfi_widgets.arrays import sigmoid
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.engine.engine import Engine
from cfi_widgets.engine.judge import match_labels, naming_the_judge
from cfi_widgets.generators.protocol import UnsearchableError
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.results.causes import Answer, CauseSearch, Tried
from cfi_widgets.results.columns import true_classes
from cfi_widgets.results.diagnosis import Diagnosis, Training, concluded
from cfi_widgets.results.files.diagnosis import read, read_tried, tried_fields
from cfi_widgets.results.files.report import earlier_run
from cfi_widgets.results.files.storage import DIAGNOSIS_CHECKPOINT
from cfi_widgets.results.report import NO_LABEL
from cfi_widgets.runs.inputs import Inputs
from cfi_widgets.runs.report import Reporting, Said, check_model, labelled, outcomes_of
from cfi_widgets.text.phrases import Deletion, joined, tokens_of, without
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import TruncationWarning

_PASSES_A_ROUND = 4
_MOST_PARTS_AT_ONCE = 3
_TELLING_TEXTS = 8
_CUT = TruncationWarning.about(
    "model", "It is longer than the model reads, so a deletion also brings unread words in."
)


class Visit(NamedTuple):
    text: Segments
    truth: Any
    """As the user gave it until it is checked. None is for the judge to say."""
    earlier: Tried | None = None
    deletions: Sequence[Deletion] = ((),)
    search_passes: int = 0


@dataclass
class Diagnosing(Reporting[Visit, Tried, Diagnosis]):
    training: Inputs[Visit] | None
    taught: Training = field(default_factory=dict)
    ended: CauseSearch | None = None

    checkpoint_format = DIAGNOSIS_CHECKPOINT
    fields, outcome = staticmethod(tried_fields), staticmethod(read_tried)

    def job(self, engine: Engine, task: Visit) -> Job[Tried]:
        classifier, text = engine.classifier, task.text
        if task.earlier is None:
            truth = task.truth or (yield from _judged(engine, text))
            row = yield from _trying(classifier, Tried(text, truth, {}, passes=0), [()])
            notes = [*classifier.notes([text]), *[_CUT] * classifier.count_cut([text])]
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

    def texts(self, task: Visit) -> Sequence[Segments]:
        return [task.text]

    def checked(self, engine: Engine, inputs: Inputs[Visit]) -> Inputs[Visit]:
        if self.training:
            tasks = _matched(self.training, engine.classifier.head, "training").tasks
            self.taught = {p: (self.training.rows[p], t.text, t.truth) for p, t in tasks.items()}
        return inputs if engine.judge else _matched(inputs, engine.classifier.head, "y_true")

    def settings(self, engine: Engine, inputs: Inputs[Visit]) -> dict[str, object]:
        own = {"labels": engine.classifier.head.labels, "judge": engine.judge and engine.judge.name}
        return {**own, **super().settings(engine, inputs)}

    def result(
        self, inputs: Inputs[Visit], settings: Mapping[str, Any], done: Mapping[int, Tried | str]
    ) -> Diagnosis:
        outcomes = outcomes_of(inputs, done)
        return concluded(settings, inputs.rows, outcomes, inputs.metadata, self.taught, self.ended)

    def report(self, result: Diagnosis) -> None:
        if not result.tried:  # Having no causes, it would pass for a clean result.
            raise ValueError(f"No text could be diagnosed. {' '.join(result.limits())}")
        super().report(result)


def plan_diagnosis(
    engine: Engine, texts: Any, y_true: Any, training: Any, metadata: Any, checkpoint: Any = None
) -> tuple[Engine, Diagnosing, Inputs[Visit]]:
    """The engine has a judge only if its labels stand in."""
    if y_true is None and engine.judge is None:
        raise ValueError(
            "A diagnosis needs the true labels. Pass y_true, or have another model's stand in with "
            "Explainer(..., judge=...)."
        )
    is_pair = isinstance(training, tuple | list) and len(training) == 2 and training[1] is not None
    if training is not None and not is_pair:
        raise TypeError("training is a pair: training=(texts, labels).")
    if y_true is not None:
        engine = Engine(engine.classifier, engine.generator)
    inputs = _labelled(texts, y_true, metadata, "y_true")
    training = _labelled(training[0], training[1], None, "training") if training else None
    length = fmean(sum(map(len, task.text)) for task in inputs.tasks.values())
    work = Diagnosing(_PASSES_A_ROUND, _PASSES_A_ROUND * length, training)
    head = None
    with suppress(ValueError):  # A function's classes are unknown until it has read a text.
        head = engine.classifier.head
    if head:
        work.checked(engine, inputs)
    if earlier := earlier_run(read, checkpoint, DIAGNOSIS_CHECKPOINT):
        check_model(earlier, engine.classifier, _telling(earlier), (), checkpoint)
    return engine, work, inputs


def _labelled(texts: Any, labels: Any, metadata: Any, name: str) -> Inputs[Visit]:
    inputs, column = labelled(texts, labels, name, metadata)
    refused = inputs.refused | {p: NO_LABEL for p in inputs.tasks if column and column[p] is None}
    usable = ((p, task.original) for p, task in inputs.tasks.items() if p not in refused)
    tasks = {p: Visit(text, column[p] if column else None) for p, text in usable}
    if not tasks:
        why = next(iter(refused.values()), "Pass at least one.")
        raise ValueError(f"No row can be used{' in training' * (name == 'training')}. {why}")
    return replace(inputs, tasks=tasks, refused=refused)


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
    others = (_said(row, ()) for row in diagnosis.tried.values())
    check_model(diagnosis, classifier, _telling(diagnosis), others)


def _telling(diagnosis: Diagnosis) -> list[Said]:
    """An error of each cause with and without it, and a few other texts, errors first."""
    rows = diagnosis.tried
    asked = [(p, d) for c in diagnosis.confirmed for p in c.fixed[:1] for d in ((), c.deletions[p])]
    asked += [(p, ()) for p in sorted(rows, key=lambda p: not rows[p].wrong)[:_TELLING_TEXTS]]
    return [_said(rows[position], deletion) for position, deletion in asked]


def _said(row: Tried, deletion: Deletion) -> Said:
    wrong, probability = row.answers[deletion]
    return Said(without(row.text, deletion), wrong or row.truth, {row.truth: probability})
