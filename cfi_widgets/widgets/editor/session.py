"""One user's work on one explanation: the edits they make, and the jobs that follow."""

from collections.abc import Sequence
from dataclasses import replace

from cfi_widgets.jobs.driver import Run, finish
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.editing import keep_only
from cfi_widgets.text.rewriting import with_switched_off
from cfi_widgets.text.segments import as_counterfactual, as_text
from cfi_widgets.text.units import regroup
from cfi_widgets.text.visibility import mark_seen
from cfi_widgets.widgets.callbacks import Callbacks
from cfi_widgets.widgets.editor import variants
from cfi_widgets.widgets.editor.memory import Memory
from cfi_widgets.widgets.editor.searching import Searches
from cfi_widgets.widgets.editor.undo import State, UndoHistory
from cfi_widgets.widgets.editor.work import Work


class Session:
    """An edit costs one forward pass. All slower work waits for `advance`, a slice at a time."""

    def __init__(self, explanation: Explanation, callbacks: Callbacks | None) -> None:
        if callbacks and callbacks.has_judge and explanation.judgement is None:
            explanation = finish(callbacks.score(explanation, ()))
        self.callbacks = callbacks
        self.history = UndoHistory(State(explanation.diff, explanation, tuple(explanation.scores)))
        self.latest = explanation
        """The last explanation that was shown fully scored."""
        self.searches = Searches(self.state)
        self.wants_curves = False
        """They cost passes, so they wait until the charts are opened."""
        self._search: tuple[Run[None], int] | None = None
        self._memory = Memory()
        self._memory.set_verdict(explanation, explanation.verdict)
        self.settle()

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
        follow_up = self.work.follow_up
        return self.work.is_urgent or bool(follow_up and follow_up.has_work(self.wants_curves))

    def edit(self, diff: Diff) -> None:
        self._show(mark_seen(diff, self.live.tokenize))

    def rewrite(self, text: object) -> None:
        diff, unit = self.state.diff, variants.unit_of(self.state.explanation)
        edited = as_counterfactual(text, diff.original)
        if edited == diff.counterfactual:
            return self.settle()
        aligned, warnings = align(diff.original, edited, self.live.tokenize, unit)
        self._show(with_switched_off(aligned, diff), warnings=warnings)

    def retarget(self, target: str) -> None:
        self._show(self.state.diff, target=target)

    def set_unit(self, unit: str) -> None:
        self._show(regroup(self.state.diff, unit, self.live.tokenize), unit=unit)

    def set_output(self, output: str) -> None:
        state = self.state
        if output != state.explanation.settings["output"]:
            rescaled = variants.with_output(state.explanation, output)
            self.go_to(self._memory.recall(state.diff, rescaled, self._methods_to_score()))

    def add_method(self, method: str) -> None:
        state = self.state
        if method not in self.live.methods:
            raise ValueError(f"Unknown method {method!r}. Use one of {list(self.live.methods)}.")
        if method not in state.methods:
            self.go_to(replace(state, methods=(*state.methods, method)))

    def remove_method(self, method: str) -> None:
        state = self.state
        others = tuple(other for other in state.methods if other != method)
        if not others:
            raise ValueError("The last method stays. Add another first.")
        if others != state.methods:
            explanation = variants.with_only(state.explanation, others)
            self.go_to(replace(state, explanation=explanation, methods=others))

    def set_verdict(self, verdict: bool | None) -> None:
        """A person's answer to whether the meaning changed. It stays with the text."""
        self._memory.set_verdict(self.state.explanation, verdict)
        self._take_note()

    def move(self, by: int) -> None:
        self.history.move(by)
        self.settle()

    def go_to(self, state: State) -> None:
        self.history.push(state)
        self.settle()

    def settle(self) -> None:
        """Drop the work that belonged to the state before, and let a stopped job try again."""
        self.work = Work(self.state, self.callbacks)
        self._take_note()

    def lock_word(self, word: str, locked: bool) -> None:
        self.searches.lock(word, locked)
        if self._search and self._search[0] is self.work.task:
            self.find(self._search[1])

    def find(self, generator: int) -> None:
        def job() -> Job[None]:
            self.go_to((yield from self.searches.find(self.state, callbacks, generator)))

        callbacks = self.live
        self.work.task = Run(job())
        self._search = self.work.task, generator

    def sparsify(self) -> None:
        def job() -> Job[None]:
            result = yield from callbacks.sparsify(state.explanation)
            edits = [i for i, change in enumerate(state.diff.changes) if change.is_edit]
            # Needless edits are switched off, not removed, so that they can be tried again.
            diff = keep_only(state.diff, [edits[i] for i in result.details["sparsify"]["kept"]])
            result = replace(result, diff=diff.switched_on())
            self.go_to(State(diff, result, self._methods_to_score()))

        state, callbacks = self.state, self.live
        self.work.task = Run(job())

    def verify(self) -> None:
        """With the whole budget of `Explainer.verify`."""

        def job() -> Job[None]:
            verified = yield from callbacks.verify(state.explanation, None)
            state.explanation = verified
            self.settle()

        state, callbacks = self.state, self.live
        self.work.task = Run(job())

    def advance(self) -> None:
        is_follow_up = not self.work.is_urgent
        try:
            self.work.advance(self.wants_curves)
        except BaseException as error:
            if is_follow_up:
                self._give_up(error)
            raise
        finally:
            self._take_note()

    def cancel(self) -> None:
        if self.work.task:
            self.work.task = None
        elif self.working:
            self._give_up(None)

    def score_now(self) -> None:
        state = self.state
        if state.unscored:
            state.explanation = finish(self.live.score(state.explanation, state.methods))
            self.settle()

    def _give_up(self, error: BaseException | None) -> None:
        """End the step that the follow-up is at, so that it does not start again by itself."""
        state, follow_up = self.state, self.work.follow_up
        if follow_up is None:
            return
        follow_up.run, failed = None, isinstance(error, Exception)
        # A method that has never worked here is dropped, or it would fail every edit.
        proven = self.latest.scores if failed else state.explanation.scores
        methods = tuple(method for method in state.methods if method in proven)
        if not state.unscored and follow_up.verifies:
            state.skips_findings = True
        elif not state.unscored:
            self.wants_curves = False
        elif methods and methods != state.methods:
            state.methods = methods
            state.explanation = variants.with_only(state.explanation, methods)
            self.history.drop_idle_step()
            self.settle()
        else:
            follow_up.stopped = True
            follow_up.failure = (str(error) or type(error).__name__) if failed else ""

    def _show(
        self, diff: Diff, *, target: str = "", unit: str = "", warnings: Sequence[str] = ()
    ) -> None:
        shown = self.state.explanation
        target, unit = target or shown.target, unit or variants.unit_of(shown)
        as_counterfactual(as_text(diff.counterfactual), diff.original)
        if (diff, target, unit) == (self.state.diff, shown.target, variants.unit_of(shown)):
            return self.settle()
        # For a text that is remembered, the pass is too.
        predicted = finish(self.live.predict(diff.switched_on(), target, shown.settings, warnings))
        predicted = variants.with_unit(variants.found_like(predicted, shown), unit)
        self.go_to(self._memory.recall(diff, predicted, self._methods_to_score()))

    def _methods_to_score(self) -> tuple[str, ...]:
        usable = self.live.methods
        return tuple(method for method in self.state.methods if method in usable) or usable[:1]

    def _take_note(self) -> None:
        self._memory.note(self.state)
        if not self.state.unscored:
            self.latest = self.state.explanation
