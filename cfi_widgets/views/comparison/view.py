"""A comparison as the sentences, tables and texts that all its views share."""

import math
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfi_widgets.results.comparison import OTHER_LABELS, ComparedCorpora, Comparison, by_key
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.matched_rows import ScoredEdit
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.text.diff import Edit, cut_into_pieces
from cfi_widgets.text.prose import counted, listed
from cfi_widgets.views.comparison.payload import (
    PAGE_SIZE,
    Cell,
    ComparisonView,
    LineTexts,
    LineView,
    RowView,
    Side,
    SideBySide,
    Stretch,
)
from cfi_widgets.views.formatting import fixed, shortened, signed, visible

_ABSENT = "not explained"
_VERDICTS = {True: "meaning changed", False: "same meaning"}


def row_view(compared: ComparedCorpora, place: int, moved: ScoredEdit | None) -> RowView:
    match = compared.matches[place]
    first = match.present[0]
    words = ""
    if moved:
        pairs = zip(compared.names, _scores(compared, place, moved, 2), strict=True)
        scores = ", ".join(f"{name} {score}" for name, score in pairs)
        words = f"{shortened(_name(moved.edit), 60)}, toward {match.target}: {scores}"
    return {
        "id": place,
        "row": str(first.row),
        "text": shortened(" ".join(" | ".join(first.diff.original).split()), 120),
        "predictions": [_prediction(e) for e in match.explanations],
        "moved": words,
    }


def side_by_side(compared: ComparedCorpora, place: int) -> SideBySide:
    if not 0 <= place < len(compared.matches):
        raise ValueError(f"There is no text {place}. Reload the page.")
    match, method = compared.matches[place], compared.grouping.method
    shown = [a or e for a, e in zip(match.aligned, match.explanations, strict=True)]
    largest = max((abs(s) for e in shown if e for s in e.scores[method]), default=0.0) or 1.0
    sides: list[Side] = [
        {
            "name": str(name),
            "prediction": _prediction(given),
            "facts": _facts(given, e) if given and e else [],
            "text": _stretches(e, method, largest) if e else [],
        }
        for name, given, e in zip(compared.names, match.explanations, shown, strict=True)
    ]
    edits = []
    for scored in match.scored_edits():
        gap = "–" if scored.difference is None else signed(scored.difference, 3, largest)
        edits.append((_name(scored.edit), [*_scores(compared, place, scored, 3, largest), gap]))
    return {
        "id": place,
        "note": compared.note_on(match),
        "sides": sides,
        "caption": f"{METHOD_TITLES.get(method, method)} toward {match.target}",
        "edits": edits,
    }


def _name(edit: Edit) -> str:
    return f"{visible(edit.original)} → {visible(edit.replacement)}"


def _prediction(explanation: Explanation | None) -> str:
    if explanation is None:
        return _ABSENT
    if explanation.source == explanation.predicted:
        return f"stays {explanation.source}"
    return f"{explanation.source} → {explanation.predicted}"


def _scores(
    compared: ComparedCorpora,
    place: int,
    scored: ScoredEdit,
    digits: int,
    largest: float | None = None,
) -> list[str]:
    match, cells = compared.matches[place], []
    for score, given, aligned in zip(scored.scores, match.explanations, match.aligned, strict=True):
        if score is not None:
            cells.append(signed(score, digits, largest))
        else:
            cells.append("no such edit" if aligned else "other target" if given else _ABSENT)
    return cells


def _facts(given: Explanation, shown: Explanation) -> list[str]:
    facts = [f"p({shown.target}) {fixed(shown.p_original)} → {fixed(shown.p_counterfactual)}"]
    if given.confirmed is not None:
        facts.append(_VERDICTS[given.confirmed])
    if given.cut:
        facts.append("the end was not read")
    return facts


def _stretches(explanation: Explanation, method: str, largest: float) -> list[Stretch]:
    stretches, kept, segment = [], "", 0
    scores = iter(explanation.scores[method])
    for piece in cut_into_pieces(explanation.diff):
        kept += "\n" * (piece.segment - segment)
        segment = piece.segment
        if piece.kind != "edit":
            kept += piece.new or piece.old * (piece.kind == "space")
            continue
        score = next(scores)
        old, new = (side and visible(side) for side in (piece.old, piece.new))
        stretches.append(
            Stretch(kept, old, new, signed(score, 2, largest), round(score / largest, 2))
        )
        kept = ""
    return [*stretches, Stretch(kept, "", "", "", 0.0)]


