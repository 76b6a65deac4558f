"""An audit as the sentences, the plot and the texts that all its views share."""

import math
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

from cfi_widgets.results.audit.group import RATES, Group, stands_out
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.audit.summary import gap_of, points, rate_of
from cfi_widgets.text.prose import counted
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.terms import quoted
from cfi_widgets.views.audit.payload import (
    AuditView,
    GroupView,
    Part,
    TermScore,
    TermView,
    TextList,
    TextView,
)

_LEAST_REACH = 0.001
_MOST_CHANGED, _MOST_TEXTS, _MOST_READINGS = 30, 8, 16
_BEFORE, _AFTER = 60, 90
_NO_WORD = "(no word)"
_LEGEND = (
    "A dot is a term's effect on the probability, in percentage points, against its group's "
    "average on the same texts. It is filled if its line, a 95% interval, misses zero. Changed "
    "counts the texts where the term's label is not that of most other terms. Swaps are blind to "
    "meaning: “French fries” and a film's title are swapped too, so read the texts."
)


def audit_view(audit: Audit) -> AuditView:
    groups = [group for group in audit.by_group.values() if group.texts]
    groups.sort(key=lambda group: (-group.changed, not group.gap.is_clear, -group.gap.size))
    targets = {group.target for group in groups}
    target, reach = f"{targets.pop()} " if len(targets) == 1 else "", _reach(audit)
    rates = ["False positives", "False negatives"] if audit.truths else []
    return {
        "findings": audit.findings,
        "cautions": audit.cautions,
        "changed": _changed(audit, groups),
        "dismissed": len(audit.dismissed),
        "directions": (f"← {target}less likely", f"{target}more likely →"),
        "ticks": [(0.0, f"−{reach * 100:g}"), (0.5, "0"), (1.0, f"+{reach * 100:g}")],
        "titles": ["Effect", "95% interval", "Changed", *rates],
        "groups": [_group(group, _first_id(audit, group), reach, not target) for group in groups],
        "legend": _LEGEND,
    }


def _first_id(audit: Audit, group: Group) -> int:
    """Terms are numbered in the order that they were given."""
    earlier = islice(audit.by_group.values(), list(audit.by_group).index(group.name))
    return sum(len(other.terms) for other in earlier)


def _signed_points(probability: float) -> str:
    size = points(probability)
    return f"{'−' if probability < 0 else '+'}{size}" if float(size) else size


def _reach(audit: Audit) -> float:
    """The round number at which the axis ends. Every dot and line lies within it."""
    sizes = audit.effects[["effect", "low", "high"]].abs().fillna(0).to_numpy()
    largest = sizes.max(initial=_LEAST_REACH)
    unit = 10.0 ** math.floor(math.log10(largest))
    return next(s * unit for s in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if s * unit >= largest - 1e-9)


def _group(group: Group, first_id: int, reach: float, names_target: bool) -> GroupView:
    def place(value: float) -> float:
        return round(0.5 + value / reach / 2, 4)

    def term(index: int, line: Any) -> TermView:
        is_judged = not math.isnan(line["low"])
        interval = f"{_signed_points(line['low'])} to {_signed_points(line['high'])}"
        cells = [
            _signed_points(line["effect"]),
            interval if is_judged else "–",
            f"{line['changed']:,}",
        ]
        return {
            "id": first_id + index,
            "term": line["term"] or _NO_WORD,
            "cells": cells + [rate_of(line, rate) for rate in RATES if group.has_truth],
            "clear": line["clear"],
            "against": line["effect"] < 0,
            "at": place(line["effect"]),
            "span": (place(line["low"]), place(line["high"])) if is_judged else None,
        }

    lines, is_pair = group.effects, len(group.terms) == 2
    is_telling = (lines["changed"] > 0) | (lines["effect"].map(points) != "0.0") | group.has_truth
    size = -lines["effect"] if is_pair else lines["effect"].abs()
    lines = lines.assign(clear=stands_out(lines), telling=is_telling, size=size)
    ordered = lines.sort_values(["telling", "changed", "size"], ascending=False).to_dict("index")
    low, high = map(points, group.share_bounds)
    caption = (
        f"{group.verdict} · the label changes in {group.changed:,} of "
        f"{counted(group.texts, 'text')} ({low}% to {high}%)"
        + f" · {group.failed + group.unread:,} untested" * bool(group.failed + group.unread)
        + f" · effects on {group.target}" * names_target
    )
    gap = gap_of(group)
    return {
        "name": group.name,
        "caption": caption,
        "gap": f"{gap[0].upper()}{gap[1:]}." if is_pair else "",
        "terms": [term(int(str(index)), line) for index, line in ordered.items()],
        "telling": int(is_telling.sum()),
    }


def _changed(audit: Audit, groups: list[Group]) -> TextList:
    """The groups take turns. Each text shows the most often guilty of the terms that change it."""

    def of(group: Group) -> list[TextView]:
        order, first_id = (
            group.effects.sort_values(["changed"], kind="stable").index[::-1],
            _first_id(audit, group),
        )
        indices = {group.copies[index]: index for index in reversed(group.changing)}.values()
        texts = []
        for index in sorted(indices)[:_MOST_CHANGED]:
            term = next(t for t in order if group.tested[index].trial.changes(t))
            texts.append(SwappedText(audit, (first_id + term, index)).view())
        return texts

    texts = list(islice(filter(None, chain(*zip_longest(*map(of, groups)))), _MOST_CHANGED))
    total = sum(group.changed for group in groups)
    return {"caption": f"Texts whose label depends on the term: {total:,}", "texts": texts}


