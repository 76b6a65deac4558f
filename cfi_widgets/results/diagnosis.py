"""Why a classifier is wrong on labelled texts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from cfi_widgets.results.causes import Cause, CauseSearch, Tally, Tried
from cfi_widgets.results.columns import label_column
from cfi_widgets.results.report import NO_LABEL, Report
from cfi_widgets.results.values import freeze, plain
from cfi_widgets.text.phrases import Deletion, PhraseIndex, balanced, phrase_of, without, written
from cfi_widgets.text.prose import counted, listed
from cfi_widgets.text.segments import Segments, Text, as_segments, as_text, as_text_list
from cfi_widgets.warn import Caveat, DataWarning

_TOLD_CAUSES = 3
_FEW_ERRORS = 10
_TEACHERS = 5
_MOSTLY = 0.8
_JUDGED = (
    "The labels of the judge, {}, stand in for true ones: “wrong” means that the model disagrees "
    "with it, and either may be at fault."
)
_CAUSE_COLUMNS = "phrase toward texts fixed broken shared p_value members labels training taught_by"
_ERROR_COLUMNS = "row text label predicted cause deleted counterfactual"

Training = Mapping[int, tuple[Hashable, Segments, tuple[str, ...]]]
"""Each training text's row, text and truth."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Diagnosis(Report[Tried]):
    """Why a classifier is wrong on labelled texts. `Explainer.diagnose` returns one.

    `causes` has the phrases that were shown to cause errors, `errors` has every wrong prediction,
    and `summary` says it in sentences. It cannot be changed, and holds no model.

    Example:
        >>> diagnosis = explainer.diagnose(texts, labels)
        >>> print(*diagnosis.summary)
    """

    kind = "diagnosis"

    metadata_columns: Mapping[str, tuple[Any, ...]]
    confirmed: tuple[Cause, ...] = ()
    skipped: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "metadata_columns", freeze(self.metadata_columns))

    @property
    def causes(self) -> pd.DataFrame:
        """A line for each confirmed cause, the one that explains most errors first.

        `phrase` stands in so many `texts`, and pushes them `toward` a label. Deleting it makes
        `fixed` wrong answers right and `broken` right ones wrong. An error is counted once, so
        `shared` has those that it fixes too and that another cause has. `p_value` is corrected
        for all candidates. A family lists its `members`. `labels` and `training` give, for each
        label, its texts that hold the cause and all its texts. `taught_by` quotes training texts.
        """
        lines = []
        for cause in self.confirmed:
            right = [p for p, d in cause.deletions.items() if not self.tried[p].answers[d].wrong]
            shared = sum(bool(self.tried[p].wrong) for p in right) - len(cause.fixed)
            counts = len(cause.deletions), len(cause.fixed), len(cause.broken), shared
            evidence = cause.p_value, cause.members, self.tally(cause), cause.training
            taught_by = [as_text(text) for _, text, _ in cause.teachers]
            lines.append((cause.phrase, self.toward(cause)[0], *counts, *evidence, taught_by))
        return self._frame(lines, _CAUSE_COLUMNS)

    @property
    def errors(self) -> pd.DataFrame:
        """A line for each wrong prediction: `row`, `text`, its true `label` and `predicted`.

        `cause` is missing where none was confirmed. `deleted` is the cause as the text has it, or
        else the smallest deletion that was found to fix it, and `counterfactual` is what is left.
        The columns of `metadata` follow.
        """
        lines = []
        for position, (cause, deletion) in self.fixes.items():
            row = self.tried[position]
            deleted = " … ".join(written(row.text, place) for place in deletion)
            fix = (deleted, as_text(without(row.text, deletion))) if deletion else (None, None)
            labels = self.label(row.truth), self.label(row.truth, row.wrong)
            phrase = None if cause is None else self.confirmed[cause].phrase
            lines.append((self.rows[position], as_text(row.text), *labels, phrase, *fix))
        frame = self._frame(lines, _ERROR_COLUMNS)
        for name, values in self.metadata_columns.items():
            column = f"metadata_{name}" if name in frame else name
            frame[column] = pd.Series([values[position] for position in self.fixes])
        return frame

    def neutralize(
        self, texts: Iterable[Text], y_true: Iterable[Any], *, phrases: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """Make training rows with which the causes no longer predict the label.

        Each is a copy of a text, with the causes that it had taken out and others put in. Among
        the old rows and the new together, a cause is as common in one label as in another.

        Args:
            texts: The training texts. A row with no text or no label gets no copy.
            y_true: Their labels, which the copies keep as they are.
            phrases: Which of `causes["phrase"]` to neutralize, by default all. Leave out a real
                cue, since the model would unlearn it.

        Returns:
            A DataFrame of the new rows: `text`, `label`, and the `row` that each came from.

        Example:
            >>> diagnosis.neutralize(texts, labels)
        """
        known = {cause.phrase: cause for cause in self.confirmed}
        chosen: list[Any] = [*known] if phrases is None else as_text_list(phrases, "phrases")
        if unknown := [phrase for phrase in chosen if phrase not in known]:
            raise ValueError(f"{unknown[0]!r} is no confirmed cause. Choose from {list(known)}.")
        given = as_text_list(texts, "texts")
        labels = label_column(y_true, "y_true", texts, len(given))
        is_labelled = isinstance(texts, pd.Series) and texts.index.is_unique
        rows = list(texts.index if is_labelled else range(len(given)))  # type: ignore[attr-defined]
        usable, groups = {}, defaultdict(list)
        for position, (text, label) in enumerate(zip(given, labels, strict=True)):
            if label is not None and plain(text) is not None and str(text).strip():
                usable[position] = as_segments(plain(text), f"Text {rows[position]!r}")
                groups[label].append(position)
        examples = {p: at for name in chosen for p, at in self._examples(known[name]).items()}
        copies = balanced(usable, groups.values(), examples)
        labels = [list(label) if isinstance(label, tuple) else label for label in labels]
        # Even with no copy the labels keep their type, which a concat would else turn to object.
        kept = pd.Series([labels[p] for p in usable], list(usable)).loc[list(copies)].array
        copied = [as_text(text) for text in copies.values()]
        return pd.DataFrame(
            {
                "text": pd.Series(copied, dtype=None if copied else str),
                "label": kept,
                "row": [rows[p] for p in copies],
            }
        )

    def _examples(self, cause: Cause) -> dict[tuple[str, ...], list[Any]]:
        """The cause, or each member that did harm, and the places where it did."""
        found = defaultdict(list)
        for position in cause.fixed:
            text = self.tried[position].text
            for place in cause.deletions[position]:
                words = written(text, place) if cause.members else cause.phrase
                found[phrase_of(words)].append((text, place))
        return found

    @cached_property
    def fixes(self) -> dict[int, tuple[int | None, Deletion]]:
        """For each error, the index of its cause, and the deletion that fixes it, if any does."""

        def smallest(row: Tried) -> Deletion:
            fixing = [deletion for deletion, answer in row.answers.items() if not answer.wrong]
            sizes = {d: sum(len(phrase_of(written(row.text, p))) for p in d) for d in fixing}
            return min(fixing, key=lambda d: (sizes[d], -row.answers[d].probability), default=())

        caused = {p: (i, c.deletions[p]) for i, c in enumerate(self.confirmed) for p in c.fixed}
        errors = ((position, row) for position, row in self.tried.items() if row.wrong)
        return {p: caused.get(p) or (None, smallest(row)) for p, row in errors}

    def label(self, truth: Sequence[str], wrong: Sequence[str] = ()) -> str:
        """The truth's name, or with `wrong` the prediction's."""
        if len(truth) == 1:
            return (wrong or truth)[0]
        held = (name for name in self.settings["labels"] if name in (*truth, *wrong))
        return ", ".join(name for name in held if f"not {name}" not in wrong) or "no label"

    def toward(self, cause: Cause) -> tuple[str, float]:
        """The class that it most often pushes to, and in what share of its errors."""
        pushed = Counter(name for position in cause.fixed for name in self.tried[position].wrong)
        name, count = pushed.most_common(1)[0]
        return name, count / len(cause.fixed)

    def tally(self, cause: Cause) -> Tally:
        return self._tally({p: row.truth for p, row in self.tried.items()}, cause.deletions)

    def _tally(self, truths: Mapping[int, tuple[str, ...]], holders: Collection[int]) -> Tally:
        every = Counter(map(self.label, truths.values()))
        held = Counter(self.label(truths[position]) for position in holders)
        return {label: (held[label], count) for label, count in every.most_common()}

    def _taught(self, cause: Cause, training: Training, index: PhraseIndex) -> Cause:
        places, toward = index.places(self._examples(cause), training), self.toward(cause)[0]
        teachers = [p for p in places if toward in training[p][2]][:_TEACHERS]
        return cause._replace(
            training=self._tally({position: row[2] for position, row in training.items()}, places),
            teachers=tuple((str(training[p][0]), training[p][1], places[p]) for p in teachers),
        )

    def _frame(self, lines: Sequence[Any], columns: str) -> pd.DataFrame:
        frame, judge = pd.DataFrame(lines, columns=columns.split()), self.settings.get("judge")
        return frame.assign(judge=judge) if judge else frame

    @property
    def findings(self) -> list[str]:
        errors, texts = len(self.fixes), counted(len(self.tried), "text")
        noun = "disagreement" if self.settings.get("judge") else "error"
        if not self.finished:
            so_far = f"So far there are {counted(errors, noun)} in {texts}."
            return ["This diagnosis is unfinished, and may lack causes.", so_far]
        if not self.tried:
            return ["Nothing was diagnosed: no text could be used."]
        if not errors:
            return [f"There is no {noun} to diagnose in {texts}.", "That says nothing of others."]
        brief = (f"{c.phrase:.80}{'…' * (len(c.phrase) > 80)}" for c in self.confirmed)
        names = [n if c.members else f"“{n}”" for n, c in zip(brief, self.confirmed, strict=True)]
        is_one = len(names) == 1
        found = [f"No cause was confirmed for the {counted(errors, noun)}."]
        if errors < _FEW_ERRORS:
            found.append("So few can hardly confirm one. Diagnose more texts.")
        if names:
            more = len(names) - _TOLD_CAUSES
            told = [*names[:_TOLD_CAUSES], f"{more} more"] if more > 0 else names
            verb = "causes" if is_one and not self.confirmed[0].members else "cause"
            fixed = sum(len(cause.fixed) for cause in self.confirmed)
            found = [f"{listed(told)} {verb} {fixed:,} of the {counted(errors, noun)}."]
        for name, cause in zip(names[:_TOLD_CAUSES], self.confirmed, strict=False):
            toward, share = self.toward(cause)
            subject, verb, it = (
                ("they", "push", "them") if cause.members else ("it", "pushes", "it")
            )
            found.append(
                f"{subject if is_one else name} {verb} texts {'most often ' * (share < _MOSTLY)}"
                f"toward {toward}: without {it}, {len(cause.fixed):,} wrong answers become right, "
                f"and {counted(len(cause.broken), 'right one')} wrong."
            )
        found = [sentence[0].upper() + sentence[1:] for sentence in found]
        left = [deletion for cause, deletion in self.fixes.values() if cause is None]
        rate = f"{errors:,} of {texts} ({errors / len(self.tried):.0%})"
        found.append(
            f"The model {'is wrong' if noun == 'error' else 'disagrees with the judge'} on {rate}. "
            f"Still unexplained: {counted(len(left), noun)}, or {len(left) / errors:.0%} of them."
        )
        if left:
            found.append(
                f"For {sum(map(bool, left)):,} of those, a deletion was found that fixes the one "
                "text. Faults that are rare, or that lie in no phrase, cannot be confirmed."
            )
        return found

    def limits(self) -> Iterator[Caveat]:
        if missing := self.outcomes.count(NO_LABEL):
            rows = counted(len(self.rows), "row")
            yield DataWarning.about("labels", f"Left out of {rows}: {missing:,} with no label.")
        yield from super().limits()

    @property
    def cautions(self) -> list[str]:
        cautions = super().cautions
        if judge := self.settings.get("judge"):
            cautions.insert(0, _JUDGED.format(judge))
        if self.skipped:
            phrases = counted(self.skipped, "less likely phrase")
            cautions.append(f"To keep passes few, {phrases} went without a full test.")
        return cautions

    def __repr__(self) -> str:
        return f"<Diagnosis of {counted(len(self.tried), 'text')}: {self.findings[0]}>"


def concluded(
    settings: Mapping[str, Any],
    rows: tuple[Hashable, ...],
    outcomes: tuple[Tried | str, ...],
    metadata: Mapping[str, tuple[Any, ...]],
    training: Training,
    ended: CauseSearch | None = None,
) -> Diagnosis:
    """With the causes that these answers confirm. A search that has `ended` is not made again."""
    made = Diagnosis(settings=settings, rows=rows, outcomes=outcomes, metadata_columns=metadata)
    if not made.finished:
        return made
    search = ended or CauseSearch(made.tried)
    finished = bool(ended) or next(search.rounds(), None) is None
    causes = search.causes
    if training and causes:
        index = PhraseIndex({position: text for position, (_, text, _) in training.items()})
        causes = [made._taught(cause, training, index) for cause in causes]
    return replace(made, confirmed=tuple(causes), skipped=search.skipped, finished=finished)