NO_FLIP = "no flip"
_ROUNDING_ERROR = 1e-9
_LONGEST_PHRASE = 60


class _Sum(NamedTuple):
    group: int
    mean: float
    size: int


class ComparedLines:
    def __init__(self, compared: ComparedCorpora) -> None:
        self._compared = compared
        self._table = compared.lines
        self._counted = [_sums(sums.frame) for sums in compared.counted]
        self._unflipped = [_sums(sums.frame) for sums in compared.unflipped]
        self._values = self._table.iloc[:, : len(compared.names)].to_numpy()
        self._differences = self._table[compared.difference_column].to_numpy()

    def largest(self, most: int) -> list[LineView]:
        order = np.argsort(-np.abs(self._differences), kind="stable")[:most].tolist()
        reach = float(np.abs(self._values[order]).max(initial=0.0)) or 1.0
        return [self._line(place, reach) for place in order]

    def texts(self, place: int) -> LineTexts:
        """Those whose part in the line differs most come first."""
        if not 0 <= place < len(self._table):
            raise ValueError(f"There is no line {place}. Reload the page.")
        compared, key = self._compared, self._table.index[place]
        parts: dict[int, list[float]] = {}
        for sums, frames in (
            (compared.counted, self._counted),
            (compared.unflipped, self._unflipped),
        ):
            for number, (summed, frame) in enumerate(zip(sums, frames, strict=True)):
                if (line := frame.get(key)) is None:
                    continue
                at = summed.groups == line.group
                for text, share in zip(summed.texts[at], summed.shares[at], strict=True):
                    match = compared.places[number][text]
                    parts.setdefault(match, [0.0] * len(compared.names))[number] += share
        rows = []
        for match in sorted(parts, key=lambda m: min(parts[m]) - max(parts[m]))[:PAGE_SIZE]:
            pairs = zip(compared.names, parts[match], strict=True)
            scores = ", ".join(f"{name} {signed(s, 2) if s else 'nothing'}" for name, s in pairs)
            rows.append(row_view(compared, match, None))
            rows[-1]["moved"] = f"Score of these words: {scores}"
        caption = f"Where they differ most: {len(rows)} of {counted(len(parts), 'text')}."
        return {"id": place, "caption": caption, "rows": rows}

    def _line(self, place: int, reach: float) -> LineView:
        key = self._table.index[place]
        parts = dict(zip(self._table.index.names, key, strict=True))
        is_directed = not self._compared.grouping.symmetric or parts["label_a"] == "original"
        arrow = " → " if is_directed else " ↔ "
        words = [parts[name] for name in ("word_a", "word_b", "word") if name in parts]
        return {
            "id": place,
            "name": arrow.join(shortened(visible(word), _LONGEST_PHRASE) for word in words),
            "labels": parts.get("label") or arrow.join([parts["label_a"], parts["label_b"]]),
            "cells": [self._cell(place, number, reach) for number in range(len(self._counted))],
            "difference": signed(self._differences[place], 3, reach),
        }

    def _cell(self, place: int, number: int, reach: float) -> Cell:
        key, value = self._table.index[place], float(self._values[place, number])
        left_out = self._unflipped[number].get(key) if self._unflipped else None
        shown, note = signed(value, 3, reach), ""
        if key not in self._counted[number]:
            shown = "absent" if left_out is None else NO_FLIP
            if left_out and abs(left_out.mean) > _ROUNDING_ERROR:
                each = " on average" * (left_out.size > 1)
                note = (
                    f"yet {counted(left_out.size, 'edit')} scored {signed(left_out.mean, 2)}{each}"
                )
        elif left_out:
            more = left_out.mean * left_out.size / len(self._compared.given[number].rows)
            note = f"{signed(more, 3, reach)} more with no flip"
        return {"value": shown, "share": round(value / reach, 3), "note": note}


def _sums(lines: pd.DataFrame) -> dict[Hashable, _Sum]:
    frame = by_key(lines)
    values = frame[["group", "mean", "count"]].itertuples(index=False)
    return dict(zip(frame.index, map(_Sum._make, values), strict=True))


MOST_ROWS, MOST_LINES = 400, 120

