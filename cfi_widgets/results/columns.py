"""Match a column that the user passes with the texts that it belongs to, and read true labels."""

from collections.abc import Mapping, Sequence, Set
from typing import Any, Protocol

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


def label_column(values: Any, name: str, texts: Any, count: int) -> list[Any]:
    """Each text's true label as a plain value, or None. A table's row becomes a mapping."""
    if isinstance(values, pd.DataFrame):
        values = pd.Series(values.to_dict("records"), values.index)
    labels = []
    for value in match_column(values, name, texts, count):
        label = plain(sorted(value) if isinstance(value, Set) else value)
        if isinstance(label, Mapping):
            label = plain({key: flag for key, flag in label.items() if flag is not None} or None)
        labels.append(label if str(label).strip() else None)
    return labels


class _Head(Protocol):
    @property
    def labels(self) -> tuple[str, ...]: ...
    @property
    def classes(self) -> tuple[str, ...]: ...
    def name(self, target: object) -> str: ...


def true_classes(
    column: Sequence[Any], name: str, rows: Sequence[object], head: _Head, target: str | None = None
) -> list[tuple[str, ...] | None]:
    """A `label_column` as classes: one, or for a multi-label head one for each known label.

    A lone flag says whether a text has the `target`.
    """
    labels, absences = head.labels, head.classes[len(head.labels) :]
    are_flags = all(
        isinstance(row, tuple) and len(row) == len(labels) and all(flag in (0, 1) for flag in row)
        for row in column
        if row is not None
    )
    # A column that ever says "not toxic" speaks of that label alone, and not of those it omits.
    is_whole = bool(absences) and not any(value in absences for value in column)

    numbers = {value for value in column if type(value) in (int, float)}
    # One number that is no index shows that stars from 1 to 5 are all names.
    are_names = {str(n).removesuffix(".0") for n in numbers} <= set(labels) and not numbers <= set(
        range(len(labels))
    )
    target = labels[0] if len(labels) == 1 else target
    if absences and target not in labels and numbers and all(v in (0, 1, None) for v in column):
        raise ValueError(
            f"{name} holds 0 and 1, and does not say for which of {list(labels)}. Pass a table "
            "whose columns are named after labels, or a list of labels for each text."
        )

    def named(label: Any) -> str:
        if isinstance(label, bool | float) and str(label) in labels:
            return str(label)
        if are_names and label in numbers:
            return str(label).removesuffix(".0")
        # With other labels, True could mean either.
        is_flag = isinstance(label, bool) and labels[1:] in ((target,), ("1",))
        is_index = isinstance(label, float) and label.is_integer()
        return head.name(int(label) if is_flag or is_index else label)

    def classes(value: Any) -> tuple[str, ...]:
        if are_flags:
            value = dict(zip(labels, value, strict=True))
        elif absences and target in labels and value in (0, 1):
            value = {target: value}
        if isinstance(value, Mapping):
            if any(flag not in (0, 1) for flag in value.values()):
                raise ValueError(f"Its columns hold {dict(value)}, where 0 or 1 is expected.")
            names = {named(label) if on else f"not {named(label)}" for label, on in value.items()}
        else:
            names = set(map(named, value if isinstance(value, tuple) else [value]))
            names |= {f"not {label}" for label in labels if is_whole and label not in names}
        found = tuple(each for each in head.classes if each in names)
        if not found or (len(found) > 1 and not absences):
            raise ValueError(f"It is {value!r}, and the model picks one of {list(labels)}.")
        return found

    truths: list[tuple[str, ...] | None] = []
    for row, value in zip(rows, column, strict=True):
        try:
            truths.append(None if value is None else classes(value))
        except ValueError as error:
            why = str(error).replace("target", "label", 1)
            raise ValueError(f"In {name}, row {row!r}: {why}") from None
    return truths
