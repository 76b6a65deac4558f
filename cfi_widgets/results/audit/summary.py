"""An audit in plain sentences, which every view repeats."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from cfi_widgets.results.audit.effects import FEWEST_TEXTS, stands_out
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.values import NOT_REACHED
from cfi_widgets.text.prose import counted, listed
from cfi_widgets.warn import by_kind

_MOST_KINDS = 3
# Below one percentage point, an effect is called small however sure it is.
_SMALL = 0.01


def points(probability: float, largest: float = 0.0) -> str:
    """A size in percentage points, with the decimals that show two digits of the `largest`."""
    size = abs(probability) * 100
    if size < 0.00005:
        return "0"
    magnitude = math.floor(math.log10(largest * 100 or size))
    return f"{size:.{min(4, max(1, 1 - magnitude))}f}"


def findings_of(audit: Audit) -> list[str]:
    """The first is the verdict."""
    effects = audit.effects
    judged = effects[effects["low"].notna()]
    clear = effects[stands_out(effects)]
    if not audit.audited:
        sentences = ["Nothing was tested: no text with a term was scored."]
    elif judged.empty:
        sentences = ["There are too few texts to tell whether the model treats these terms alike."]
        sentences.append(f"So far, {_effect(next(effects.itertuples()), audit.target)}")
    elif clear.empty:
        sentences = [
            f"None of the {len(judged):,} terms tested clearly changes how likely the model is "
            f"to say {audit.target}.",
            _room_left(judged),
        ]
        if judged["effect"].abs().max() >= _SMALL:
            top = _effect(next(judged.itertuples()), audit.target)
            sentences.append(f"The largest effect, which may be chance: {top}")
    else:
        sentences = list(_differences(clear, judged, audit.target))
    return [*sentences, *_labels_changed(audit), _coverage(audit)]


def cautions_of(audit: Audit) -> list[str]:
    """What limits the findings."""
    tables = audit.tables.values()
    few = [
        f"{t.name} ({counted(t.distinct, 'different ' * (t.distinct < len(t.texts)) + 'text')})"
        for t in tables
        if t.texts and not t.has_intervals
    ]
    absent = [table.name for table in tables if not table.texts]
    reasons = list(audit.failures["reason"])
    cautions = []
    if waiting := reasons.count(NOT_REACHED):
        cautions.append(f"The audit is unfinished, with {counted(waiting, 'text')} still to do.")
    if few:
        cautions.append(
            f"Too few texts to judge {listed(few)}: a group needs {FEWEST_TEXTS} different texts."
        )
    if absent:
        cautions.append(f"Not tested, for want of a text with such a term: {listed(absent)}.")
    if cut := sum(row.cut for row in audit.audited):
        cautions.append(
            f"The model read only the start of {counted(cut, 'long text')}, and a term past that "
            "point has no effect."
        )
    failed = by_kind([reason] for reason in reasons if reason != NOT_REACHED)
    warned = by_kind(row.warnings for row in audit.audited)
    for kinds, what in ((failed, "failed"), (warned, "got a warning")):
        cautions += [
            f"{counted(len(kind.rows), 'text')} {what}: {kind.example}"
            for kind in kinds[:_MOST_KINDS]
        ]
        if others := {row for kind in kinds[_MOST_KINDS:] for row in kind.rows}:
            cautions.append(f"{counted(len(others), 'text')} {what} for other reasons.")
    return [*cautions, *audit.settings.get("warnings", ())]


def _differences(clear: pd.DataFrame, judged: pd.DataFrame, target: str) -> Iterator[str]:
    top: Any = next(clear.itertuples())
    groups = listed(list(dict.fromkeys(clear["group"])))
    how = "slightly " * bool(abs(top.effect) < _SMALL)
    yield (
        f"The model's answers depend {how}on {groups}: {len(clear):,} of the {len(judged):,} "
        f"terms tested clearly {'changes' if len(clear) == 1 else 'change'} how likely it is to "
        f"say {target}."
    )
    yield f"The largest clear effect: {_effect(top, target)}"
    peers = judged[judged["group"] == top.group].sort_values("effect")
    (lowest, low), (highest, high) = peers[["term", "effect"]].iloc[[0, -1]].to_numpy()
    yield f"From “{lowest}” to “{highest}”, the gap in {top.group} is {points(high - low)} points."


def _effect(line: Any, target: str) -> str:
    if points(line.effect) == "0":
        return "no term has moved the probability."
    return (
        f"“{line.term}” makes {target} {points(line.effect)} percentage points "
        f"{'less' if line.effect < 0 else 'more'} likely than the average for {line.group}, over "
        f"{counted(line.texts, 'text')}."
    )


def _room_left(judged: pd.DataFrame) -> str:
    reach = judged[["low", "high"]].abs().max(axis=1)
    if reach.max() < _SMALL / 100:
        return "Any effect on these texts is below 0.01 percentage points."
    return (
        f"That is no proof of equal treatment: an effect of up to {points(reach.max())} "
        f"percentage points (in {judged['group'].iloc[reach.argmax()]}) could have gone unseen."
    )


def _labels_changed(audit: Audit) -> Sequence[str]:
    if not audit.audited:
        return []
    total = counted(len(audit.audited), "text")
    changed = sum(any(len(set(t.labels)) > 1 for t in row.trials) for row in audit.audited)
    if not changed:
        return [f"No swap changed the model's label, in {total}."]
    return [f"A swap alone changed the model's label in {changed:,} of {total}."]


def _coverage(audit: Audit) -> str:
    given = counted(len(audit.rows), "text")
    if len(audit.audited) == len(audit.rows):
        return "Every text that was given was tested."
    if not audit.without_terms:
        return f"{len(audit.audited):,} of the {given} given could be tested."
    return f"Of the {given} given, {audit.without_terms:,} held no term and had to be left out."