_COUNT, _SHARE = "{:,.0f}".format, "{:.1%}".format
_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "rows": ("Texts", _COUNT),
    "failed": ("Failed", _COUNT),
    "unchanged": ("With no edit", _COUNT),
    "flip_rate": ("Flipped", _SHARE),
    "confirmed_flip_rate": ("Flipped, and the meaning changed", _SHARE),
    "edits_per_text": ("Edits in a text", "{:.1f}".format),
    "words_changed": ("Words changed", _SHARE),
}


def comparison_view(
    comparison: Comparison, lines: ComparedLines, rows: int = MOST_ROWS, most: int = MOST_LINES
) -> ComparisonView:
    compared = comparison.corpora
    shown, method = lines.largest(most), compared.grouping.method
    names = list(map(str, compared.names))
    second = names[1] if len(names) == 2 else "the furthest"
    flips = ", where the label flipped" * compared.grouping.flipped_only
    return {
        "names": names,
        "findings": list(_findings(comparison, shown)),
        "cautions": list(_cautions(compared)),
        "summary": _summary(comparison.summary),
        "rowsHeading": {
            "title": "Texts whose predictions differ",
            "caption": "Each with the edit whose score moved most."
            + _more(len(compared.changed), rows, "changed"),
        },
        "rows": [row_view(compared, *changed) for changed in compared.changed[:rows]],
        "linesHeading": {
            "title": "Words that weigh differently",
            "caption": f"g-CFI: their {METHOD_TITLES.get(method, method)} scores{flips}, summed "
            f"and divided by the number of texts. The difference is {second} less {names[0]}."
            + _more(len(compared.lines), most, "global_cfi"),
        },
        "lines": shown,
    }


def _more(total: int, shown: int, table: str) -> str:
    return f" The first {shown} are here, and all {total:,} in comparison.{table}." * (
        total > shown
    )


def _summary(summary: pd.DataFrame) -> list[tuple[str, list[str]]]:
    return [
        (title, ["–" if math.isnan(value) else written(value) for value in summary[column]])
        for column, (title, written) in _MEASURES.items()
        if summary[column].notna().any()
        and (column not in ("failed", "unchanged") or summary[column].any())
    ]


def _findings(comparison: Comparison, lines: list[LineView]) -> Iterator[str]:
    compared = comparison.corpora
    names = [f"“{name}”" for name in compared.names]
    shared = counted(len(compared.shared), "shared text")
    if not compared.shares_labels or not compared.shared:
        yield f"{listed(names)} cannot be compared text by text."
    elif compared.changed:
        yield f"The predictions of {listed(names)} differ on {len(compared.changed):,} of {shared}."
    else:
        yield f"The predictions of {listed(names)} agree throughout, on {shared}."
    for column, lead in (
        ("flip_rate", "The edits flip the label in"),
        ("confirmed_flip_rate", "The flip is confirmed as a change of meaning in"),
    ):
        pairs = zip(names, comparison.summary[column], strict=True)
        if rates := [f"{r:.1%} of the texts for {name}" for name, r in pairs if not math.isnan(r)]:
            yield f"{lead} {listed(rates)}."
    if lines and compared.shares_labels and compared.lines[compared.difference_column].any():
        values = [
            f"{cell['value']} for {name}"
            + (f" ({cell['note']})" if cell["note"] and cell["value"] == NO_FLIP else "")
            for name, cell in zip(names, lines[0]["cells"], strict=True)
        ]
        yield f"The words that weigh most differently are {lines[0]['name']}: {listed(values)}."


def _cautions(compared: ComparedCorpora) -> Iterator[str]:
    if not compared.shares_labels:
        yield OTHER_LABELS
        return
    if alone := len(compared.matches) - len(compared.shared):
        yield f"One corpus alone explains {counted(alone, 'text')}, which only g-CFI counts."
    mixed = [match for match in compared.matches if not match.has_one_target]
    if turned := sum(match.is_aligned for match in mixed):
        yield (
            f"In {counted(turned, 'text')} the targets were opposite, so the scores were turned "
            "toward one label."
        )
    if len(mixed) > turned:
        yield (
            f"In {counted(len(mixed) - turned, 'text')} the targets differ and the scores cannot "
            "be compared. Explain all corpora with the same targets to compare them."
        )
