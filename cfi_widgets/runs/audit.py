"""The work of an audit: score every text with each term of the groups that it holds."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cfi_widgets.arrays import sigmoid
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.engine.engine import SAME_MODEL_TOLERANCE, Engine
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.results.audit.audited import NO_TERM, Audited, Trial
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.audit.summary import cautions_of
from cfi_widgets.results.files.audit import audited_fields, read_audited
from cfi_widgets.results.files.storage import AUDIT_CHECKPOINT, Header
from cfi_widgets.results.values import NOT_REACHED
from cfi_widgets.runs.inputs import Inputs, line_up
from cfi_widgets.runs.work import Work
from cfi_widgets.text.segments import Segments, as_text_list
from cfi_widgets.text.swapping import Swap, Swapper
from cfi_widgets.text.terms import checked_groups
from cfi_widgets.warn import DataWarning

# The variants and the characters in one round. A stop loses the round under way, so on a CPU it is
# only just large enough to fill batches.
_ROUND_ON_CPU, _ROUND_ON_GPU = (256, 32_000), (8_192, 2_000_000)
_REQUESTS_A_CONNECTION = 8
_SAME_MODEL_TEXTS = 4


class Swapped(NamedTuple):
    text: Segments
    swaps: tuple[Swap, ...]


@dataclass(frozen=True)
class Auditing(Work[Swapped, Audited, Audit]):
    groups: Mapping[str, Any]
    target: object
    rows_together: int

    checkpoint_format = AUDIT_CHECKPOINT

    def job(self, engine: Engine, task: Swapped) -> Job[Audited]:
        classifier = engine.classifier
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
        notes = tuple(map(str, classifier.notes(distinct)))
        return Audited(task.text, trials, float(classifier.rounding), cut, notes)

    def together(self, engine: Engine) -> int:
        return self.rows_together

    def texts(self, task: Swapped) -> Sequence[Segments]:
        return [task.swaps[0].variant(task.text, 0)]

    def settings(self, engine: Engine, inputs: Inputs[Swapped]) -> dict[str, object]:
        classifier = engine.classifier
        if not inputs.tasks:  # A function's classes are unknown until it has read a text.
            classifier.log_odds([inputs.given[0].original])
        return {
            "target": classifier.head.name(self.target),
            "groups": self.groups,
            **classifier.describe(),
            "warnings": tuple(map(str, classifier.warnings)),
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
        return Audit(settings=settings, rows=inputs.rows, outcomes=outcomes)

    def report(self, result: Audit) -> None:
        if cautions := [c for c in cautions_of(result) if c not in result.settings["warnings"]]:
            DataWarning.warn(" ".join(cautions))


def plan_audit(
    classifier: Classifier, texts: Any, swaps: object, target: object
) -> tuple[Auditing, Inputs[Swapped]]:
    groups = checked_groups(swaps)
    listed = texts if isinstance(texts, pd.Series) else as_text_list(texts, "texts")
    inputs = line_up(listed, None, None, None)
    refused = {
        position: reason.replace("The original", "The text", 1)
        for position, reason in inputs.refused.items()
    }
    if not inputs.tasks:
        raise ValueError(f"There is no text to audit. {refused.get(0, 'Pass at least one.')}")
    swapper, tasks = Swapper(groups), {}
    for position, task in inputs.tasks.items():
        try:
            if found := swapper.swaps(task.original):
                tasks[position] = Swapped(task.original, found)
            else:
                refused[position] = NO_TERM
        except ValueError as error:
            refused[position] = str(error)
    _warn_of_misspelt_groups(swapper.unknown, list(groups))
    work = Auditing(groups, target, _rows_together(list(tasks.values()), classifier))
    return work, Inputs(inputs.rows, tasks, refused, {}, inputs.labelled_rows, inputs.given)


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
