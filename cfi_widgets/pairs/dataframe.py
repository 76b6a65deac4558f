"""The frame of pairs, in which the file's other columns keep their values."""

import re
from typing import Any

import pandas as pd

from cfi_widgets.pairs.cells import whole
from cfi_widgets.pairs.pairing import Pair
from cfi_widgets.pairs.table import is_blank
from cfi_widgets.text.segments import as_text

# "007" and long ids are no numbers.
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:e-?\d+|e\+\d\d)?", re.ASCII)
_EXACT_IN_A_FLOAT = 2**53


def frame_of(pairs: list[Pair], *, has_types: bool) -> pd.DataFrame:
    names = pairs[0].others if pairs else ()
    return pd.DataFrame(
        {
            "original": [as_text(pair.original) for pair in pairs],
            "counterfactual": [as_text(pair.counterfactual) for pair in pairs],
            **{whole(n): _column([pair.others[n] for pair in pairs], has_types) for n in names},
        }
    )


def _column(cells: list[Any], has_types: bool) -> "pd.Series[Any]":
    values = [None if is_blank(c) else whole(c) if isinstance(c, str) else c for c in cells]
    if not has_types and _are_numbers([value for value in values if value is not None]):
        values = [v and (int(v) if v.lstrip("-").isdigit() else float(v)) for v in values]
    # Beside a gap or a fraction, pandas would round a long id to a float.
    is_long = any(isinstance(v, int) and abs(v) > _EXACT_IN_A_FLOAT for v in values)
    is_mixed = not all(isinstance(v, int) for v in values)
    return pd.Series(values, dtype=object if is_long and is_mixed else None)


def _are_numbers(values: list[Any]) -> bool:
    if not all(isinstance(value, str) and _NUMBER.fullmatch(value) for value in values):
        return False
    # The versions 1.1 and 1.10 must stay apart.
    fractions = {value for value in values if not float(value).is_integer()}
    return len(set(map(float, fractions))) == len(fractions)
