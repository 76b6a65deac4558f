"""An explanation as a page, a figure or a table."""

import os

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.views.csv import to_csv
from cfi_widgets.views.explanation.diff_svg import diff_svg
from cfi_widgets.views.files import write_by_suffix
from cfi_widgets.views.page import explanation_page


def export_explanation(explanation: Explanation, path: str | os.PathLike[str], method: str) -> None:
    write_by_suffix(
        path,
        html=lambda: explanation_page(explanation, method),
        svg=lambda: diff_svg(explanation, method),
        csv=lambda: to_csv(explanation.to_frame()),
    )
