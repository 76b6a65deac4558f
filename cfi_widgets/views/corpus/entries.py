"""The entries of a corpus's view, each made from the corpus: filters, lines, texts and captions."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfi_widgets.arrays import Floats
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.global_cfi import Aggregate, Grouping, sides_of
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.text.prose import counted
from cfi_widgets.views.corpus.payload import (
    LONGEST_PHRASE,
    Excerpt,
    Legend,
    Line,
    Meaning,
    Notice,
    Opened,
    RowLink,
    Tally,
)
from cfi_widgets.views.formatting import fixed, shortened
from cfi_widgets.warn import Alike, by_kind

Mask = NDArray[np.bool_]

MEANINGS: dict[bool | None, Meaning] = {True: "changed", False: "same", None: "unknown"}
MEANING_TITLES = {"changed": "meaning changed", "same": "same meaning", "unknown": "not judged"}
# A column with more values than this is an id or a measure, and no use as a filter.
_FILTER_VALUES = 100
_MISSING = "(missing)"
_CONTEXT = 45
_KINDS, _ROWS_OF_A_KIND = 50, 40
TURNED = "An edit made the wrong way round for its text's target counts with its sign turned."


def metadata_filters(corpus: Corpus) -> "dict[str, pd.Categorical[str]]":
    """The columns that can filter, as the browser shows them, with a value for each input row."""
    columns = {}
    for name, values in corpus.metadata_columns.items():
        if 1 < len(distinct := set(values)) <= _FILTER_VALUES:
            shown = {v: _MISSING if v is None else str(v)[:LONGEST_PHRASE] for v in distinct}
            order = sorted(set(shown.values()), key=_natural_order)
            columns[name] = pd.Categorical([shown[value] for value in values], order)
    return columns


def meaning_masks(corpus: Corpus) -> dict[Meaning, Mask]:
    """The explanations of each meaning, or nothing if neither a judge nor a person gave any."""
    names = np.array([MEANINGS[explanation.confirmed] for explanation in corpus], dtype=object)
    masks = {name: names == name for name in MEANINGS.values()}
    return {} if masks["unknown"].all() else masks


def _natural_order(value: str) -> tuple[bool, float, list[tuple[int, str]], str]:
    """Numbers by their size, then words, with "week 2" before "week 10"."""
    number = float(value) if re.fullmatch(r"-?\d*\.?\d+(e[-+]?\d+)?", value) else math.inf
    parts = re.findall(r"(\d*)(\D*)", value.casefold())
    return value == _MISSING, number, [(int(n or -1), rest) for n, rest in parts], value


def opened_text(corpus: Corpus, index: int, shown: Explanation) -> Opened:
    kept = corpus[index]
    return {
        "index": index,
        "row": str(kept.row),
        "draft": not shown.explains_the_same(kept),
        "edited": kept.row in corpus.unedited,
        "standIns": dict(shown.stand_ins),
        "isMarked": kept.verdict is not None,
        "wasMarked": corpus.unedited.get(kept.row, kept).verdict is not None,
    }


def row_link(corpus: Corpus, index: int) -> RowLink:
    return RowLink(index, short(str(corpus[index].row)))


def excerpt(corpus: Corpus, number: int) -> Excerpt:
    """An edit with a little of its text. `number` counts through the corpus's edits."""
    index = int(corpus.edit_table.owner[number])
    explanation = corpus[index]
    edit = explanation.edits[number - corpus.edit_table.starts[index]]
    text = explanation.diff.original[edit.segment]
    return {
        "index": index,
        "row": short(str(explanation.row)),
        "edited": explanation.row in corpus.unedited,
        "meaning": MEANINGS[explanation.confirmed],
        "before": _start_of(text[: edit.start][::-1])[::-1],
        "original": short(edit.original),
        "replacement": short(edit.replacement),
        "after": _start_of(text[edit.end :]),
    }


def _start_of(text: str) -> str:
    """It ends between two words, where the text has spaces."""
    if len(text) <= _CONTEXT:
        return text
    return (text[: _CONTEXT + 1].rpartition(" ")[0] or text[:_CONTEXT]) + "…"


def short(text: str) -> str:
    return shortened(text, LONGEST_PHRASE)


def shown_lines(lines: pd.DataFrame) -> list[Line]:
    shown = []
    for group, values in lines.to_dict("index").items():
        low, high = (float(values.pop(end, math.nan)) for end in ("low", "high"))
        values.pop("theme", None)
        line = {key: short(v) if isinstance(v, str) else v for key, v in values.items()}
        interval = {} if math.isnan(low) else {"interval": (low, high)}
        shown.append(cast(Line, {"id": group, **line, **interval}))
    return shown


def notices_of(corpus: Corpus) -> list[Notice]:
    """Each kind of failure, then each kind of warning, the commonest first."""
    reasons = by_kind([outcome] if isinstance(outcome, str) else [] for outcome in corpus.outcomes)
    warnings = by_kind(explanation.warnings for explanation in corpus)

    def notice(kind: Alike, *, failed: bool) -> Notice:
        count, first = len(kind.rows), kind.rows[:_ROWS_OF_A_KIND]
        return {
            "heading": counted(count, "row") + " failed" * failed,
            "message": kind.example,
            "count": count,
            "rows": [
                RowLink(None, str(corpus.rows[i])) if failed else row_link(corpus, i) for i in first
            ],
        }

    return [
        *(notice(kind, failed=True) for kind in _capped(reasons, "reasons: see corpus.failures")),
        *(notice(kind, failed=False) for kind in _capped(warnings, "warnings: see their texts")),
    ]


