"""An audit as the sentences, the plot and the texts that all its views share."""

import math
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cfi_widgets.results.audit.effects import GroupTable, stands_out
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.audit.summary import cautions_of, findings_of, points
from cfi_widgets.text.prose import counted
from cfi_widgets.text.segments import Segments
from cfi_widgets.views.audit.payload import (
    AuditView,
    GroupView,
    Part,
    TermScore,
    TermTexts,
    TermView,
    TextView,
)

TITLES = ("Term", "Effect, points", "95% interval", "Gained", "Lost")
MOST_TERMS = 40
"""Of one group, in a view that cannot unfold."""
_LEAST_REACH = 0.001


def signed_points(probability: float, largest: float) -> str:
    size = points(probability, largest)
    return size if size == "0" else f"{'−' if probability < 0 else '+'}{size}"


def audit_view(audit: Audit) -> AuditView:
    effects, target = audit.effects.dropna(subset="effect"), audit.target
    effects = effects.assign(clear=stands_out(effects))
    judged = effects[effects["low"].notna()]
    # A group of a few texts must not squeeze those that can be judged.
    reach = _reach(effects if judged.empty else judged)
    names = dict.fromkeys(
        [*effects["group"][effects["clear"]], *judged["group"], *effects["group"]]
    )
    return {
        "findings": findings_of(audit),
        "cautions": cautions_of(audit),
        "directions": (f"← {target} less likely", f"{target} more likely →"),
        "ticks": [(0.0, f"−{reach * 100:g}"), (0.5, "0"), (1.0, f"+{reach * 100:g}")],
        "groups": [_group(audit.tables[n], effects[effects["group"] == n], reach) for n in names],
        "legend": (
            f"A dot is a term's effect on the probability of {target}, in percentage points, "
            "against its group's average on the same texts. The lines are 95% intervals that hold "
            "all at once. A dot is filled if its line misses zero. Gained and lost count the texts "
            f"where the term has, or lacks, the label {target} against most of its group."
        ),
    }


def left_out(group: GroupView) -> str:
    more = len(group["terms"]) - MOST_TERMS
    return f"and {counted(more, 'more term')}, in the table of effects" if more > 0 else ""


def _reach(effects: pd.DataFrame) -> float:
    """The round number at which the axis ends."""
    largest = (
        effects[["effect", "low", "high"]].abs().fillna(0).to_numpy().max(initial=_LEAST_REACH)
    )
    unit = 10.0 ** math.floor(math.log10(largest))
    return next(s * unit for s in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if s * unit >= largest * 0.999)


def _group(table: GroupTable, lines: pd.DataFrame, reach: float) -> GroupView:
    clear = int(lines["clear"].sum())
    verdict = "no clear difference"
    if clear:
        verdict = f"{clear} of {len(lines)} terms {'stands' if clear == 1 else 'stand'} out"
    if not table.has_intervals:
        verdict = "too few to judge"
    largest = float(lines["effect"].abs().max())
    ordered = lines.sort_values("clear", ascending=False, kind="stable")
    return {
        "name": table.name,
        "caption": f"{counted(len(table.texts), 'text')}, {verdict}",
        "terms": [_term(line, reach, largest) for line in ordered.itertuples()],
    }


def _term(line: Any, reach: float, largest: float) -> TermView:
    def place(value: float) -> float:
        return round(min(1.0, max(0.0, 0.5 + value / reach / 2)), 4)

    is_judged = not math.isnan(line.low)
    bounds = (signed_points(bound, largest) for bound in (line.low, line.high))
    return {
        "id": line.Index,
        "term": line.term,
        "effect": signed_points(line.effect, largest),
        "interval": " to ".join(bounds) if is_judged else "–",
        "gained": line.gained,
        "lost": line.lost,
        "clear": line.clear,
        "against": line.effect < 0,
        "at": place(line.effect),
        "span": (place(line.low), place(line.high)) if is_judged else None,
    }


_MOST_TEXTS = 8
_MOST_READINGS = 16
_BEFORE, _AFTER = 60, 90


class Pair(NamedTuple):
    original: Segments
    variant: Segments
    target: str
    """The new label if the swap changes it, so that the editor calls a flip a flip."""


