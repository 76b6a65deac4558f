"""An explanation as a page, a figure or a table."""

import os

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.views.csv import to_csv
from cfi_widgets.views.explanation.diff_svg import diff_svg
from cfi_widgets.views.explanation.editor_view import editor_view
from cfi_widgets.views.explanation.payload import ExplanationPage
from cfi_widgets.views.explanation.static_html import explanation_html
from cfi_widgets.views.files import write_by_suffix
from cfi_widgets.views.page import page


def export_explanation(explanation: Explanation, path: str | os.PathLike[str], method: str) -> None:
    write_by_suffix(
        path,
        html=lambda: _page(explanation, method),
        svg=lambda: diff_svg(explanation, method),
        csv=lambda: to_csv(explanation.to_frame()),
    )


def _page(explanation: Explanation, method: str) -> str:
    title = f"{explanation.source} → {explanation.predicted}"
    content = ExplanationPage(view=editor_view(explanation), method=method)
    return page("editor", title, explanation_html(explanation), content)
