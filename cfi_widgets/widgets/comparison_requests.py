"""What the comparison's view in the browser may ask for."""

from typing import Literal

from cfi_widgets.widgets.messages import Request


class Drill(Request, tag="comparison_drill"):
    line: int | None
    """None if the row is one of those whose predictions differ."""
    row: int | None


class DifferencesFigure(Request, tag="comparison_figure"): ...


class ComparedTable(Request, tag="comparison_table"):
    table: Literal["global_cfi", "changed"]


ComparisonRequest = Drill | DifferencesFigure | ComparedTable