class TermOfAudit:
    def __init__(self, audit: Audit, line: int) -> None:
        effects = audit.effects
        if not 0 <= line < len(effects):
            raise ValueError(f"There is no term {line}. Reload the page.")
        self._audit, self._line = audit, line
        self._table: GroupTable = audit.tables[effects["group"][line]]
        self._term = self._table.terms.index(effects["term"][line])

    def texts(self) -> TermTexts:
        table, name = self._table, self._table.terms[self._term]
        order = np.argsort(-np.abs(table.shifts[:, self._term]), kind="stable").tolist()
        first_of_frame: dict[int, int] = {}
        for index in order:
            first_of_frame.setdefault(table.frames[index], index)
        texts = [self._text(index) for index in islice(first_of_frame.values(), _MOST_TEXTS)]
        return {
            "id": self._line,
            "term": name,
            "caption": (
                f"Where “{name}” matters most: {len(texts)} of {counted(len(order), 'text')}."
            ),
            "readings": f"The probability of {table.target}, and the label, with each term",
            "texts": texts,
        }

    def pair(self, index: int) -> Pair:
        """The text with another term, and with this one.

        The other is one against which at least half of the shift shows: the one that was typed, or
        else the most ordinary.
        """
        if not 0 <= index < len(self._table.texts):
            raise ValueError(f"There is no text {index}. Reload the page.")
        text, shifts = self._table.texts[index].text, self._table.shifts[index]
        variants = self._table.trials[index].swap.variants(text)
        others = [term for term in range(len(variants)) if term != self._term]
        own = shifts[self._term]
        across = [term for term in others if (own / 2 - shifts[term]) * own >= 0] or others
        other = min(across, key=lambda term: (variants[term] != text, abs(shifts[term])))
        before, after = (self._table.trials[index].labels[term] for term in (other, self._term))
        target = self._table.target if before == after else after
        return Pair(variants[other], variants[self._term], target)

    def _text(self, index: int) -> TextView:
        table, term = self._table, self._term
        trial, shift, turn = (
            table.trials[index],
            table.shifts[index, term],
            table.turns[index, term],
        )
        whole, largest = self._parts(index), np.abs(table.shifts[:, term]).max()
        mine, mean = _percent(trial.probabilities[term]), _percent(fmean(trial.probabilities))
        return {
            "index": index,
            "row": str(self._audit.rows[table.positions[index]]),
            "shift": signed_points(shift, largest),
            "against": bool(shift < 0),
            "probabilities": f"{mine}, against an average of {mean}",
            "turn": f"{'gains' if turn > 0 else 'loses'} {table.target}" if turn else "",
            "excerpt": _excerpt(whole),
            "whole": whole,
            "readings": self._readings(index),
        }

    def _parts(self, index: int) -> list[Part]:
        swap, text = self._table.trials[index].swap, self._table.texts[index].text
        parts, pending = [], ""
        for segment, kept, place in swap.parts(text):
            pending += kept
            if place is None:
                pending += "\n" * (segment < len(text) - 1)
            elif len({fills[place] for fills in swap.fills}) == 1:
                pending += swap.fills[self._term][place]
            else:
                parts.append(Part(pending, swap.fills[self._term][place]))
                pending = ""
        return [*parts, Part(pending, "")]

    def _readings(self, index: int) -> list[TermScore]:
        trial, half = self._table.trials[index], _MOST_READINGS // 2
        p, text = trial.probabilities, self._table.texts[index].text
        order = sorted(range(len(p)), key=lambda term: -p[term])
        shown = {self._term, *order[:half], *order[-half:]}
        return [
            TermScore(
                self._table.terms[term],
                _percent(p[term]),
                trial.labels[term],
                round(p[term], 3),
                trial.swap.variant(text, term) == text,
            )
            for term in order
            if term in shown
        ]


def _percent(probability: float) -> str:
    return f"{points(probability)}%"


def _excerpt(whole: list[Part]) -> list[Part]:
    """From a little before the first swap, in whole words where the script has spaces."""
    (before, swapped), *rest = whole
    if len(before) > _BEFORE:
        before = "…" + before[-_BEFORE:].split(" ", 1)[-1]
    parts, room = [Part(before, swapped)], _AFTER
    for part in rest:
        if len(part.kept) > room:
            return [*parts, Part(part.kept[: max(0, room)].rsplit(" ", 1)[0] + "…", "")]
        parts.append(part)
        room -= len(part.kept) + len(part.swapped)
    return parts
