"""Score every text of an audit with each term of the groups that it holds."""

import difflib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cfi_widgets.arrays import sigmoid
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.results.audit.audited import NO_TERM, Audited, Trial
from cfi_widgets.results.audit.file import audited_fields, read_audited
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.audit.summary import cautions_of
from cfi_widgets.results.corpus_file import NOT_REACHED
from cfi_widgets.results.row_file import Header, header_of
from cfi_widgets.results.storage import AUDIT_CHECKPOINT
from cfi_widgets.runs.inputs import line_up
from cfi_widgets.runs.long_run import LongRun
from cfi_widgets.runs.scorer import SAME_MODEL_TOLERANCE, model_settings
from cfi_widgets.runs.setup import Setup
from cfi_widgets.text.segments import Segments, as_text_list
from cfi_widgets.text.swaps.groups import checked_groups
from cfi_widgets.text.swaps.swap import Swap
from cfi_widgets.text.swaps.swapper import Swapper
from cfi_widgets.warn import warn_user

# The variants and the characters in one round. A stop loses the round under way, so on a CPU it is
# only just large enough to fill batches.
_ROUND_ON_CPU, _ROUND_ON_GPU = (256, 32_000), (8_192, 2_000_000)
_REQUESTS_A_CONNECTION = 8
_SAME_MODEL_TEXTS = 4


class Swapped(NamedTuple):
    text: Segments
    swaps: tuple[Swap, ...]


@dataclass(frozen=True)
class Auditing:
    """The `Work` of an audit."""

    target: object
    rows_together: int

    def job(self, setup: Setup, task: Swapped) -> Job[Audited]:
        classifier = setup.classifier
        variants = [swap.variants(task.text) for swap in task.swaps]
        # The text as it was typed is a variant in each of its groups.
        distinct = list(dict.fromkeys(text for group in variants for text in group))
        rows = yield from ask(classifier.log_odds, distinct, "Auditing")
        head = classifier.head
        target = head.index(self.target)
        probability = dict(zip(distinct, sigmoid(rows)[:, target].tolist(), strict=True))
        labels = (head.classes[head.predicted(row, target)] for row in rows)
        label = dict(zip(distinct, labels, strict=True))
        trials = tuple(
            Trial(swap, tuple(probability[t] for t in texts), tuple(label[t] for t in texts))
            for swap, texts in zip(task.swaps, variants, strict=True)
        )
        longest = max(distinct, key=lambda text: sum(map(len, text)))
        cut = classifier.count_cut([longest]) > 0
        notes = classifier.notes(distinct)
        return Audited(task.text, trials, float(classifier.rounding), cut, notes)

    def together(self, setup: Setup) -> int:
        return self.rows_together

    def load(self, setup: Setup) -> None:
        """An audit needs the classifier alone."""

    def texts(self, task: Swapped) -> Sequence[Segments]:
        return [task.swaps[0].variant(task.text, 0)]

    def fields(self, result: Audited) -> Mapping[str, object]:
        return audited_fields(result)

    def result(self, line: object, header: Header) -> Audited:
        return read_audited(line, header)


class AuditRun:
    def __init__(self, setup: Setup, texts: Any, swaps: object, target: object) -> None:
        groups, classifier = checked_groups(swaps), setup.classifier
        listed = texts if isinstance(texts, pd.Series) else as_text_list(texts, "texts")
        self.inputs = line_up(listed, None, None, None)
        refused = {
            position: reason.replace("The original", "The text", 1)
            for position, reason in self.inputs.refused.items()
        }
        if not self.inputs.tasks:
            raise ValueError(f"There is no text to audit. {refused.get(0, 'Pass at least one.')}")
        swapper, tasks = Swapper(groups), {}
        for task in self.inputs.tasks:
            try:
                if found := swapper.swaps(task.original):
                    tasks[task.position] = Swapped(task.original, found)
                else:
                    refused[task.position] = NO_TERM
            except ValueError as error:
                refused[task.position] = str(error)
        _warn_of_misspelt_groups(swapper.unknown, list(groups))
        if not tasks:  # A function's classes are unknown until it has read a text.
            classifier.log_odds([self.inputs.tasks[0].original])
        work = Auditing(target, _rows_together(list(tasks.values()), classifier))
        self._run = LongRun(replace(setup, judge=None), work, tasks, refused)
        self._settings = {
            "target": classifier.head.classes[classifier.head.index(target)],
            "groups": groups,
            **model_settings(classifier),
            "warnings": classifier.warnings,
        }

    def run(
        self, *, checkpoint: str | os.PathLike[str] | None, executor: Any, progress: bool
    ) -> Audit:
        header = header_of(AUDIT_CHECKPOINT, self._settings, self.inputs.rows, {})
        self._run.run(header, checkpoint=checkpoint, executor=executor, progress=progress)
        audit = self.so_far()
        if cautions := [c for c in cautions_of(audit) if c not in audit.settings["warnings"]]:
            warn_user(" ".join(cautions))
        return audit

    def so_far(self) -> Audit:
        """The audit of the rows that are finished. It lists the others as failures."""
        rows, known = self.inputs.rows, self._run.refused | self._run.done
        outcomes = tuple(known.get(position, NOT_REACHED) for position in range(len(rows)))
        return Audit(settings=self._settings, rows=rows, outcomes=outcomes)


def check_same_model(audit: Audit, classifier: Classifier) -> None:
    """Refuse an audit that this classifier would not make, by fresh passes."""
    tried = [(row.text, row.trials[0]) for row in islice(audit.audited, _SAME_MODEL_TEXTS)]
    if not tried:
        return
    # The lowest and the highest variant, where a model without the bias would differ most.
    cases = [
        (trial.swap.variant(text, int(term)), trial.probabilities[term])
        for text, trial in tried
        for term in (np.argmin(trial.probabilities), np.argmax(trial.probabilities))
    ]
    now = sigmoid(classifier.log_odds([text for text, _ in cases]))
    classes, then = classifier.head.classes, [probability for _, probability in cases]
    if audit.target not in classes or not np.allclose(
        now[:, classes.index(audit.target)], then, rtol=0, atol=SAME_MODEL_TOLERANCE
    ):
        raise ValueError(
            f"This audit was made with {audit.settings.get('model')!r}, and this explainer's model "
            "predicts otherwise for its texts. Audit them again, or read it with no model: make it "
            "a cell's last value, or export it."
        )


def _rows_together(tasks: Sequence[Swapped], classifier: Classifier) -> int:
    counts = [sum(len(swap.fills) for swap in task.swaps) for task in tasks]
    characters = sum(n * sum(map(len, task.text)) for n, task in zip(counts, tasks, strict=True))
    most = _ROUND_ON_CPU if classifier.device in (None, "cpu") else _ROUND_ON_GPU
    if classifier.concurrency:
        most = _REQUESTS_A_CONNECTION * classifier.concurrency, most[1]
    rounds = max(1.0, sum(counts) / most[0], characters / most[1])
    return max(1, round(len(tasks) / rounds))


def _warn_of_misspelt_groups(unknown: set[str], groups: list[str]) -> None:
    for name in sorted(unknown):
        if close := difflib.get_close_matches(name.strip().lower(), groups, 1, 0.75):
            warn_user(
                f"{{{name}}} names no group, and stays in the text as it is. Did you mean "
                f"{{{close[0]}}}?"
            )
