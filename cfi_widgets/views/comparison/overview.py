"""A comparison as the sentences and tables that all its views share."""

import math
from collections.abc import Callable, Iterator

import pandas as pd

from cfi_widgets.results.compared_corpora import ComparedCorpora
from cfi_widgets.results.comparison import OTHER_LABELS, Comparison
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.text.prose import counted, listed
from cfi_widgets.views.comparison.lines import NO_FLIP, ComparedLines
from cfi_widgets.views.comparison.payload import ComparisonView, LineView
from cfi_widgets.views.comparison.side_by_side import row_view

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
