"""A comparison as a page, a figure or a table."""

import os

from cfi_widgets.results.comparison import Comparison
from cfi_widgets.views.comparison.bars_svg import comparison_svg
from cfi_widgets.views.comparison.lines import ComparedLines
from cfi_widgets.views.comparison.overview import comparison_view
from cfi_widgets.views.comparison.payload import ComparisonPage
from cfi_widgets.views.comparison.side_by_side import side_by_side
from cfi_widgets.views.comparison.static_html import comparison_html
from cfi_widgets.views.csv import to_csv
from cfi_widgets.views.files import write_by_suffix
from cfi_widgets.views.page import page


def export_comparison(comparison: Comparison, path: str | os.PathLike[str], table: str) -> None:
    write_by_suffix(
        path,
        html=lambda: page(
            "comparison", "Comparison", comparison_html(comparison), _content(comparison)
        ),
        svg=lambda: comparison_svg(comparison),
        csv=lambda: comparison_csv(comparison, table),
    )


def comparison_csv(comparison: Comparison, table: str) -> str:
    if table == "changed":
        return to_csv(comparison.changed)
    if table == "summary":
        return to_csv(comparison.summary.rename_axis("corpus"))
    # A corpus may have the name of a key, such as "word".
    return to_csv(comparison.global_cfi.reset_index(allow_duplicates=True))


def _content(comparison: Comparison) -> ComparisonPage:
    lines = ComparedLines(comparison.corpora)
    view = comparison_view(comparison, lines)
    behind = [lines.texts(line["id"]) for line in view["lines"]]
    listed = {row["id"] for rows in (view, *behind) for row in rows["rows"]}
    return {
        "view": view,
        "lines": behind,
        "rows": [side_by_side(comparison.corpora, place) for place in sorted(listed)],
    }