def _capped(kinds: list[Alike], advice: str) -> list[Alike]:
    """Messages that quote their rows' texts may all differ."""
    if len(kinds) <= _KINDS:
        return kinds
    rest = kinds[_KINDS - 1 :]
    rows = sorted({row for kind in rest for row in kind.rows})
    return [*kinds[: _KINDS - 1], Alike(f"{len(rest):,} other {advice}.", rows)]


def legend_of(corpus: Corpus, grouping: Grouping, whole: Aggregate) -> Legend:
    target = corpus.settings.get("target")
    pairs = whole.frame[["label_a", "label_b"]].drop_duplicates()
    return {
        "directed": grouping.is_directed(target),
        "audit": grouping.is_audit(target),
        "caption": _caption(corpus, grouping) + f" {TURNED}" * bool(whole.is_reversed.any()),
        "largest": {name: max(whole.frame[name].abs(), default=0.0) for name in ("sum", "mean")},
        "whyEmpty": _why_empty(corpus, grouping) if whole.frame.empty else "Nothing matches.",
        "labelPairs": sorted(pairs.astype(str).to_numpy().tolist()),
    }


def _caption(corpus: Corpus, grouping: Grouping) -> str:
    target = corpus.settings.get("target")
    label = target or ("the new label" if grouping.flipped_only else "its text's target")
    rival = "the original label" if grouping.flipped_only else "its rival"
    effect = {
        "probability": f"raised the probability of {label}",
        "logit": f"raised the log-odds of {label}",
        "margin": f"raised the margin of {label} over {rival}, in log-probability",
    }[corpus.settings.get("output", "probability")]
    if grouping.method == "tigtec":
        effect = "lowered the search's cost"
    texts = "the texts that flipped" if grouping.flipped_only else "all texts, flipped or not"
    order = ", the largest of either sign first" * grouping.is_audit(target)
    return (
        f"Global counterfactual feature importance: how far each edit {effect} "
        f"({corpus.method_title(grouping.method)}), summed over {texts}{order}."
    )


def _why_empty(corpus: Corpus, grouping: Grouping) -> str:
    table = corpus.edit_table
    if not grouping.flipped_only or table.flipped.any():
        return "No edit changes a word."
    if others := int((table.predicted != table.source).sum()):
        return (
            f"No text changed to its target label, but {others:,} changed to another. Turn off "
            "“Flipped only” (flipped_only=False) to count them."
        )
    return "No edit flipped a label."


def tallies_of(
    corpus: Corpus,
    grouping: Grouping,
    meanings: Mapping[Meaning, Mask],
    meaning: Meaning | None = None,
    rows: Mask | None = None,
) -> dict[tuple[str, ...], Tally]:
    """For all labels, under (), and for each pair of them. `rows` picks input rows."""
    table, target = corpus.edit_table, corpus.settings.get("target")
    rows = np.ones(len(corpus.rows), dtype=bool) if rows is None else rows
    among = rows[corpus.positions]
    chosen = among & meanings[meaning] if meaning else among
    summed = among & table.flipped if grouping.flipped_only else among
    moved, had_target = table.predicted != table.source, table.source == table.target
    kinds = {
        "explained": np.ones_like(chosen),
        f"gained {target}" if corpus.is_audit else "flipped": table.flipped,
        f"lost {target or 'their target'}": moved & had_target,
        "changed to another label": moved & ~had_target & ~table.flipped,
        "cut": table.cut,
        "edited": np.array(
            [e.row in corpus.unedited for e in corpus] if corpus.unedited else False
        ),
    }
    masks = [*(chosen & kind for kind in kinds.values()), *(summed & m for m in meanings.values())]
    sides = sides_of(table, grouping, target)
    codes, pair_of = np.unique(sides.a * len(sides.labels) + sides.b, return_inverse=True)
    counts = np.array([np.bincount(pair_of[mask], minlength=len(codes)) for mask in masks]).T

    def tally(numbers: Sequence[int], failed: int = 0) -> Tally:
        named = [*zip(numbers, kinds, strict=False), (failed, "failed")]
        # In an audit, that no text lost the target is a finding too.
        always = 3 if corpus.is_audit else 2
        said = [f"{n:,} {name}" for i, (n, name) in enumerate(named) if n or i < always]
        if numbers[0] < len(corpus):
            said[0] = f"{numbers[0]:,} of {len(corpus):,} explained"
        by_meaning = dict(zip(meanings, numbers[len(kinds) :], strict=True))
        return {"counts": " · ".join(said), "meanings": by_meaning}

    failed = 0 if meaning else int(rows.sum() - among.sum())
    tallies: dict[tuple[str, ...], Tally] = {(): tally(counts.sum(0).tolist(), failed)}
    for code, numbers in zip(codes.tolist(), counts.tolist(), strict=True):
        tallies[tuple(sides.labels[i] for i in divmod(code, len(sides.labels)))] = tally(numbers)
    return tallies


def agreements_of(corpus: Corpus) -> list[str]:
    """Of the corpus's first method with each other one."""

    def said(row: Floats, unit: str) -> str:
        rho, tau = ("undefined" if math.isnan(value) else fixed(value, 2) for value in row[:2])
        return f"Spearman {rho}, Kendall {tau} over {counted(int(row[2]), unit)}"

    first, *others = corpus.settings["methods"]
    sentences = []
    for other in others:
        pooled, averaged = corpus.agreement(first, other).to_numpy()
        titles = " and ".join(METHOD_TITLES.get(method, method) for method in (first, other))
        both = f"{said(pooled, 'edit')}; on average {said(averaged, 'text')}"
        sentences.append(f"In the whole corpus, {titles}: {both}.")
    return sentences
