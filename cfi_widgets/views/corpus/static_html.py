"""A corpus as a fragment of HTML, and the summary that its widget shares."""

import re
from typing import Any

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.views.formatting import signed, visible
from cfi_widgets.views.html import card, table, text

TOP_PAIRS = 35
_REASONS = 5


def summary_of(corpus: Corpus) -> dict[str, Any]:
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
        "reasons": [[reasons[0], len(reasons)] for reasons in commonest],
    }


def corpus_html(corpus: Corpus) -> str:
    summary, top = summary_of(corpus), corpus.global_cfi().head(TOP_PAIRS)
    counts = " · ".join(f"{count:,} {name}" for name, count in summary.items() if name != "reasons")
    method = corpus.settings["methods"][0]
    rows = [
        [
            text(label_a),
            text(visible(a)),
            text(label_b),
            text(visible(b)),
            signed(s),
            signed(m),
            str(n),
        ]
        for label_a, a, label_b, b, s, m, n in top.itertuples(index=False)
    ]
    header = ["Label", "Word", "Label", "Word", "Sum", "Mean", "Count"]
    return card(
        [
            f"<b>g-CFI by {text(METHOD_TITLES.get(method, method))}</b> · {counts}",
            *(f"⚠ {count:,} failed: {text(reason)}" for reason, count in summary["reasons"]),
            table(header, rows) if rows else "No edit flipped a label.",
        ]
    )