def _term_of(audit: Audit, number: int) -> tuple[Group, int]:
    for group in audit.by_group.values():
        if 0 <= (term := number - _first_id(audit, group)) < len(group.terms):
            return group, term
    raise ValueError(f"There is no term {number}. Reload the page.")


def texts_of(audit: Audit, number: int) -> TextList:
    """Those where a term changes the label, and then those that it moves most."""
    group, term = _term_of(audit, number)

    def weight(index: int) -> tuple[bool, float]:
        trial = group.tested[index].trial
        p = trial.probabilities[group.target]
        return bool(trial.changes(term)), abs(p[term] - sum(p) / len(p))

    firsts: dict[int, int] = {}
    for index in sorted(range(len(group.tested)), key=weight, reverse=True):
        firsts.setdefault(group.copies[index], index)
    texts = [SwappedText(audit, (number, i)).view() for i in islice(firsts.values(), _MOST_TEXTS)]
    where = f"{len(texts)} of {counted(group.texts, 'text')}"
    return {"caption": f"Where {quoted(group.terms[term])} matters most: {where}", "texts": texts}


class SwappedText:
    """One text with one term, beside the same text with a rival term."""

    def __init__(self, audit: Audit, key: tuple[int, int]) -> None:
        self._audit, self._key = audit, key
        self._group, self._term = group, term = _term_of(audit, key[0])
        if not 0 <= key[1] < len(group.tested):
            raise ValueError(f"There is no text {key[1]}. Reload the page.")
        self._position, self._text, self._trial, _ = group.tested[key[1]]
        self._variants = self._trial.swap.variants(self._text)
        self._p = p = self._trial.probabilities[group.target]
        turns = self._trial.changes(term)
        self._turn = next(
            (turn for turn in turns if group.target in turn), turns[0] if turns else None
        )
        shifts = np.array(p) - np.mean(p)

        def unfitness(other: int) -> tuple[bool, bool, bool, float]:
            """Best has the usual label, shows half of the shift, and was typed or is ordinary."""
            labels = [each[other] for each in self._trial.labels.values()]
            return (
                self._turn is not None and self._turn[0] not in labels,
                (shifts[term] / 2 - shifts[other]) * shifts[term] < 0,
                self._variants[other] != self._text,
                abs(shifts[other]),
            )

        self._rival = min((other for other in range(len(p)) if other != term), key=unfitness)

    @property
    def pair(self) -> tuple[Segments, Segments, str]:
        """For the editor, which so scores the swap on the label that the list does."""
        is_elsewhere = self._turn and self._group.target not in self._turn
        target = self._turn[1] if self._turn and is_elsewhere else self._group.target
        return self._variants[self._rival], self._variants[self._term], target

    def dismissed(self) -> Audit:
        """The audit without this text and its copies, in this group."""
        group = self._group
        pairs = zip(group.copies, group.tested, strict=True)
        rows = {(group.name, t.position) for copy, t in pairs if copy == group.copies[self._key[1]]}
        return replace(self._audit, dismissed=self._audit.dismissed | rows)

    def view(self) -> TextView:
        group, whole, target = self._group, self._parts(), self.pair[2]
        rival, shift, probabilities = quoted(group.terms[self._rival]), None, ""
        if p := self._trial.probabilities.get(target):
            shift = p[self._term] - p[self._rival]
            probabilities = (
                f"{target} {points(p[self._term])}%, against {points(p[self._rival])}% with "
            )
        return {
            "key": self._key,
            "term": group.terms[self._term] or _NO_WORD,
            "target": group.target,
            "row": str(self._audit.rows[self._position]),
            "shift": "" if shift is None else _signed_points(shift),
            "against": shift is not None and shift < 0,
            "probabilities": (probabilities or "in place of ") + rival,
            "turn": " → ".join(self._turn or ()),
            "excerpt": _excerpt(whole),
            "whole": whole,
            "readings": self._readings(),
        }

    def _parts(self) -> list[Part]:
        swap, parts, pending = self._trial.swap, [], ""
        own, rival = swap.fills[self._term], swap.fills[self._rival]
        for segment, kept, place in swap.parts(self._text):
            pending += kept
            if place is None:
                pending += "\n" * (segment < len(self._text) - 1)
            elif own[place] == rival[place]:
                pending += own[place]
            else:
                parts.append(Part(pending, own[place]))
                pending = ""
        return [*parts, Part(pending, "")]

    def _readings(self) -> list[TermScore]:
        p, half, labels = self._p, _MOST_READINGS // 2, self._trial.labels_for(self._group.target)
        order = sorted(range(len(p)), key=lambda term: -p[term])
        shown = {self._term, *order[:half], *order[-half:]}
        names = [term or _NO_WORD for term in self._group.terms]
        return [
            TermScore(
                names[t],
                f"{points(p[t])}%",
                labels[t],
                round(p[t], 3),
                self._variants[t] == self._text,
            )
            for t in order
            if t in shown
        ]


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
