"""A corpus as a page, a figure or a table."""

import os

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.global_cfi import Grouping, as_table
from cfi_widgets.views.corpus.archive import archive_of
from cfi_widgets.views.corpus.navigator import CorpusNavigator
from cfi_widgets.views.corpus.static_html import navigator_html
from cfi_widgets.views.csv import to_csv
from cfi_widgets.views.files import write_by_suffix
from cfi_widgets.views.page import page


def export_corpus(
    corpus: Corpus, path: str | os.PathLike[str], grouping: Grouping, *, of_edits: bool
) -> None:
    """`of_edits` says that no option was given, so a view opens as the widget does."""
    navigator = CorpusNavigator(corpus, None if of_edits else grouping)

    def html() -> str:
        return page("corpus", "g-CFI", navigator_html(navigator), archive_of(navigator))

    def flow() -> str:
        if grouping.by == "word":
            raise ValueError("The flow plot shows pairs. Leave out by='word', or export a .csv.")
        if not navigator.reading["labelPairs"]:
            mend = " Pass flipped_only=False to count the others." * grouping.flipped_only
            raise ValueError(f"There is nothing to plot: no edit of a word flipped a label.{mend}")
        return navigator.flow()

    def table() -> str:
        return to_csv(corpus.to_frame() if of_edits else as_table(corpus.aggregate(grouping).frame))

    write_by_suffix(path, html=html, svg=flow, csv=table)
