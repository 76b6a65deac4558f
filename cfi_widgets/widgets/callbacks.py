"""All that a live widget may ask of the explainer that made it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.pieces import Piece
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.visibility import Tokenize

Curve = list[tuple[float, bool]]

ORDER_METHODS = ("tigtec",)
"""Those that score a search's own order of edits, and so cannot wait until after it."""


def was_searched(explanation: Explanation) -> bool:
    return "search" in explanation.details


def search_converged(explanation: Explanation) -> bool:
    """False for a search's best attempt."""
    return bool(explanation.details["search"]["converged"])


@dataclass(frozen=True)
class Callbacks:
    classes: tuple[str, ...]
    methods: tuple[str, ...]
    tokenize: Tokenize | None
    predict: Callable[[Diff, str, Sequence[str]], Job[Explanation]]
    """From a diff, a target and warnings to an explanation with no scores."""
    score: Callable[[Explanation, Sequence[str]], Job[Explanation]]
    sparsify: Callable[[Explanation], Job[Explanation]]
    curve: Callable[[Explanation, str, int], Job[Curve]]
    suggest: Callable[[Diff, Piece, str], Job[list[tuple[str, float]]]]
    find: Callable[
        [Sequence[str], Segments, str | None, Sequence[str], Sequence[Explanation]],
        Job[Explanation],
    ]
    """From locked words, a text, a target, methods and earlier results to a new one."""
