"""Write a result in the form that a file's suffix asks for."""

import os
from collections.abc import Callable
from pathlib import Path

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.global_cfi import Grouping, aggregate
from cfi_widgets.results.storage import write_atomically
from cfi_widgets.views.csv import to_csv
from cfi_widgets.views.diff_svg import diff_svg
from cfi_widgets.views.flow_svg import flow_svg
from cfi_widgets.views.page import corpus_page, explanation_page

_Make = Callable[[], str]


def export_explanation(explanation: Explanation, path: str | os.PathLike[str], method: str) -> None:
    _write(
        path,
        html=lambda: explanation_page(explanation, method),
        svg=lambda: diff_svg(explanation, method),
        csv=lambda: to_csv(explanation.to_frame()),
    )


def export_corpus(
    corpus: Corpus, path: str | os.PathLike[str], grouping: Grouping, *, of_edits: bool
) -> None:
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
    _write(path, html=lambda: corpus_page(corpus, grouping), svg=flow, csv=table)


def _write(path: str | os.PathLike[str], *, html: _Make, svg: _Make, csv: _Make) -> None:
    # The BOM tells Excel that the file is UTF-8.
    makers: dict[str, _Make] = {".html": html, ".svg": svg, ".csv": lambda: "\ufeff" + csv()}
    suffix = Path(path).suffix.lower()
    if suffix not in makers:
        raise ValueError(
            f"Cannot export to {path}. Name an .html, .svg or .csv file, or use save(). For a PNG, "
            "use the widget's button."
        )
    write_atomically(path, makers[suffix]())
