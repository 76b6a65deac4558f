"""Match a column that the user passes with the texts that it belongs to."""

from collections.abc import Set
from typing import Any

import pandas as pd

from cfi_widgets.results.values import plain
from cfi_widgets.text.segments import as_text_list


def match_column(values: Any, name: str, texts: Any, count: int, *, of: str = "texts") -> list[Any]:
    """One value for each of the `count` texts, in their order. Two Series go by their indexes.

    `texts` is as the user gave it. It is not iterated, so it may have been used up.
    """
    if isinstance(texts, Set) or isinstance(values, Set):
        raise TypeError(f"A set has no order in which to pair {of} and {name}. Pass lists.")
    listed = as_text_list(values, name)
    # A longer Series is refused too: after `reset_index`, its labels name other rows.
    if len(listed) != count:
        raise ValueError(
            f"There are {count:,} {of} and {len(listed):,} values in {name}. Pass one for each."
        )
    are_indexed = isinstance(texts, pd.Series) and isinstance(values, pd.Series)
    if not are_indexed or texts.index.equals(values.index):
        return listed
    places = {label: place for place, label in enumerate(values.index)}
    if len(places) < count or places.keys() != set(texts.index):
        raise unmatched(of, texts.index, name, values.index)
    return [listed[places[label]] for label in texts.index]


def unmatched(name: str, index: pd.Index, other: str, other_index: pd.Index) -> ValueError:
    pairs = enumerate(zip(map(plain, index), map(plain, other_index), strict=False))
    first = [f": at position {i}, {a!r} and {b!r}" for i, (a, b) in pairs if a != b][:1]
    return ValueError(
        f"The indexes of {name} and {other} differ{''.join(first)}. Take both from one table. "
        "If they do go together by position, call .reset_index(drop=True) on both."
    )
