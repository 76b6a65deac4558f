"""An audit as the sentences, the plot and the texts that all its views share."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

from cfi_widgets.results.audit.group import RATES, Group, stands_out
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.audit.summary import gap_of, points, rate_of, worst_first
from cfi_widgets.text.prose import counted
from cfi_widgets.text.terms import quoted
from cfi_widgets.views.audit.payload import (
    AuditView,
    GroupView,
    Part,
    TermScore,
    TermView,
    TextKey,
    TextList,
    TextView,
)

_LEAST_REACH = 0.001
_MOST_CHANGED, _MOST_TEXTS, _MOST_READINGS = 30, 8, 16
_BEFORE, _AFTER = 60, 90
_NO_WORD = "(no word)"
_LEGEND = (
    "Effect is how a term moves the probability, in percentage points, against its group's average "
    "on the same texts. Changed counts the texts where its label is not that of most other terms. "
    "Swaps are blind to meaning: “French fries” and a film's title are swapped too."
)


def audit_view(audit: Audit) -> AuditView:
    groups = worst_first(audit.by_group.values())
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
        "groups": [_group(audit, group, reach) for group in groups],
        "legend": _LEGEND,
        "marks": "A dot is filled if its line, the interval, misses zero.",
    }


def _signed_points(probability: float) -> str:
    size = points(probability)
    return f"{'−' if probability < 0 else '+'}{size}" if float(size) else size


def _reach(audit: Audit) -> float:
    """The round number at which the axis ends. Every dot and line lies within it."""
    sizes = audit.effects[["effect", "low", "high"]].abs().fillna(0).to_numpy()
    largest = sizes.max(initial=_LEAST_REACH)
    unit = 10.0 ** math.floor(math.log10(largest))
    return next(s * unit for s in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if s * unit >= largest - 1e-9)


def _group(audit: Audit, group: Group, reach: float) -> GroupView:
    def term(index: Any, line: Any) -> TermView:
        values = line["effect"], line["low"], line["high"]
        at, start, end = (round(0.5 + value / reach / 2, 4) for value in values)
        effect, low, high = map(_signed_points, values)
        rates = [rate_of(line, rate) for rate in RATES if audit.truths]
        has_span = not math.isnan(start)
        return {
            "key": (group.name, index),
            "term": line["term"] or _NO_WORD,
            "cells": [
                effect,
                f"{low} to {high}" if has_span else "–",
                str(line["changed"]),
                *rates,
            ],
            "clear": line["clear"],
            "against": line["effect"] < 0,
            "at": at,
            "span": (start, end) if has_span else None,
        }

    lines, is_pair = group.effects, len(group.terms) == 2
    is_telling = (lines["changed"] > 0) | (lines["effect"].map(points) != "0.0")
    size = -lines["effect"] if is_pair else lines["effect"].abs()
    lines = lines.assign(clear=stands_out(lines), telling=is_telling, size=size)
    ordered = lines.sort_values(["telling", "changed", "size"], ascending=False).to_dict("index")
    low, high = map(points, group.share_bounds)
    caption = (
        f"{group.verdict} · the label changes in {group.changed:,} of "
        f"{counted(group.texts, 'text')} ({low}% to {high}%) · {group.failed + group.unread:,} "
        f"untested · effects on {group.target}"
    )
    gap = gap_of(group)
    return {
        "name": group.name,
        "caption": caption,
        "gap": f"{gap[0].upper()}{gap[1:]}." if is_pair else "",
        "terms": [term(index, line) for index, line in ordered.items()],
        "telling": int(is_telling.sum()),
    }


def _changed(audit: Audit, groups: list[Group]) -> TextList:
    """The groups take turns. A text shows, of the terms that change it, the worst overall."""

    def keys(group: Group) -> Iterator[TextKey]:
        order = group.effects["changed"].sort_values(kind="stable").index[::-1]
        for index in group.different(group.changing):
            yield group.name, next(t for t in order if group.tested[index].trial.changes(t)), index

    shown = islice(filter(None, chain(*zip_longest(*map(keys, groups)))), _MOST_CHANGED)
    caption = f"Texts whose label depends on the term: {sum(g.changed for g in groups):,}"
    return {"caption": caption, "texts": [SwappedText(audit, key).view() for key in shown]}


def texts_of(audit: Audit, name: str, term: int) -> TextList:
    """Those where a term changes the label, and then those that it moves most."""
    group = audit.by_group[name]

    def weight(index: int) -> tuple[bool, float]:
        trial = group.tested[index].trial
        p = trial.probabilities[group.target]
        return bool(trial.changes(term)), abs(p[term] - sum(p) / len(p))

    order = group.different(sorted(range(len(group.tested)), key=weight, reverse=True))
    texts = [SwappedText(audit, (name, term, index)).view() for index in order[:_MOST_TEXTS]]
    where = f"{len(texts)} of {counted(group.texts, 'text')}"
    return {"caption": f"Where {quoted(group.terms[term])} matters most: {where}", "texts": texts}


class SwappedText:
    """One text with one term, beside the same text with a rival term."""

    def __init__(self, audit: Audit, key: TextKey) -> None:
        self._audit, self._key = audit, key
        self._group, self._term = group, term = audit.by_group[key[0]], key[1]
        self._position, self._text, self._trial, _ = group.tested[key[2]]
        self._variants = self._trial.swap.variants(self._text)
        turns = sorted(self._trial.changes(term), key=lambda turn: group.target not in turn)
        self._turn: tuple[str, ...] = turns[0] if turns else ()
        p = np.array(self._trial.probabilities[group.target])
        shifts = p - p.mean()

        def unfitness(other: int) -> tuple[bool, bool, bool, float]:
            """Best has the usual label, shows half of the shift, and was typed or is ordinary."""
            lacks = not {each[other] for each in self._trial.labels.values()} >= {*self._turn[:1]}
            hides = (shifts[term] / 2 - shifts[other]) * shifts[term] < 0
            return lacks, hides, self._variants[other] != self._text, abs(shifts[other])

        self._rival = min((other for other in range(len(p)) if other != term), key=unfitness)
        target = turns[0][1] if turns and group.target not in turns[0] else group.target
        self.pair = self._variants[self._rival], self._variants[term], target
        """For the editor, which so scores the swap on the label that the list does."""

    def dismissed(self) -> Audit:
        """The audit without this text and its copies, in this group."""
        group = self._group
        pairs = zip(group.copies, group.tested, strict=True)
        rows = {(group.name, t.position) for copy, t in pairs if copy == group.copies[self._key[2]]}
        return replace(self._audit, dismissed=self._audit.dismissed | rows)

    def view(self) -> TextView:
        group, whole, target = self._group, self._parts(), self.pair[2]
        shift, facts = "", "in place of"
        if p := self._trial.probabilities.get(target):
            own, other = p[self._term], p[self._rival]
            shift = _signed_points(own - other)
            facts = f"{target} {points(own)}%, against {points(other)}% with"
        return {
            "key": self._key,
            "term": group.terms[self._term] or _NO_WORD,
            "target": group.target,
            "shift": shift,
            "facts": f"{facts} {quoted(group.terms[self._rival])}",
            "row": str(self._audit.rows[self._position]),
            "turn": " → ".join(self._turn),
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
                parts.append((pending, own[place]))
                pending = ""
        return [*parts, (pending, "")]

    def _readings(self) -> list[TermScore]:
        target, half = self._group.target, _MOST_READINGS // 2
        p, labels = self._trial.probabilities[target], self._trial.labels_for(target)
        order = sorted(range(len(p)), key=lambda term: -p[term])
        shown = (t for t in order if t in (self._term, *order[:half], *order[-half:]))
        names = [term or _NO_WORD for term in self._group.terms]
        return [(names[t], points(p[t]), labels[t], self._variants[t] == self._text) for t in shown]


def _excerpt(whole: list[Part]) -> list[Part]:
    """From a little before the first swap, in whole words where the script has spaces."""
    (before, swapped), *rest = whole
    if len(before) > _BEFORE:
        before = "…" + before[-_BEFORE:].split(" ", 1)[-1]
    parts, room = [(before, swapped)], _AFTER
    for kept, swapped in rest:
        if len(kept) > room:
            return [*parts, (kept[: max(0, room)].rsplit(" ", 1)[0] + "…", "")]
        parts.append((kept, swapped))
        room -= len(kept) + len(swapped)
    return parts
