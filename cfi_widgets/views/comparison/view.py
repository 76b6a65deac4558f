"""A comparison as the sentences, tables and texts that all its views share."""

import math
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from cfi_widgets.results.comparison import ComparedCorpora, Comparison, by_key
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.matched_rows import Match, ScoredEdit
from cfi_widgets.results.ranking import METHOD_TITLES, best_first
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
    if match.is_rewritten:
        made = zip(compared.names, match.explanations, strict=True)
        words = " · ".join(f"{name}: {_top_edit(e, match.method)}" for name, e in made if e)
    elif moved:
        pairs = zip(compared.names, _scores(match, moved, 2), strict=True)
        scores = ", ".join(f"{name} {score}" for name, score in pairs)
        words = f"{_name(moved.edit, 30)}, toward {match.target}: {scores}"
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
    largest = max((abs(s) for e in shown if e for s in e.scores_for(method)), default=0.0) or 1.0
    sides: list[Side] = [
        {
            "name": str(name),
            "prediction": _prediction(given),
            "facts": _facts(given, e, method) if given and e else [],
            "text": _stretches(e, method, largest) if e else [],
        }
        for name, given, e in zip(compared.names, match.explanations, shown, strict=True)
    ]
    edits = []
    for scored in match.scored_edits():
        gap = "–" if scored.difference is None else signed(scored.difference, 3, largest)
        edits.append((_name(scored.edit), [*_scores(match, scored, 3, largest), gap]))
    return {
        "id": place,
        "note": compared.note_on(match),
        "sides": sides,
        "caption": f"{METHOD_TITLES.get(method, method)} toward {match.target}",
        "edits": edits,
    }


def _name(edit: Edit, most: int = 200) -> str:
    return " → ".join(shortened(visible(side), most) for side in (edit.original, edit.replacement))


def _top_edit(explanation: Explanation, method: str) -> str:
    if not explanation.edits:
        return "no edit"
    top = explanation.edits[best_first(explanation.scores_for(method))[0]]
    more = len(explanation.edits) - 1
    return _name(top, 30) + f" (and {counted(more, 'more edit')})" * (more > 0)


def _prediction(explanation: Explanation | None) -> str:
    if explanation is None:
        return _ABSENT
    if explanation.source == explanation.predicted:
        return f"stays {explanation.source}"
    return f"{explanation.source} → {explanation.predicted}"


def _scores(match: Match, scored: ScoredEdit, digits: int, largest: float = 0.0) -> list[str]:
    cells = []
    for score, given, aligned in zip(scored.scores, match.explanations, match.aligned, strict=True):
        if score is not None:
            cells.append(signed(score, digits, largest))
        else:
            cells.append("no such edit" if aligned else "other target" if given else _ABSENT)
    return cells


def _facts(given: Explanation, shown: Explanation, method: str) -> list[str]:
    facts = [f"p({shown.target}) {fixed(shown.p_original)} → {fixed(shown.p_counterfactual)}"]
    if given.confirmed is not None:
        facts.append(_VERDICTS[given.confirmed])
    if other := given.stand_ins.get(method):
        facts.append(f"scored by {METHOD_TITLES[other]}")
    if given.cut:
        facts.append("the end was not read")
    return facts


def _stretches(explanation: Explanation, method: str, largest: float) -> list[Stretch]:
    stretches, kept, segment = [], "", 0
    scores = iter(explanation.scores_for(method))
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
            # With the same edits in each corpus, they can only have led to other labels.
            has_edits = self._compared.is_paired and not self._compared.rewritten
            shown = NO_FLIP if left_out else "no such flip" if has_edits else "absent"
            if left_out and abs(left_out.mean) > _ROUNDING_ERROR:
                each = " on average" * (left_out.count > 1)
                note = (
                    f"yet {counted(left_out.count, 'edit')} scored {signed(left_out.mean, 2)}{each}"
                )
        elif left_out:
            more = left_out.mean * left_out.count / len(self._compared.places[number])
            note = f"{signed(more, 3, reach)} more with no flip" * (abs(more) > reach / 100)
        return {"value": shown, "share": round(value / reach, 3), "note": note}


def _sums(lines: pd.DataFrame) -> dict[Hashable, Any]:
    frame = by_key(lines)[["group", "mean", "count"]]
    return dict(zip(frame.index, frame.itertuples(), strict=True))


MOST_ROWS, MOST_LINES = 400, 120

