"""The texts that a term moves most, and the two variants of one that the editor opens."""

from itertools import islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from cfi_widgets.results.audit.effects import GroupTable
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.audit.summary import points
from cfi_widgets.text.prose import counted
from cfi_widgets.text.segments import Segments
from cfi_widgets.views.audit.payload import Part, Reading, TermTexts, TextView
from cfi_widgets.views.audit.plot import signed_points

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

    def _readings(self, index: int) -> list[Reading]:
        trial, half = self._table.trials[index], _MOST_READINGS // 2
        p, text = trial.probabilities, self._table.texts[index].text
        order = sorted(range(len(p)), key=lambda term: -p[term])
        shown = {self._term, *order[:half], *order[-half:]}
        return [
            Reading(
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
