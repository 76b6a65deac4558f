"""A corpus in a few numbers."""

import math
import re

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.views.corpus.payload import Correlations, MethodAgreement, Summary

_REASONS = 5


def summary_of(corpus: Corpus) -> Summary:
    failures = [outcome for outcome in corpus.outcomes if isinstance(outcome, str)]
    # Reasons that differ only in a number are one reason.
    kinds: dict[str, list[str]] = {}
    for reason in failures:
        kinds.setdefault(re.sub(r"[\d,]+", "", reason), []).append(reason)
    commonest = sorted(kinds.values(), key=len, reverse=True)[:_REASONS]
    return {
        "explained": len(corpus),
        "flipped": int(corpus.edit_table.flipped.sum()),
        "failed": len(failures),
        "cut": sum(explanation.cut for explanation in corpus),
        "edited": len(corpus.unedited),
        "reasons": [(reasons[0], len(reasons)) for reasons in commonest],
    }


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
