"""What is said of a corpus above its table: counts, notices, and how to read the numbers."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.global_cfi import Aggregate, Grouping, sides_of
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.views.corpus.entries import Mask, row_link
from cfi_widgets.views.corpus.payload import (
    Correlations,
    Legend,
    Meaning,
    MethodAgreement,
    Notice,
    RowLink,
    Tally,
)
from cfi_widgets.warn import Alike, by_kind

_KINDS, _ROWS_OF_A_KIND = 50, 40


def notices_of(corpus: Corpus) -> list[Notice]:
    """Each kind of failure, then each kind of warning, the commonest first."""
    reasons = by_kind([outcome] if isinstance(outcome, str) else [] for outcome in corpus.outcomes)
    warnings = by_kind(explanation.warnings for explanation in corpus)

    def notice(kind: Alike, *, failed: bool) -> Notice:
        count, first = len(kind.rows), kind.rows[:_ROWS_OF_A_KIND]
        return {
            "failed": failed,
            "heading": f"{count:,} row{'s' * (count > 1)}{' failed' * failed}",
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


def reading_of(corpus: Corpus, grouping: Grouping, whole: Aggregate) -> Legend:
    target = corpus.settings.get("target")
    pairs = whole.frame[["label_a", "label_b"]].drop_duplicates()
    return {
        "directed": grouping.is_directed(target),
        "audit": grouping.is_audit(target),
        "caption": _caption(corpus, grouping),
        "whyEmpty": _why_empty(corpus, grouping) if whole.frame.empty else "Nothing matches.",
        "labelPairs": sorted(pairs.astype(str).to_numpy().tolist()),
    }


def _caption(corpus: Corpus, grouping: Grouping) -> str:
    output = "log-odds" if corpus.settings.get("output") == "logit" else "probability"
    label = "the new label" if grouping.flipped_only else "its text's target"
    effect = f"raised the {output} of {corpus.settings.get('target') or label}"
    if grouping.method == "tigtec":
        effect = "lowered the search's cost"
    title = METHOD_TITLES.get(grouping.method, grouping.method)
    texts = "the texts that flipped" if grouping.flipped_only else "all texts, flipped or not"
    order = ", the largest of either sign first" * grouping.is_audit(corpus.settings.get("target"))
    return f"How far each edit {effect} ({title}), summed over {texts}{order}."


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
    counted = among & table.flipped if grouping.flipped_only else among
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
    masks = [*(chosen & kind for kind in kinds.values()), *(counted & m for m in meanings.values())]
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


def agreements_of(corpus: Corpus) -> list[MethodAgreement]:
    first, *others = corpus.settings["methods"]
    return [_agreement(corpus, first, other) for other in others]


def _agreement(corpus: Corpus, first: str, other: str) -> MethodAgreement:
    frame = corpus.agreement(first, other)

    def correlations(row: str) -> Correlations:
        spearman, kendall, count = (
            float(frame[name][row]) for name in ("spearman", "kendall", "count")
        )
        return Correlations(_defined(spearman), _defined(kendall), int(count))

    return {"method": other, "pooled": correlations("pooled"), "averaged": correlations("averaged")}


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else value