_ROW_CAPTIONS = {
    False: "Each with the edit whose score moved most.",
    True: "Those whose predictions differ come first, with each counterfactual's strongest edit.",
}
_COUNT, _SHARE = "{:,.0f}".format, "{:.1%}".format
_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "rows": ("Texts", _COUNT),
    "failed": ("Failed", _COUNT),
    "unchanged": ("With no edit", _COUNT),
    "flip_rate": ("Flipped, of all texts", _SHARE),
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
    over = f"the {counted(len(compared.places[0]), 'text')} that all explain"
    is_rewritten = compared.rewritten > 0
    return {
        "names": names,
        "findings": list(_findings(comparison, shown)),
        "cautions": list(_cautions(compared)),
        "summary": _summary(comparison.summary),
        "rowsHeading": {
            "title": f"Texts whose predictions {'or counterfactuals ' * is_rewritten}differ",
            "caption": _ROW_CAPTIONS[is_rewritten] + _more(len(compared.changed), rows, "changed"),
        },
        "rows": [row_view(compared, *changed) for changed in compared.changed[:rows]],
        "linesHeading": {
            "title": "Words that weigh differently",
            "caption": f"g-CFI: their {METHOD_TITLES.get(method, method)} scores{flips}, summed "
            f"over {over if compared.is_paired else 'the explained texts of each'} and divided by "
            f"that number. The difference is {second} less {names[0]}."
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


def _verdicts(compared: ComparedCorpora, names: str) -> list[str]:
    """On the predictions and on the counterfactuals, the one that says more first."""
    if not compared.shared:
        return [f"{names} share no text, so only their sums are compared."]
    shared = counted(len(compared.shared), "shared text")
    differing, rewritten = sum(match.differs for match in compared.shared), compared.rewritten
    texts = f"{names} have different counterfactuals for {rewritten:,} of {shared}."
    if 2 * rewritten > len(compared.shared):
        return [texts, f"The predictions differ on {differing:,} of the {shared}."]
    outcome = f"differ on {differing:,} of {shared}" if differing else f"agree on {shared}"
    return [f"The predictions of {names} {outcome}.", *[texts] * (rewritten > 0)]


def _findings(comparison: Comparison, lines: list[LineView]) -> Iterator[str]:
    compared = comparison.corpora
    names = [f"“{name}”" for name in compared.names]
    headline, *others = _verdicts(compared, listed(names))
    for name, corpus in zip(names, compared.given, strict=True):
        if rows := [shortened(str(row), 20) for row in corpus.failures["row"]]:
            which = f"row{'s' * (len(rows) > 1)} {listed(rows)}"
            headline += f" {name} failed on {counted(len(rows), 'text')} ({which})."
    yield from (headline, *others)
    yield from _rates(comparison, names)
    if lines and compared.lines[compared.difference_column].abs().max() > _ROUNDING_ERROR:
        values = [
            f"{cell['value']} for {name}"
            + (f" ({cell['note']})" if cell["note"] and cell["value"] == NO_FLIP else "")
            for name, cell in zip(names, lines[0]["cells"], strict=True)
        ]
        yield f"The words that weigh most differently are {lines[0]['name']}: {listed(values)}."


def _rates(comparison: Comparison, names: list[str]) -> Iterator[str]:
    """A text on which a generator failed counts against it. One on which a model did is no sign."""
    compared = comparison.corpora
    is_of_all = not compared.is_paired or compared.rewritten
    flips, confirmed = [], []
    for number, (name, corpus) in enumerate(zip(names, compared.given, strict=True)):
        summed = [compared.matches[place].explanations[number] for place in compared.places[number]]
        flipped = [e for e in (corpus if is_of_all else summed) if e and e.flipped]
        if total := len(corpus.rows if is_of_all else summed):
            flips.append((len(flipped) / total, name))
            if not math.isnan(comparison.summary["confirmed"].iloc[number]):
                confirmed.append((sum(bool(e.confirmed) for e in flipped) / total, name))
    texts = " of all texts" if is_of_all else " of the shared texts"
    for lead, rates in (
        ("The edits flip the label in", flips),
        ("The flip is confirmed as a change of meaning in", confirmed),
    ):
        if parts := [f"{r:.1%}{texts * (i == 0)} for {name}" for i, (r, name) in enumerate(rates)]:
            yield f"{lead} {listed(parts)}."


def _cautions(compared: ComparedCorpora) -> Iterator[str]:
    left_out = len(compared.matches) - len(compared.places[0])
    if compared.is_paired and left_out:
        yield f"The sums leave out {counted(left_out, 'text')} that not every corpus explains."
    elif compared.shared and not compared.is_paired:
        yield "Most texts are not shared, so the sums also differ by the texts that each has."
    labels = [set(corpus.settings["labels"]) for corpus in compared.given if corpus]
    if labels and (odd := sorted(set.union(*labels) - set.intersection(*labels))):
        yield f"Not every corpus has {listed(odd)}. A label under two names counts as a change."
    method = compared.grouping.method
    for name, corpus in zip(compared.names, compared.given, strict=True):
        if any(method in e.stand_ins for e in corpus):
            yield f"“{name}” is scored by {corpus.method_title(method)}."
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
