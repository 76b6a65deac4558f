"""A corpus as a fragment of HTML."""

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.views.corpus.payload import TOP_PAIRS
from cfi_widgets.views.corpus.summary import summary_of
from cfi_widgets.views.formatting import signed, visible
from cfi_widgets.views.html import card, table, text

_COLUMNS = ["label_a", "word_a", "label_b", "word_b", "sum", "mean", "count"]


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
        for label_a, a, label_b, b, s, m, n in top[_COLUMNS].itertuples(index=False)
    ]
    header = ["Label", "Word", "Label", "Word", "Sum", "Mean", "Count"]
    return card(
        [
            f"<b>g-CFI by {text(METHOD_TITLES.get(method, method))}</b> · {counts}",
            *(f"⚠ {count:,} failed: {text(reason)}" for reason, count in summary["reasons"]),
            table(header, rows) if rows else "No edit flipped a label.",
        ]
    )
