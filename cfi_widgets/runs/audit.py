"""The work of an audit: score every text with each term of the groups that it holds."""

import difflib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.engine.engine import SAME_MODEL_TOLERANCE, Engine
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.jobs.together import with_retries
from cfi_widgets.results.audit.group import IN_DOUBT, NO_TERM, Audited, Tested, Trial
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.audit.summary import cautions_of
from cfi_widgets.results.columns import label_column, true_classes
from cfi_widgets.results.files.audit import audited_fields, read, read_audited, warning_fields
from cfi_widgets.results.files.storage import AUDIT_CHECKPOINT, Header, read_header
from cfi_widgets.results.values import NOT_REACHED, freeze, plain
from cfi_widgets.runs.inputs import Inputs, line_up
from cfi_widgets.runs.work import Work
from cfi_widgets.text.align import align
from cfi_widgets.text.segments import Segments, as_text_list
from cfi_widgets.text.swapping import Swapped, Swapper
from cfi_widgets.text.terms import checked_groups
from cfi_widgets.warn import DataWarning

# The variants and the characters in one round. A stop loses the round under way, so on a CPU it is
# only just large enough to fill batches.
_ROUND_ON_CPU, _ROUND_ON_GPU = (256, 32_000), (8_192, 2_000_000)
_REQUESTS_A_CONNECTION = 8
_JITTERS = 3


@dataclass(frozen=True)
class Auditing(Work[Swapped, Audited, Audit]):
    groups: Mapping[str, Any]
    target: object
    rows_together: int
    missing: tuple[int, ...]
    """The positions of rows with no text, which hold no group."""

    checkpoint_format = AUDIT_CHECKPOINT
    inputs_named = "texts or rows, or swaps that an earlier cfi_widgets made differently"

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

    def together(self, engine: Engine) -> int:
        return self.rows_together

    def texts(self, task: Swapped) -> Sequence[Segments]:
        return [task.swaps[0].variant(task.text, 0)]

    def probed_texts(self, tasks: Sequence[Swapped]) -> list[Segments]:
        """Every term has one too. They come last, since checkpoints know a text by its number."""
        firsts = {swap.group: (swap, task.text) for task in reversed(tasks) for swap in task.swaps}
        variants = [variant for swap, text in firsts.values() for variant in swap.variants(text)]
        return [*super().probed_texts(tasks), *variants]

    def checked(self, engine: Engine, inputs: Inputs[Swapped]) -> Inputs[Swapped]:
        if not inputs.tasks:  # A function's classes are unknown until it has read a text.
            engine.classifier.log_odds([inputs.given[0].original])
        if not inputs.metadata:
            return inputs
        head, column = engine.classifier.head, inputs.metadata["y_true"]
        truths = true_classes(column, "y_true", inputs.rows, head, self._target(head))
        return replace(inputs, metadata={"y_true": tuple(truths)})

    def settings(self, engine: Engine, inputs: Inputs[Swapped]) -> dict[str, object]:
        classifier = engine.classifier
        return {
            "target": self._target(classifier.head),
            "groups": self.groups,
            **classifier.describe(),
            **warning_fields(classifier.warnings),
        }

    def fields(self, outcome: Audited) -> Mapping[str, object]:
        return audited_fields(outcome)

    def outcome(self, line: object, header: Header) -> Audited:
        return read_audited(line, header)

    def result(
        self,
        inputs: Inputs[Swapped],
        settings: Mapping[str, object],
        done: Mapping[int, Audited | str],
    ) -> Audit:
        """It lists the rows that were not reached as failures."""
        known = {**inputs.refused, **done}
        outcomes = tuple(known.get(position, NOT_REACHED) for position in range(len(inputs.rows)))
        waiting = (at for at in inputs.tasks if isinstance(outcomes[at], str))
        unscored = {at: tuple(swap.group for swap in inputs.tasks[at].swaps) for at in waiting}
        return Audit(
            settings=settings,
            rows=inputs.rows,
            outcomes=outcomes,
            truths=inputs.metadata.get("y_true", ()),
            unscored=unscored | dict.fromkeys(self.missing, ()),
        )

    def report(self, result: Audit) -> None:
        cautions = cautions_of(result.by_group.values(), result.outcomes)
        for category in dict.fromkeys(caution.category for caution in cautions):
            category.warn(" ".join(c for c in cautions if c.category is category))


