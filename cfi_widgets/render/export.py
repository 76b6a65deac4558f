"""Write a result in the form that a file's suffix asks for."""

import csv
import os
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.storage import write_atomically

if TYPE_CHECKING:
    from cfi_widgets.results.corpus import Corpus


def export(result: "Explanation | Corpus", path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() != ".csv":
        raise ValueError(f"Cannot export to {path}. Name a .csv file, or use save().")
    frame = result.to_frame()
    # The BOM tells Excel that the file is UTF-8.
    write_atomically(path, "\ufeff" + to_csv(frame.reset_index(drop=frame.index.name is None)))


def to_csv(frame: pd.DataFrame) -> str:
    # Quoting every text keeps a ";" inside one from starting a cell in a European Excel.
    safe = frame.map(_inert).rename(columns=_inert)
    return safe.to_csv(index=False, lineterminator="\r\n", quoting=csv.QUOTE_NONNUMERIC)


def _inert(cell: object) -> object:
    """Spreadsheets run a cell that starts like a formula, and show one with a quote as text."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
