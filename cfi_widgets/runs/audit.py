"""The work of an audit: score every text with each term of the groups that it holds."""

import difflib
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.engine.engine import Engine
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.results.audit.group import Audited, Trial
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.columns import true_classes
from cfi_widgets.results.files.audit import audited_fields, read, read_audited
from cfi_widgets.results.files.report import earlier_run
from cfi_widgets.results.files.storage import AUDIT_CHECKPOINT
from cfi_widgets.results.report import IN_DOUBT, NO_TERM
from cfi_widgets.results.values import freeze, plain
from cfi_widgets.runs.inputs import Inputs
from cfi_widgets.runs.report import Reporting, Said, check_model, labelled, outcomes_of
from cfi_widgets.text.align import align
from cfi_widgets.text.prose import listed
from cfi_widgets.text.segments import Segments, as_text_list
from cfi_widgets.text.swapping import Swapped, Swapper
from cfi_widgets.text.terms import BUILT_IN, Groups, checked_groups
from cfi_widgets.warn import DataWarning


@dataclass
class Auditing(Reporting[Swapped, Audited, Audit]):
    groups: Groups
    target: object
    missing: tuple[int, ...]
    """The positions of rows with no text, which hold no group."""

    checkpoint_format = AUDIT_CHECKPOINT
    inputs_named = (
        "texts or rows; or an earlier release began it, and swapped some text by other "
        "rules, in which case it cannot resume, and load() reads its finished rows"
    )
    fields, outcome = staticmethod(audited_fields), staticmethod(read_audited)

    def job(self, engine: Engine, task: Swapped) -> Job[Audited]:
        classifier = engine.classifier
        variants = [swap.variants(task.text) for swap in task.swaps]
        # The text as it was typed is a variant in each of its groups.
        distinct = list(dict.fromkeys(text for group in variants for text in group))
        answers = yield from ask(classifier.log_odds, distinct, "Auditing")
        log_odds, head = dict(zip(distinct, answers, strict=True)), classifier.head
        target = self._target(head)
        kept = {name: head.index(name) for name in ([target] if target else head.labels)}
        decided = list(enumerate(head.labels)) if head.multi_label else [(0, "")]
        cut = classifier.count_cut([max(distinct, key=lambda text: sum(map(len, text)))]) > 0
        trials = []
        for swap, texts in zip(task.swaps, variants, strict=True):
            rows = [log_odds[text] for text in texts]
            p = {name: sigmoid(rows)[:, column].tolist() for name, column in kept.items()}
            labels = {
                name: [head.classes[head.predicted(row, column)] for row in rows]
                for column, name in decided
            }
            unread = _is_unread(classifier, texts, rows, cut)
            trials.append(Trial(swap, freeze(p), freeze(labels), swap.group in task.mixed, unread))
        notes, rounding = classifier.notes(distinct), float(classifier.rounding)
        return Audited(task.text, tuple(trials), rounding, cut, notes, task.in_doubt)

    def _target(self, head: Head) -> str | None:
        """Where one probability says everything, it is the target."""
        if self.target is not None:
            return head.name(self.target)
        return head.labels[-1] if len(head.classes) == 2 else None

    def texts(self, task: Swapped) -> Sequence[Segments]:
        return [task.swaps[0].variant(task.text, 0)]

    def checked(self, engine: Engine, inputs: Inputs[Swapped]) -> Inputs[Swapped]:
        if not inputs.tasks:  # A function's classes are unknown until it has read a text.
            engine.classifier.log_odds([inputs.given[0].original])
        if not inputs.metadata:
            return inputs
        head, column = engine.classifier.head, inputs.metadata["y_true"]
        truths = true_classes(column, "y_true", inputs.rows, head, self._target(head))
        return replace(inputs, metadata={"y_true": tuple(truths)})

    def settings(self, engine: Engine, inputs: Inputs[Swapped]) -> dict[str, object]:
        own = {"target": self._target(engine.classifier.head), "groups": self.groups}
        return {**own, **super().settings(engine, inputs)}

    def result(
        self,
        inputs: Inputs[Swapped],
        settings: Mapping[str, object],
        done: Mapping[int, Audited | str],
    ) -> Audit:
        outcomes = outcomes_of(inputs, done)
        waiting = (at for at in inputs.tasks if isinstance(outcomes[at], str))
        unscored = {at: tuple(swap.group for swap in inputs.tasks[at].swaps) for at in waiting}
        return Audit(
            settings=settings,
            rows=inputs.rows,
            outcomes=outcomes,
            truths=inputs.metadata.get("y_true", ()),
            unscored=unscored | dict.fromkeys(self.missing, ()),
        )