def plan_audit(
    classifier: Classifier,
    texts: Any,
    swaps: object,
    target: object,
    y_true: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> tuple[Auditing, Inputs[Swapped]]:
    groups = checked_groups(swaps)
    listed = as_text_list(texts, "texts")
    inputs = line_up(texts if isinstance(texts, pd.Series) else listed, None, None, None)
    truths = {}
    if y_true is not None:
        truths["y_true"] = tuple(label_column(y_true, "y_true", texts, len(listed)))
    refused = {at: why.replace("The original", "The text", 1) for at, why in inputs.refused.items()}
    if not inputs.tasks:
        raise ValueError(f"There is no text to audit. {refused.get(0, 'Pass at least one.')}")
    missing = tuple(at for at in refused if not str(plain(listed[at]) or "").strip())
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
    earlier = None
    if checkpoint is not None:
        with suppress(ValueError, OSError):  # Opening it for the run says what is wrong with it.
            data = Path(checkpoint).expanduser().read_bytes()
            earlier, _ = read(read_header(data, checkpoint), data, checkpoint)
    if earlier:  # Its probes were chosen before its rows showed where each term matters.
        check_same_model(earlier, classifier, checkpoint)
    work = Auditing(groups, target, _rows_together(list(tasks.values()), classifier), missing)
    return work, Inputs(inputs.rows, tasks, refused, truths, inputs.labelled_rows, inputs.given)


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


def check_same_model(audit: Audit, classifier: Classifier, source: object = "This audit") -> None:
    if not _is_of_model(audit, classifier):
        raise ValueError(
            f"{source} was made with another model, {audit.settings.get('model')!r}: this one "
            "predicts otherwise for its texts. It is left as it is, and can be read or exported "
            "with no model. Audit the texts anew, with another checkpoint if you use one."
        )


def _is_of_model(audit: Audit, classifier: Classifier) -> bool:
    """By fresh passes for every term, on the texts where it mattered most and on two others."""
    cases: list[tuple[Tested, int]] = []
    for group in (group for group in audit.by_group.values() if group.tested):
        p = np.array([tested.trial.probabilities[group.target] for tested in group.tested])
        for term, shifts in enumerate((p - p.mean(axis=1, keepdims=True)).T):
            odd = next((i for i in group.changing if group.tested[i].trial.changes(term)), 0)
            chosen = {odd, len(p) // 2, int(shifts.argmin()), int(shifts.argmax())}
            cases += [(group.tested[index], term) for index in sorted(chosen)]
    if not cases:
        return True
    texts = [tested.trial.swap.variant(tested.text, term) for tested, term in cases]
    rows, head, gaps = with_retries(classifier.log_odds, texts), classifier.head, [0.0]
    for (tested, term), row, now in zip(cases, rows, sigmoid(rows), strict=True):
        labels = [each[term] for each in tested.trial.labels.values()]
        then = {label: each[term] for label, each in tested.trial.probabilities.items()}
        if not {*labels, *then} <= set(head.classes):
            return False
        gaps += [abs(now[head.index(label)] - p) for label, p in then.items()]
        for lost in (c for c in map(head.index, labels) if not head.holds(row, c)):
            is_contest = len(head.labels) > 2 and not head.multi_label
            gaps.append((now.max() if is_contest else head.bar(lost)) - now[lost])
    if max(gaps) <= SAME_MODEL_TOLERANCE:
        return True
    jitter = np.abs(sigmoid(with_retries(classifier.log_odds, texts)) - sigmoid(rows)).max()
    return bool(max(gaps) <= SAME_MODEL_TOLERANCE + _JITTERS * jitter)


def _rows_together(tasks: Sequence[Swapped], classifier: Classifier) -> int:
    counts = [sum(len(swap.fills) for swap in task.swaps) for task in tasks]
    characters = sum(n * sum(map(len, task.text)) for n, task in zip(counts, tasks, strict=True))
    most = _ROUND_ON_CPU if classifier.device in (None, "cpu") else _ROUND_ON_GPU
    if classifier.is_served:
        most = _REQUESTS_A_CONNECTION * classifier.concurrency, most[1]
    rounds = max(1.0, sum(counts) / most[0], characters / most[1])
    return max(1, round(len(tasks) / rounds))


def _warn_of_misspelt_groups(unknown: set[str], groups: list[str]) -> None:
    for name in sorted(unknown):
        if close := difflib.get_close_matches(name.strip().lower(), groups, 1, 0.75):
            DataWarning.warn(
                f"{{{name}}} names no group, and stays in the text as it is. Did you mean "
                f"{{{close[0]}}}?"
            )
