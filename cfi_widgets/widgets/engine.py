"""All that a live widget may ask of the engine. It never sees a model."""

from collections.abc import Sequence
from typing import Protocol, Self

from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.options import Options
from cfi_widgets.text.diff import Diff, Piece
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.visibility import Tokenize
from cfi_widgets.warn import Caveat

Curve = list[tuple[float, bool]]


class OfferedGenerator(Protocol):
    title: str
    has_steps: bool


class Engine(Protocol):
    """`engine/engine.py` says what each of these does."""

    tokenize: Tokenize | None

    @property
    def classes(self) -> tuple[str, ...]: ...
    @property
    def methods(self) -> tuple[str, ...]: ...
    @property
    def generators(self) -> Sequence[OfferedGenerator]: ...
    @property
    def judge(self) -> object | None: ...
    def anew(self) -> Self: ...
    def resume(self, explanation: Explanation) -> Self: ...
    def choose_methods(self) -> tuple[str, ...]: ...
    def explain(
        self,
        original: Segments,
        counterfactual: Segments,
        target: str,
        methods: Sequence[str],
        options: Options,
    ) -> Job[Explanation]: ...
    def find(
        self,
        original: Segments,
        target: str | None,
        methods: Sequence[str],
        options: Options,
        earlier: Sequence[Explanation],
        generator: int,
    ) -> Job[Explanation]: ...
    def predict(
        self, diff: Diff, target: str, options: Options, caveats: Sequence[Caveat]
    ) -> Job[Explanation]: ...
    def score(self, explanation: Explanation, methods: Sequence[str]) -> Job[Explanation]: ...
    def verify(self, explanation: Explanation, max_passes: int | None) -> Job[Explanation]: ...
    def sparsify(self, explanation: Explanation) -> Job[Explanation]: ...
    def curve(self, explanation: Explanation, method: str, most: int) -> Job[Curve]: ...
    def suggest(self, diff: Diff, piece: Piece, target: str) -> Job[list[tuple[str, float]]]: ...
    def counting_requests(self, job: Job[Explanation]) -> Job[Explanation]: ...