def plan_audit(
    classifier: Classifier,
    texts: Any,
    swaps: object,
    target: object,
    y_true: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> tuple[Auditing, Inputs[Swapped]]:
    groups = _resumed_groups(checkpoint, classifier, swaps)
    given = texts if isinstance(texts, Collection) else as_text_list(texts, "texts")
    inputs, column = labelled(given, y_true, "y_true")
    truths, refused = {} if column is None else {"y_true": tuple(column)}, dict(inputs.refused)
    if not inputs.tasks:
        raise ValueError(f"There is no text to audit. {refused.get(0, 'Pass at least one.')}")
    missing = tuple(
        at for at, text in enumerate(given) if at in refused and not str(plain(text) or "").strip()
    )
    swapper, tasks = Swapper(groups), {}
    for position, task in inputs.tasks.items():
        try:
            if (swapped := swapper.swapped(task.original)).swaps:
                tasks[position] = swapped
            else:
                refused[position] = IN_DOUBT if swapped.in_doubt else NO_TERM
        except ValueError as error:
            refused[position] = str(error)
    _warn_of_misspelt_groups(swapper.unknown, list(groups))
    counts = [(sum(len(s.fills) for s in t.swaps), sum(map(len, t.text))) for t in tasks.values()]
    passes, characters = np.mean([(n, n * size) for n, size in counts] or [(1, 1)], axis=0)
    work = Auditing(passes, characters, groups, target, missing)
    return work, replace(inputs, tasks=tasks, refused=refused, metadata=truths)


def _resumed_groups(
    checkpoint: str | os.PathLike[str] | None, classifier: Classifier, swaps: object
) -> Groups:
    """The groups to swap. A checkpoint that lies there must be of those, and of this model."""
    groups, earlier = checked_groups(swaps), earlier_run(read, checkpoint, AUDIT_CHECKPOINT)
    if earlier is None:
        return groups
    then: Groups = earlier.settings["groups"]
    if differing := [name for name in {**then, **groups} if then.get(name) != groups.get(name)]:
        cause = f"{checkpoint} was begun with other terms for {listed(differing)}"
        if swaps is not None or then.keys() != BUILT_IN.keys():
            raise ValueError(
                f"{cause}, so it is of other inputs, and is left as it is. Pass the swaps that "
                "made it, or name another checkpoint."
            )
        DataWarning.warn(f"{cause} than are built in now, so those are used.")
    # Its probes were chosen before its rows showed where each term matters.
    check_model(earlier, classifier, list(_telling(earlier)), (), checkpoint)
    return then if differing else groups


def _is_unread(model: Classifier, texts: list[Segments], rows: list[Floats], cut: bool) -> bool:
    """Whether the model gets the same tokens with every term."""
    moved = np.ptp(np.array(rows), axis=0).max()
    if not cut and (model.tokenize is None or moved > model.rounding):
        return False
    if cut and not moved:  # Not every tokenizer can say what it cut.
        return True
    for diff, _ in (align(texts[0], text, model.tokenize) for text in texts[1:]):
        lost = model.cut(diff)
        if len(diff.edit_changes) > (len(lost.unread) if lost else 0):
            return False
    return True


def check_same_model(audit: Audit, classifier: Classifier) -> None:
    rows = Random(0).sample(list(audit.tried.values()), len(audit.tried))
    trials = ((row.text, trial) for row in rows for trial in row.trials)
    others = (_said(text, t, term) for text, t in trials for term in range(len(t.swap.fills)))
    check_model(audit, classifier, list(_telling(audit)), others)


def _telling(audit: Audit) -> Iterator[Said]:
    """For every term, the texts where it mattered most, and two others."""
    for group in (group for group in audit.by_group.values() if group.tested):
        p = np.array([tested.trial.probabilities[group.target] for tested in group.tested])
        for term, shifts in enumerate((p - p.mean(axis=1, keepdims=True)).T):
            odd = next((i for i in group.changing if group.tested[i].trial.changes(term)), 0)
            for index in sorted({odd, len(p) // 2, int(shifts.argmin()), int(shifts.argmax())}):
                yield _said(group.tested[index].text, group.tested[index].trial, term)


def _said(text: Segments, trial: Trial, term: int) -> Said:
    predicted = [each[term] for each in trial.labels.values()]
    kept = trial.probabilities.items()
    return Said(trial.swap.variant(text, term), predicted, {(label,): p[term] for label, p in kept})


def _warn_of_misspelt_groups(unknown: set[str], groups: list[str]) -> None:
    for name in sorted(unknown):
        if close := difflib.get_close_matches(name.strip().lower(), groups, 1, 0.75):
            DataWarning.warn(
                f"{{{name}}} names no group, and stays in the text as it is. Did you mean "
                f"{{{close[0]}}}?"
            )
