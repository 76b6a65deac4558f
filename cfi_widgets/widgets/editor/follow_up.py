"""What the editor computes by itself for the text that is shown, the most wanted first."""

from collections.abc import Sequence

from cfi_widgets.jobs.driver import Run
from cfi_widgets.jobs.requests import Job
from cfi_widgets.widgets.callbacks import Callbacks
from cfi_widgets.widgets.editor.undo import State

_CURVE_POINTS = 20
# The fewest try all subsets of seven edits. Two passes an edit try it alone and leave it out.
_FEWEST_PASSES, _SPARE_PASSES, _MOST_PASSES = 128, 64, 200


class FollowUp:
    """The judge and the scores, then the findings, then the curves. Dropping it cancels it."""

    def __init__(self, state: State, callbacks: Callbacks) -> None:
        self.run: Run[None] | None = None
        self.stopped = False
        """Whether scoring was given up, by the user or for a `failure`."""
        self.failure = ""
        self._state = state
        self._callbacks = callbacks

    @property
    def verifies(self) -> bool:
        state = self._state
        is_open = state.explanation.findings is None and bool(state.explanation.edits)
        return is_open and not (state.skips_findings or self.stopped)

    @property
    def provisional(self) -> dict[str, Sequence[float]]:
        """What the method that is under way has so far. It is drawn, and kept nowhere."""
        scores = self.run.provisional if self.run else None
        return {} if scores is None else dict.fromkeys(self._state.unscored[:1], scores)

    def has_work(self, curves: bool) -> bool:
        return not self.stopped and self._next(curves) is not None

    def advance(self, seconds: float, curves: bool) -> None:
        if self.run is None and (job := self._next(curves)):
            self.run = Run(job)
        run, self.run = self.run, None
        if run:
            run.advance(seconds)
            self.run = None if run.done else run

    def _next(self, curves: bool) -> Job[None] | None:
        state = self._state
        if state.unscored:
            return self._score()
        if self.verifies:
            return self._verify()
        lacking = [method for method in state.methods if method not in state.curves]
        return self._draw(lacking[0]) if curves and lacking else None

    def _score(self) -> Job[None]:
        """Each result shows as soon as it is there."""
        state, callbacks = self._state, self._callbacks
        judge_first = callbacks.has_judge and state.explanation.judgement is None
        methods = () if judge_first else state.unscored[:1]
        state.explanation = yield from callbacks.score(state.explanation, methods)

    def _verify(self) -> Job[None]:
        explanation = self._state.explanation
        passes = min(max(_FEWEST_PASSES, 2 * len(explanation.edits) + _SPARE_PASSES), _MOST_PASSES)
        passes = min(passes, explanation.settings.get("max_passes") or passes)
        self._state.explanation = yield from self._callbacks.verify(explanation, passes)

    def _draw(self, method: str) -> Job[None]:
        state = self._state
        state.curves[method] = yield from self._callbacks.curve(
            state.explanation, method, _CURVE_POINTS
        )
