"""All that a live widget may ask of the explainer that made it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.pieces import Piece
from cfi_widgets.text.visibility import Tokenize

Curve = list[tuple[float, bool]]
Settings = Mapping[str, object]
"""An explanation's."""


class Searcher(NamedTuple):
    title: str
    find: Callable[[Explanation, Sequence[str], Sequence[Explanation]], Job[Explanation]]
    """From the shown result, locked words and earlier results to a new one."""


@dataclass(frozen=True)
class Callbacks:
    classes: tuple[str, ...]
    methods: tuple[str, ...]
    tokenize: Tokenize | None
    has_judge: bool
    predict: Callable[[Diff, str, Settings, Sequence[str]], Job[Explanation]]
    """From a diff, a target, settings and warnings to an explanation with no scores."""
    score: Callable[[Explanation, Sequence[str]], Job[Explanation]]
    """Adds the scores of these methods, and the judge's labels."""
    verify: Callable[[Explanation, int | None], Job[Explanation]]
    """Adds findings within a budget of passes, and nothing else."""
    sparsify: Callable[[Explanation], Job[Explanation]]
    curve: Callable[[Explanation, str, int], Job[Curve]]
    suggest: Callable[[Diff, Piece, str], Job[list[tuple[str, float]]]]
    searchers: tuple[Searcher, ...]
    """The explainer's own generator comes first."""
