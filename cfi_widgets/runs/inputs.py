"""The columns that a user passes for a corpus, checked and lined up."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeGuard, TypeVar

import pandas as pd

from cfi_widgets.results.values import plain
from cfi_widgets.text.segments import Segments, as_counterfactual, as_segments, as_text_list
from cfi_widgets.warn import DataWarning


class Task(NamedTuple):
    position: int
    row: Hashable
    original: Segments
    counterfactual: Segments | None
    target: object


T = TypeVar("T")


@dataclass(frozen=True)
class Inputs(Generic[T]):
    """Each row's position is in `tasks` or in `refused`."""

    rows: tuple[Hashable, ...]
    tasks: dict[int, T]
    refused: dict[int, str]
    """The rows that there is nothing to do for, and why."""
    metadata: dict[str, tuple[Any, ...]]
    labelled_rows: bool
    given: list[Task]
    """The usable rows as the user gave them, whatever a kind of work makes of them."""


def line_up(originals: Any, counterfactuals: Any, target: Any, metadata: Any) -> Inputs[Task]:
    texts = as_text_list(originals, "originals")
    is_labelled = isinstance(originals, pd.Series) and originals.index.is_unique
    index = originals.index if is_labelled else pd.RangeIndex(len(texts))
    rows = tuple(map(plain, index))

    def column(values: Any, name: str) -> list[Any]:
        # A Series of the same rows in another order is matched by label, as pandas would.
        has_same_rows = isinstance(values, pd.Series) and len(values) == len(index) and is_labelled
        if has_same_rows and values.index.is_unique:
            shared = values.index.isin(index)
            if shared.all():
                values = values.reindex(index)
            elif shared.any():
                DataWarning.warn(
                    f"originals and {name} share only some of their index, so they are paired by "
                    "position. If rows were dropped from each, drop them from the table instead."
                )
        if isinstance(originals, Set) or isinstance(values, Set):
            raise TypeError(
                f"A set has no order in which to pair originals and {name}. Pass lists."
            )
        listed = as_text_list(values, name)
        if len(listed) != len(texts):
            raise ValueError(
                f"There are {len(texts):,} originals and {len(listed):,} values in {name}. Pass "
                "one for each original."
            )
        return listed

    edited = None if counterfactuals is None else column(counterfactuals, "counterfactuals")
    is_shared = is_one_target(target)
    targets = [target] * len(texts) if is_shared else list(map(plain, column(target, "target")))
    if not isinstance(metadata, pd.DataFrame | pd.Series | Mapping | None):
        raise TypeError(f"metadata is of type {type(metadata).__name__}. Pass a DataFrame.")
    if isinstance(metadata, pd.Series):
        metadata = metadata.to_frame()
    named = [] if metadata is None else [(str(name), values) for name, values in metadata.items()]
    columns = {name: tuple(map(plain, column(values, "metadata"))) for name, values in named}
    if len(columns) < len(named):
        raise ValueError("Two columns of metadata have the same name. Rename one.")

    tasks, refused = {}, {}
    for i, text in enumerate(texts):
        try:
            original = as_segments(tuple(text) if _is_list(text) else text, "The original")
            other = None if edited is None else _counterfactual(edited[i], original)
            tasks[i] = Task(i, rows[i], original, other, _whole(targets[i]))
        except (ValueError, TypeError) as error:
            refused[i] = str(error)
    return Inputs(rows, tasks, refused, columns, is_labelled, list(tasks.values()))


def is_one_target(target: object) -> bool:
    return isinstance(target, str) or not isinstance(target, Iterable)


def _is_list(text: object) -> TypeGuard[Sequence[object]]:
    """Parquet files and data sets turn a tuple into a list or an array."""
    return isinstance(text, list) or getattr(text, "ndim", 0) == 1


def _counterfactual(text: Any, original: Segments) -> Segments:
    """A list holds the two segments of one text where the original has two, and else candidates."""
    if not _is_list(text):
        return as_counterfactual(text, original)
    is_pair = len(text) == len(original) == 2 and isinstance(text[0], str | None)
    return as_counterfactual(tuple(text) if is_pair else list(text), original)


def _whole(target: object) -> object:
    """A column of indices with a gap in it holds floats."""
    return int(target) if isinstance(target, float) and target.is_integer() else target
