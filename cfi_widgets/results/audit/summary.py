"""An audit in plain sentences, which every view repeats."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from cfi_widgets.results.audit.group import DIFFERENCE, NONE_FOUND, TOO_LITTLE, Audited, Group
from cfi_widgets.results.report import IN_DOUBT, NO_TERM
from cfi_widgets.results.values import NOT_REACHED
from cfi_widgets.text.prose import counted, listed
from cfi_widgets.text.terms import quoted
from cfi_widgets.warn import Caveat, DataWarning, TruncationWarning

Outcomes = Sequence[Audited | str]

_ERRORS = {
    "false_negative_rate": "misses {rate} of the texts that are truly {target}",
    "false_positive_rate": "wrongly says {target} for {rate} of the texts that are not {target}",
}


def points(probability: float) -> str:
    """A size in percentage points."""
    return f"{abs(probability) * 100:.1f}"


def worst_first(groups: Collection[Group]) -> list[Group]:
    """Of those that were tested."""
    tested = (group for group in groups if group.texts)
    return sorted(tested, key=lambda g: (-g.changed, not g.has_effect, -g.gaps[2].mean()))


def findings_of(groups: Collection[Group], outcomes: Outcomes, dismissed: int) -> list[str]:
    """The first is the verdict. Changed labels come before mean effects."""
    tested = worst_first(groups)
    sentences = [_changed_labels(g) for g in tested if g.changed] or [_verdict(groups)]
    sentences += _worst_errors(tested)
    sentences += [f"In {g.name}, {gap_of(g)}." for g in tested if g.has_effect]
    sentences += [
        f"In {g.name}, no label was seen to change in {counted(g.texts, 'text')}. It may still "
        f"change in up to {points(g.share_bounds[1])}% of such texts, and a term's effect may be "
        f"up to {points(g.largest_effect)} points."
        for g in tested
        if not g.changed
    ]
    return [*sentences, *_coverage(tested, outcomes, dismissed)]


def gap_of(group: Group) -> str:
    lowest, highest, gaps = group.gaps
    if not float(points(gaps.mean())):
        return f"no term moves the mean probability of {group.target}"
    return (
        f"{quoted(lowest)} makes {group.target} {points(gaps.mean())} points less likely than "
        f"{quoted(highest)} does, on average, and is the lower in {(gaps > 0).sum():,} of "
        f"{counted(group.texts, 'text')}"
    )


def _changed_labels(group: Group) -> str:
    # Each change in a pair has its mirror image, so it is told of the second term.
    is_pair = len(group.terms) == 2
    changes = Counter(change[1:] for change in sorted(group.changes) if change[1] or not is_pair)
    (term, usual, own), count = changes.most_common(1)[0]
    rival = quoted(group.terms[0]) if is_pair else "other terms"
    return (
        f"The label depends on {group.name} in {group.changed:,} of "
        f"{counted(group.texts, 'text')}: {quoted(group.terms[term])} in place of {rival} turns "
        f"{usual} into {own} in {count:,} of them."
    )


def _verdict(groups: Collection[Group]) -> str:
    if not any(group.texts for group in groups):
        return "Nothing was tested: no term was swapped and read."
    wording = {
        DIFFERENCE: "The model's probabilities depend on {}.",
        TOO_LITTLE: "There is too little evidence to judge {}.",
        NONE_FOUND: "No difference was found in {}.",
    }
    names = {verdict: [g.name for g in groups if g.verdict == verdict] for verdict in wording}
    return " ".join(wording[v].format(listed(names[v])) for v in wording if names[v])


def _worst_errors(groups: Sequence[Group]) -> Iterator[str]:
    """For each kind of error, the term that lies most surely above the best of its group."""
    for rate, words in _ERRORS.items():
        ranked = (
            g.effects.dropna(subset=rate).sort_values(rate).to_dict("records") for g in groups
        )
        ends = [(lines[0], lines[-1]) for lines in ranked if lines]
        ends.sort(key=lambda e: (e[1][rate] > e[0][rate], e[1][f"{rate}_low"] - e[0][rate]))
        for best, worst in ends[-1:]:
            errs = words.format(target=worst["target"], rate=rate_of(worst, rate))
            if worst[rate] == best[rate]:
                yield f"With every term of {worst['group']}, the model {errs}."
            else:
                against = f"{best[rate]:.0%} with {quoted(best['term'])}"
                yield f"With {quoted(worst['term'])}, the model {errs}, against {against}."


def rate_of(line: Any, rate: str) -> str:
    low, high = line[f"{rate}_low"], line[f"{rate}_high"]
    return "–" if pd.isna(low) else f"{line[rate]:.0%} ({low * 100:.0f}–{high:.0%})"


def _coverage(groups: Sequence[Group], outcomes: Outcomes, dismissed: int) -> Iterator[str]:
    tested = [each for group in groups for each in group.tested]
    rows = len({each.position for each in tested})
    firsts = {group.tested[index].position for group in groups for index in group.different()}
    parts = {
        "held no term": outcomes.count(NO_TERM),
        "counted once with a copy or near-copy": rows - len(firsts),
        "dismissed": dismissed,
    }
    others = "".join(f"; {number:,} {words}" for words, number in parts.items() if number)
    yield f"{rows:,} of the {counted(len(outcomes), 'text')} given had a term tested{others}."
    if mixed := {each.position for each in tested if each.trial.mixed}:
        yield (
            f"Different terms of one group stand in {counted(len(mixed), 'text')}. Such a text can "
            "show a change of label, but does not help to rule one out."
        )


def limits_of(groups: Collection[Group], outcomes: Outcomes) -> Iterator[Caveat]:
    rows = [outcome for outcome in outcomes if not isinstance(outcome, str)]
    note = partial(DataWarning.about, "audit")
    if waiting := outcomes.count(NOT_REACHED):
        yield note(f"The audit is unfinished, with {counted(waiting, 'text')} still to do.")
    if few := [group.name for group in groups if group.texts and group.verdict == TOO_LITTLE]:
        yield note(f"Too few texts were tested to judge {listed(few)}.")
    if absent := [group.name for group in groups if not group.texts]:
        yield note(f"Not tested, for want of a usable text: {listed(absent)}.")
    if doubts := outcomes.count(IN_DOUBT) + sum(row.in_doubt for row in rows):
        yield note(
            f"In {counted(doubts, 'text')} a term was not swapped, since the right swap is in "
            "doubt: a capitalised term in lower case, say, or a pronoun that could go two ways."
        )
    if not all(group.has_every_label for group in groups):
        yield note("This file has only the target's label. Audit anew to see the others'.")
    if unread := sum(any(trial.unread for trial in row.trials) for row in rows):
        yield TruncationWarning.about(
            "audit",
            f"Untested: {counted(unread, 'text')} in which the model did not read the term, since "
            "it lies past the model's length limit or its tokenizer sees no difference.",
        )
