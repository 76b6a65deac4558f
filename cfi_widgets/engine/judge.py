"""A second classifier, which tells a change of meaning from a trick on the first."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from cfi_widgets.classifiers.protocol import Classifier, PassCache
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import JUDGE_FAILED, Explanation, Judgement
from cfi_widgets.warn import ModelWarning, TruncationWarning, reason_of

T = TypeVar("T")

_STAGE = "Asking the judge"


def match_labels(model: Classifier, judge: Classifier) -> dict[str, int]:
    """For each of the model's classes, the index of the judge's class of that name."""
    ours, theirs = _classes(model, "model"), _classes(judge, "judge")
    if all(re.fullmatch(r"LABEL_\d+", label) for label in model.head.labels):
        raise ValueError(
            "The model only numbers its labels, and the judge's classes may be in another order. "
            "Name those of both with Explainer(..., labels=[...])."
        )
    matches = {}
    for name in ours:
        alike = [i for i, other in enumerate(theirs) if _plain(other) == _plain(name)]
        if name not in theirs and len(alike) != 1:
            raise ValueError(
                f"The judge's labels {list(theirs)} have no match for {name!r}, among the model's "
                f"{list(ours)}. Rename the judge's with Explainer(..., labels={{its name: the "
                "model's name}})."
            )
        matches[name] = theirs.index(name) if name in theirs else alike[0]
    # One label and its absence, such as "toxic" and "not toxic", do exclude each other.
    labels_asked = {index % len(judge.head.labels) for index in matches.values()}
    if judge.head.multi_label and not model.head.multi_label and len(labels_asked) > 1:
        raise ValueError(
            f"The judge is multi-label, so it may say all or none of {list(ours)}, where the model "
            "picks one. Use a judge that picks one, as with Explainer(..., multi_label=False)."
        )
    return matches


def judged(
    explanation: Explanation, model: Classifier, judge: PassCache, *, may_fail: bool
) -> Job[Explanation]:
    """If the judge `may_fail`, its error becomes a warning, and costs nothing else."""
    diff, classifier = explanation.diff, judge.classifier
    matches = match_labels(model, classifier)
    names = dict(enumerate(classifier.head.classes)) | {i: name for name, i in matches.items()}
    texts = [diff.original, diff.counterfactual]
    rows = yield from naming_the_judge(judge.log_odds(texts, _STAGE), may_fail)
    if isinstance(rows, ValueError):
        message = f"Whether the meaning changed is unknown, since the judge failed. {rows}"
        failure = ModelWarning.about(JUDGE_FAILED, message)
        return replace(explanation, warnings=(*explanation.warnings, failure))
    before, after = (names[classifier.head.predicted(r, matches[explanation.target])] for r in rows)
    notes = [
        note.category.about(f"judge {note.topic}", f"The judge: {note}")
        for note in (*classifier.warnings, *classifier.notes(texts))
    ]
    cut = classifier.cut(diff)
    if cut and cut.unread:
        message = (
            f"The judge reads {classifier.max_length} tokens, and never read {len(cut.unread)} of "
            "the edits. Shorten the text, or use a judge that reads more."
        )
        notes.append(TruncationWarning.about("judge", message))
    judgement = Judgement(classifier.name, before, after, read_all=not (cut and cut.unread))
    return replace(explanation, judgement=judgement, warnings=(*explanation.warnings, *notes))


@contextmanager
def blaming_the_judge() -> Iterator[None]:
    """An error in here would otherwise read as the model's."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"The judge: {reason_of(error)}") from error


@dataclass(frozen=True)
class _JudgesWork:
    """Equal for equal work, so that the requests of many rows still share batches."""

    work: Callable[[Sequence[Any]], Sequence[Any]]
    may_fail: bool

    def __call__(self, items: Sequence[Any]) -> Sequence[Any]:
        try:
            with blaming_the_judge():
                return self.work(items)
        except ValueError as error:
            if not self.may_fail:
                raise
            return [error] * len(items)


def naming_the_judge(job: Job[T], may_fail: bool = False) -> Job[T | ValueError]:
    """A driver makes the passes, so their errors never come through the job itself."""
    try:
        request = next(job)
        while True:
            answers = yield replace(request, work=_JudgesWork(request.work, may_fail))
            if errors := [answer for answer in answers if isinstance(answer, ValueError)]:
                return errors[0]
            request = job.send(answers)
    except StopIteration as stop:
        result: T = stop.value
        return result


def _classes(classifier: Classifier, role: str) -> tuple[str, ...]:
    try:
        return classifier.head.classes
    except ValueError:
        raise ValueError(
            f"A judge's labels are matched by name, and the {role} has none. Pass labels=[...] to "
            "its Explainer."
        ) from None


def _plain(label: str) -> str:
    return " ".join(label.replace("_", " ").casefold().split())
