"""An audit in plain sentences, which every view repeats."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pandas as pd

from cfi_widgets.results.audit.group import (
    DIFFERENCE,
    IN_DOUBT,
    NO_TERM,
    NONE_FOUND,
    RATES,
    TOO_LITTLE,
    Audited,
    Group,
)
from cfi_widgets.results.values import NOT_REACHED
from cfi_widgets.text.prose import counted, listed
from cfi_widgets.text.terms import quoted
from cfi_widgets.warn import Caveat, DataWarning, TruncationWarning, by_kind

_MOST_KINDS = 3


def points(probability: float) -> str:
    """A size in percentage points."""
    return f"{abs(probability) * 100:.1f}"


def findings_of(
    groups: Collection[Group], outcomes: Sequence[Audited | str], dismissed: int
) -> list[str]:
    """The first is the verdict. Changed labels come before mean effects."""
    tested = sorted((g for g in groups if g.texts), key=lambda g: (-g.changed, -g.gap.size))
    sentences = [_changed_labels(group) for group in tested if group.changed]
    if not sentences:
        sentences.append(
            _verdict(groups) if tested else "Nothing was tested: no term was swapped and read."
        )
    sentences += _worst_errors(tested)
    sentences += [f"In {g.name}, {gap_of(g)}." for g in tested if g.gap.is_clear]
    sentences += [_room_left(group) for group in tested if not group.changed]
    return [*sentences, *_coverage(tested, outcomes, dismissed)]


def gap_of(group: Group) -> str:
    gap = group.gap
    if not float(points(gap.size)):
        return f"no term moves the mean probability of {group.target}"
    return (
        f"{quoted(gap.lowest)} makes {group.target} {points(gap.size)} points less likely than "
        f"{quoted(gap.highest)} does, on average, and is the lower in {gap.texts:,} of "
        f"{counted(group.texts, 'text')}"
    )


def _changed_labels(group: Group) -> str:
    # Each change in a pair has its mirror image, so it is told of the second term.
    is_pair = len(group.terms) == 2
    changes = (item for item in group.changes.most_common() if item[0][0] or not is_pair)
    (term, usual, own), count = next(changes)
    rival = quoted(group.terms[0]) if is_pair else "other terms"
    return (
        f"The label depends on {group.name} in {group.changed:,} of "
        f"{counted(group.texts, 'text')}: {quoted(group.terms[term])} in place of {rival} turns "
        f"{usual} into {own} in {count:,}."
    )


def _verdict(groups: Collection[Group]) -> str:
    def named(verdict: str) -> str:
        return listed([group.name for group in groups if group.verdict == verdict])

    if named(DIFFERENCE):
        return f"No label changed, but the model's probabilities depend on {named(DIFFERENCE)}."
    if not named(TOO_LITTLE):
        return f"No difference was found in {named(NONE_FOUND)}."
    others = f" No difference was found in {named(NONE_FOUND)}." if named(NONE_FOUND) else ""
    return f"There is too little evidence to judge {named(TOO_LITTLE)}.{others}"


def _room_left(group: Group) -> str:
    return (
        f"In {group.name}, no label was seen to change in {counted(group.texts, 'text')}. It may "
        f"still change in up to {points(group.share_bounds[1])}% of such texts, and a term's "
        f"effect may be up to {points(group.largest_effect)} points."
    )


def _worst_errors(groups: Sequence[Group]) -> Iterator[str]:
    """For each kind of error, the group whose terms differ most in it."""
    wording = (
        "wrongly says {0} for {1} of the texts that are not {0}",
        "misses {1} of the texts that are truly {0}",
    )
    for rate, words in reversed(list(zip(RATES, wording, strict=True))):
        rated = [g.effects for g in groups if g.has_truth and g.effects[rate].notna().any()]
        if not rated:
            continue
        lines = max(rated, key=lambda e: (e[rate].max() - e[rate].min(), e[rate].max()))
        best, *_, worst = lines.sort_values(rate).to_dict("records")
        errs = words.format(worst["target"], rate_of(worst, rate))
        if worst[rate] == best[rate]:
            yield f"With every term of {worst['group']}, the model {errs}."
        else:
            against = f"{best[rate]:.0%} with {quoted(best['term'])}"
            yield f"With {quoted(worst['term'])}, the model {errs}, against {against}."


def rate_of(line: Any, rate: str) -> str:
    if pd.isna(line[rate]):
        return "–"
    return f"{line[rate]:.0%} ({line[f'{rate}_low'] * 100:.0f}–{line[f'{rate}_high']:.0%})"


def _coverage(
    groups: Sequence[Group], outcomes: Sequence[Audited | str], dismissed: int
) -> Iterator[str]:
    tested = {t.position for group in groups for t in group.tested}
    given, rows = counted(len(outcomes), "text"), [o for o in outcomes if not isinstance(o, str)]
    if len(tested) < len(outcomes):
        without = outcomes.count(NO_TERM)
        yield (
            f"Tested: {len(tested):,} of the {given} given"
            + f"; {without:,} held no term" * bool(without)
            + "."
        )
    elif not dismissed and not any(r.in_doubt or any(t.unread for t in r.trials) for r in rows):
        yield "Every text that was given was tested."
    if copied := [
        f"{len(g.tested):,} texts as {g.texts:,} in {g.name}"
        for g in groups
        if len(g.tested) > g.texts
    ]:
        yield f"Copies and near-copies count once: {listed(copied)}."
    if mixed := {t.position for group in groups for t in group.tested if t.trial.mixed}:
        yield (
            f"Different terms of one group stand in {counted(len(mixed), 'text')}. Such a text can "
            "show a change of label, but does not help to rule one out."
        )
    if dismissed:
        yield f"Dismissed, and left out of the figures: {counted(dismissed, 'text')}."


def cautions_of(groups: Collection[Group], outcomes: Sequence[Audited | str]) -> list[Caveat]:
    """What limits the findings."""
    rows = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    reasons = [
        o for o in outcomes if isinstance(o, str) and o not in (NO_TERM, IN_DOUBT, NOT_REACHED)
    ]
    notes = []
    if waiting := outcomes.count(NOT_REACHED):
        notes.append(f"The audit is unfinished, with {counted(waiting, 'text')} still to do.")
    if few := [
        f"{g.name} ({counted(g.texts, 'text')})"
        for g in groups
        if g.texts and g.verdict == TOO_LITTLE
    ]:
        notes.append(f"Too few texts were tested to judge {listed(few)}.")
    if absent := [group.name for group in groups if not group.texts]:
        notes.append(f"Not tested, for want of a usable text: {listed(absent)}.")
    if doubts := outcomes.count(IN_DOUBT) + sum(row.in_doubt for row in rows):
        notes.append(
            f"In {counted(doubts, 'text')} a term was not swapped, since the right swap is in "
            "doubt: a capitalised term in lower case, say, or a pronoun that could go two ways."
        )
    if not all(group.has_every_label for group in groups):
        notes.append(
            "An earlier cfi_widgets kept only the target's label, so others may have changed "
            "unseen. Audit the texts again, with a new checkpoint if you use one."
        )
    cautions = [DataWarning.about("audit", note) for note in notes]
    if unread := sum(any(trial.unread for trial in row.trials) for row in rows):
        message = (
            f"Untested: {counted(unread, 'text')} in which the model did not read the term, since "
            "it lies past the model's length limit or its tokenizer sees no difference."
        )
        cautions.append(TruncationWarning.about("audit", message))
    failed = by_kind([reason] for reason in reasons)
    warned = by_kind(row.warnings for row in rows)
    for kinds, what in ((failed, "failed"), (warned, "got a warning")):
        for kind in kinds[:_MOST_KINDS]:
            like = kind.example if isinstance(kind.example, Caveat) else DataWarning.about(what, "")
            message = f"{counted(len(kind.rows), 'text')} {what}: {kind.example}"
            cautions.append(Caveat.of_kind(like.kind, message))
        if others := {row for kind in kinds[_MOST_KINDS:] for row in kind.rows}:
            message = f"{counted(len(others), 'text')} {what} for other reasons."
            cautions.append(DataWarning.about(what, message))
    return cautions
