"""The widget for a comparison: its traits and its messages."""

import traitlets

from cfi_widgets.results.comparison import Comparison
from cfi_widgets.views.comparison.export import comparison_csv, comparison_svg
from cfi_widgets.views.comparison.payload import (
    ComparedTable,
    ComparisonRequest,
    DifferencesFigure,
    Drill,
    Drilled,
)
from cfi_widgets.views.comparison.view import ComparedLines, comparison_view, side_by_side
from cfi_widgets.views.export import bundle
from cfi_widgets.views.messages import Message, parse
from cfi_widgets.widgets.base import RequestWidget


class ComparisonWidget(RequestWidget):
    """Shows what differs between corpora. A text opens its explanations side by side."""

    _esm = bundle("comparison")
    _comparison = traitlets.Dict().tag(sync=True)
    _drilled = traitlets.Dict().tag(sync=True)

    def __init__(self, comparison: Comparison, *, theme: str = "auto") -> None:
        self.comparison = comparison
        self._lines = ComparedLines(comparison.corpora)
        self._overview = comparison_view(comparison, self._lines)
        self._open = Drilled(line=None, row=None)
        super().__init__(theme)

    def _result(self) -> Comparison:
        return self.comparison

    def _shown(self) -> dict[str, object]:
        return {"_comparison": self._overview, "_drilled": self._open}

    def _perform(self, message: Message) -> str | None:
        request: ComparisonRequest = parse(message, ComparisonRequest)
        match request:
            case DifferencesFigure():
                return comparison_svg(self.comparison)
            case ComparedTable(table):
                return comparison_csv(self.comparison, table)
            case Drill(line, row):
                self._open = Drilled(
                    line=None if line is None else self._lines.texts(line),
                    row=None if row is None else side_by_side(self.comparison.corpora, row),
                )
                return None
