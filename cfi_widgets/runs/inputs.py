"""The columns that a user passes for a corpus, checked and lined up."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeGuard, TypeVar

import pandas as pd

from cfi_widgets.results.columns import match_column, unmatched
from cfi_widgets.results.values import plain
from cfi_widgets.text.segments import Segments, as_counterfactual, as_segments, as_text_list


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
    rows = tuple(map(plain, originals.index if is_labelled else range(len(texts))))
    indexed: dict[str, pd.Index] = {}

    def column(values: Any, name: str) -> list[Any]:
        if isinstance(values, pd.Series) and not isinstance(originals, pd.Series):
            # A list has no index to say which of two orders is its own.
            for other, index in indexed.items():
                if not index.equals(values.index):
                    raise unmatched(other, index, name, values.index)
            indexed[name] = values.index
        return match_column(values, name, originals, len(texts), of="originals")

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
