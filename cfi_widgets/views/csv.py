"""Tables as CSV in which no text can run as a formula."""

import csv

import pandas as pd


def to_csv(frame: pd.DataFrame) -> str:
    frame = frame.reset_index(drop=frame.index.name is None)
    # Quoting every text keeps a ";" inside one from starting a cell in a European Excel.
    safe = frame.map(_inert).rename(columns=_inert)
    return safe.to_csv(index=False, lineterminator="\r\n", quoting=csv.QUOTE_NONNUMERIC)


def _inert(cell: object) -> object:
    """Spreadsheets run a cell that starts like a formula, and show one with a quote as text."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
