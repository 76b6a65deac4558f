"""The jobs that are under way in an editor. They run a slice at a time, between a user's edits."""

from cfi_widgets.jobs.driver import Run
from cfi_widgets.jobs.requests import Job
from cfi_widgets.views.explanation.payload import Suggestions
from cfi_widgets.widgets.callbacks import Callbacks
from cfi_widgets.widgets.editor.follow_up import FollowUp
from cfi_widgets.widgets.editor.undo import State

_SLICE_SECONDS = 0.1


class Work:
    """It belongs to one state, and is dropped with it."""

    def __init__(self, state: State, callbacks: Callbacks | None) -> None:
        self.follow_up = FollowUp(state, callbacks) if callbacks else None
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
