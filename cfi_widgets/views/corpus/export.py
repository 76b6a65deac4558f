"""A corpus as a page, a figure or a table."""

import os

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.global_cfi import Grouping, aggregate
from cfi_widgets.views.corpus.archive import archive_of
from cfi_widgets.views.corpus.flow_svg import flow_svg
from cfi_widgets.views.corpus.static_html import corpus_html
from cfi_widgets.views.csv import to_csv
from cfi_widgets.views.files import write_by_suffix
from cfi_widgets.views.page import page


def export_corpus(
    corpus: Corpus, path: str | os.PathLike[str], grouping: Grouping, *, of_edits: bool
) -> None:
    def html() -> str:
        return page("corpus", "g-CFI", corpus_html(corpus), archive_of(corpus, grouping))

    def flow() -> str:
        if grouping.by != "pair":
            raise ValueError("The flow plot shows pairs. Leave out by='word', or export a .csv.")
        lines = aggregate(corpus.edit_table, grouping, target).frame
        if lines.empty:
            mend = " Pass flipped_only=False to count the others." * grouping.flipped_only
            raise ValueError(f"There is nothing to plot: no edit of a word flipped a label.{mend}")
        return flow_svg(lines, grouping.method, directed=grouping.is_directed(target))

    def table() -> str:
        if of_edits:
            return to_csv(corpus.to_frame())
        return to_csv(aggregate(corpus.edit_table, grouping, target).to_frame())

    target = corpus.settings.get("target")
    write_by_suffix(path, html=html, svg=flow, csv=table)
