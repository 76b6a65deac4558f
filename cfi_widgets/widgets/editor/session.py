"""One user's work on one explanation: the edits they make, and the jobs that follow."""

from collections.abc import Sequence
from dataclasses import replace

from cfi_widgets.jobs.driver import Run, finish
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.pieces import Piece
from cfi_widgets.text.segments import as_counterfactual, as_text
from cfi_widgets.text.visibility import mark_seen
from cfi_widgets.views.explanation.payload import Suggestions
from cfi_widgets.widgets.callbacks import (
    ORDER_METHODS,
    Callbacks,
    Curve,
    search_converged,
    was_searched,
)
from cfi_widgets.widgets.editor.undo import State, UndoHistory

_SLICE_SECONDS = 0.1
_CURVE_POINTS = 20
_REMEMBERED = 64


class Session:
    """An edit costs one forward pass. All slower work waits for `advance`, a slice at a time."""

    def __init__(self, explanation: Explanation, callbacks: Callbacks | None) -> None:
        self.callbacks = callbacks
        self.history = UndoHistory(State(explanation.diff, explanation, tuple(explanation.scores)))
        self.latest = explanation
        """The last explanation that was shown fully scored."""
        self.locked: list[str] = list(explanation.settings.get("locked", ()))
        self.found: list[State] = [self.state] if was_searched(explanation) else []
        self.suggestions: Suggestions | None = None
        self.failure = ""
        self.task: Run[None] | None = None
        """A search or a sparsify, which the user can cancel."""
        self._search: Run[None] | None = None
        self._suggesting: Run[None] | None = None
        self._background: Run[None] | None = None
        self._scored: dict[tuple[Diff, str], tuple[Explanation, dict[str, Curve]]] = {}
        self._remember(self.state)

    @property
    def state(self) -> State:
        return self.history.current

    @property
    def live(self) -> Callbacks:
        if self.callbacks is None:
            raise ValueError(
                "This widget has no model. Use explainer.show(explanation) to edit it."
            )
        return self.callbacks

    @property
    def working(self) -> bool:
        state = self.state
        unfinished = not state.scored or any(m not in state.curves for m in state.methods)
        can_go_on = self.callbacks is not None and not self.failure
        return bool(self.task or self._suggesting or (unfinished and can_go_on))

    def edit(self, diff: Diff) -> None:
        self._show(mark_seen(diff, self.live.tokenize), self.state.explanation.target)

    def rewrite(self, text: object) -> None:
        original = self.state.diff.original
        edited = as_counterfactual(text, original)
        if edited == self.state.diff.counterfactual:
            return self.settle()
        diff, warnings = align(original, edited, self.live.tokenize)
        self._show(diff, self.state.explanation.target, warnings)

    def retarget(self, target: str) -> None:
        self._show(self.state.diff, target)

    def add_method(self, method: str) -> None:
        if method not in self.live.methods:
            raise ValueError(f"Unknown method {method!r}. Use one of {list(self.live.methods)}.")
        self.state.methods = tuple(dict.fromkeys([*self.state.methods, method]))
        self._background, self.failure = None, ""

    def set_verdict(self, verdict: bool | None) -> None:
        self.state.explanation = replace(self.state.explanation, verdict=verdict)
        self.settle()

    def move(self, by: int) -> None:
        self.history.move(by)
        self.settle()

    def go_to(self, state: State) -> None:
        self.history.push(state)
        self.settle()

    def settle(self) -> None:
        """Drop the work that belonged to the state before, and let a failed job try again."""
        self.task = self._suggesting = self._background = self.suggestions = None
        self.failure = ""
        if self.state.scored:
            self.latest = self.state.explanation

    def lock_word(self, word: str, locked: bool) -> None:
        others = [other for other in self.locked if other.casefold() != word.casefold()]
        self.locked = [*others, word] if locked else others
        self.found = []
        if self.task is not None and self.task is self._search:
            self.find()

    def suggest(self, index: int, piece: Piece) -> None:
        def job() -> Job[None]:
            words = yield from self.live.suggest(state.diff, piece, state.explanation.target)
            self.suggestions = Suggestions(piece=index, words=words, error=None)

        state = self.state
        self.suggestions = Suggestions(piece=index, words=None, error=None)
        self._suggesting = Run(job())

    def find(self) -> None:
        def job() -> Job[None]:
            target = None if shown.target == shown.source else shown.target
            earlier = [s for s in self.found if s.explanation.target == shown.target]
            methods = [m for m in (*self.state.methods, *ORDER_METHODS) if m in self.live.methods]
            results = [state.explanation for state in earlier]
            original = shown.diff.original
            result = yield from self.live.find(
                self.locked, original, target, ORDER_METHODS, results
            )
            if any(e.flipped for e in results) and not search_converged(result):
                raise ValueError("No further counterfactual was found. Unlock words to widen it.")
            self.go_to(State(result.diff, result, tuple(dict.fromkeys(methods))))
            self.found = [*earlier, self.state]

        shown = self.state.explanation
        self.task = self._search = Run(job())

    def sparsify(self) -> None:
        def job() -> Job[None]:
            result = yield from self.live.sparsify(state.explanation)
            edits = [i for i, change in enumerate(state.diff.changes) if change.is_edit]
            dropped = set(edits) - {edits[i] for i in result.details["sparsify"]["kept"]}
            # Needless edits are switched off, not removed, so that they can be tried again.
            changes = enumerate(state.diff.changes)
            diff = Diff(
                state.diff.original,
                tuple(replace(c, on=False) if i in dropped else c for i, c in changes),
            )
            self.go_to(State(diff, replace(result, diff=diff.switched_on()), state.methods))

        state = self.state
        self.task = Run(job())

    def advance(self) -> None:
        """Do a slice of the most urgent work. A job that fails is dropped."""
        if run := self._suggesting:
            self._suggesting = None
            try:
                run.advance(_SLICE_SECONDS)
                self._suggesting = None if run.done else run
            except Exception as error:
                if self.suggestions:
                    self.suggestions = {**self.suggestions, "error": str(error)}
        elif run := self.task:
            self.task = None
            run.advance(_SLICE_SECONDS)
            self.task = None if run.done else run
        elif self.working:
            run, self._background = self._background or Run(self._complete()), None
            try:
                run.advance(_SLICE_SECONDS)
                self._background = None if run.done else run
            except BaseException as error:
                # A method that has never worked here is dropped, or it would fail every edit.
                proven = tuple(m for m in self.state.methods if m in self.latest.scores)
                if proven and proven != self.state.methods:
                    self.state.methods = proven
                else:
                    self.failure = str(error) or "Scoring was interrupted."
                raise

    def score_now(self) -> None:
        self._background = None
        finish(self._score())

    def _show(self, diff: Diff, target: str, warnings: Sequence[str] = ()) -> None:
        methods = (
            tuple(m for m in self.state.methods if m in self.live.methods) or self.live.methods[:1]
        )
        as_counterfactual(as_text(diff.counterfactual), diff.original)
        if (diff, target) == (self.state.diff, self.state.explanation.target):
            return self.settle()
        known = self._scored.get((diff.switched_on(), target))
        if known is None:
            known = finish(self.live.predict(diff.switched_on(), target, warnings)), {}
        self.go_to(
            State(diff, known[0], tuple(dict.fromkeys([*methods, *known[0].scores])), known[1])
        )

    def _score(self) -> Job[None]:
        state = self.state
        if not state.scored:
            state.explanation = yield from self.live.score(state.explanation, state.methods)
            self.latest = state.explanation
            self._remember(state)

    def _complete(self) -> Job[None]:
        state = self.state
        if not state.scored:
            return (yield from self._score())
        for method in (m for m in state.methods if m not in state.curves):
            state.curves[method] = yield from self.live.curve(
                state.explanation, method, _CURVE_POINTS
            )

    def _remember(self, state: State) -> None:
        self._scored[state.diff.switched_on(), state.explanation.target] = (
            state.explanation,
            state.curves,
        )
        for key in list(self._scored)[:-_REMEMBERED]:
            del self._scored[key]
