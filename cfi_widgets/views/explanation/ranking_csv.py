"""The editor's table as CSV."""

from collections.abc import Sequence

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.pieces import cut_into_pieces
from cfi_widgets.views.csv import to_csv


def ranking_csv(explanation: Explanation, diff: Diff, order: Sequence[int]) -> str:
    """The edits that are on, in the `order` of their pieces, and numbered as on the screen."""
    shown = [(i, piece) for i, piece in enumerate(cut_into_pieces(diff)) if piece.kind == "edit"]
    numbers = {i: n for n, (i, piece) in enumerate(shown, 1) if diff.changes[piece.index].on}
    frame = explanation.to_frame().set_axis(list(numbers.values())).rename_axis("edit")
    rows = [numbers[piece] for piece in dict.fromkeys([*order, *numbers]) if piece in numbers]
    return to_csv(frame.loc[rows])
