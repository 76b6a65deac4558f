"""The jobs that are under way in an editor. They run a slice at a time, between a user's edits."""

from collections.abc import Sequence
from dataclasses import replace

from cfi_widgets.jobs.driver import Run
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.views.explanation.payload import Suggestions
from cfi_widgets.widgets.editor.history import State
from cfi_widgets.widgets.engine import Engine

_SLICE_SECONDS = 0.1
_CURVE_POINTS = 20
# The fewest try all subsets of seven edits. Two passes an edit try it alone and leave it out.
_FEWEST_PASSES, _SPARE_PASSES, _MOST_PASSES = 128, 64, 200


def with_findings(engine: Engine, explanation: Explanation, passes: int | None) -> Job[Explanation]:
    """The editor's columns are the user's choice, so it takes no Shapley values from `verify`."""
    return replace(explanation, findings=(yield from engine.verify(explanation, passes)).findings)


class FollowUp:
    """The judge and the scores, then the findings, then the curves. Dropping it cancels it."""

    def __init__(self, state: State, engine: Engine) -> None:
        self.run: Run[None] | None = None
        self.stopped = False
        """Whether scoring was given up, by the user or for a `failure`."""
        self.failure = ""
        self._state = state
        self._engine = engine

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
        lacking = [method for method in state.columns if method not in state.curves]
        return self._draw(lacking[0]) if curves and lacking else None

    def _score(self) -> Job[None]:
        """Each result shows as soon as it is there."""
        state, engine = self._state, self._engine
        is_judged = state.explanation.judgement or state.explanation.judge_failed
        methods = () if engine.judge and not is_judged else state.unscored[:1]
        state.explanation = yield from engine.score(state.explanation, methods)

    def _verify(self) -> Job[None]:
        explanation = self._state.explanation
        passes = min(max(_FEWEST_PASSES, 2 * len(explanation.edits) + _SPARE_PASSES), _MOST_PASSES)
        passes = min(passes, explanation.settings.get("max_passes") or passes)
        self._state.explanation = yield from with_findings(self._engine, explanation, passes)

    def _draw(self, method: str) -> Job[None]:
        state = self._state
        state.curves[method] = yield from self._engine.curve(
            state.explanation, method, _CURVE_POINTS
        )


class Jobs:
    """All work on one state, which is dropped with it: suggestions, a task, then the follow-up."""

    def __init__(self, state: State, engine: Engine | None) -> None:
        self.follow_up = FollowUp(state, engine) if engine else None
        self.task: Run[None] | None = None
        """What the user asked for, such as a search."""
        self.suggestions: Suggestions | None = None
        self._suggesting: Run[None] | None = None

    @property
    def is_urgent(self) -> bool:
        """Whether the follow-up has to wait."""
        return bool(self._suggesting or self.task)

    def suggest(self, piece: int, words: Job[list[tuple[str, float]]]) -> None:
        def job() -> Job[None]:
            self.suggestions = Suggestions(piece=piece, words=(yield from words), error=None)

        self.suggestions = Suggestions(piece=piece, words=None, error=None)
        self._suggesting = Run(job())

    def advance(self, curves: bool) -> None:
        """Do a slice of the most urgent job. One that fails is dropped."""
        if self._suggesting and self.suggestions:
            self._advance_suggestions(self._suggesting, self.suggestions)
        elif run := self.task:
            self.task = None
            run.advance(_SLICE_SECONDS)
            self.task = None if run.done else run
        elif self.follow_up and self.follow_up.has_work(curves):
            self.follow_up.advance(_SLICE_SECONDS, curves)

    def _advance_suggestions(self, run: Run[None], awaited: Suggestions) -> None:
        self._suggesting = None
        try:
            run.advance(_SLICE_SECONDS)
            self._suggesting = None if run.done else run
        except (Exception, KeyboardInterrupt) as error:
            self.suggestions = {**awaited, "error": str(error) or "Stopped."}
