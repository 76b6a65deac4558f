"""One user's work on one explanation: the edits they make, and the jobs that follow."""

from collections.abc import Sequence
from dataclasses import replace

from cfi_widgets.jobs.driver import Run, finish
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import JUDGE_FAILED, Explanation
from cfi_widgets.results.options import Options
from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.editing import keep_only, with_switched_off
from cfi_widgets.text.segments import Segments, as_counterfactual, as_text
from cfi_widgets.text.visibility import mark_seen
from cfi_widgets.warn import Caveat
from cfi_widgets.widgets.editor.history import (
    Memory,
    State,
    UndoHistory,
    found_like,
    with_only,
    with_output,
    with_unit,
)
from cfi_widgets.widgets.editor.work import Jobs, with_findings
from cfi_widgets.widgets.engine import Engine


class Searches:
    """The counterfactuals that were found, by any generator, for one target and set of locks."""

    def __init__(self, first: State) -> None:
        locks = first.explanation.options.locked
        self.locked = [lock for lock in locks if isinstance(lock, str)]
        self._patterns = [lock for lock in locks if lock not in self.locked]
        self._results = [(0, first)] if "search" in first.explanation.details else []
        """Each with the index of its generator."""

    @property
    def found(self) -> list[State]:
        """Two generators may write the same text."""
        return list({s.explanation.counterfactual: s for _, s in self._results}.values())

    def lock(self, word: str, locked: bool) -> None:
        others = [other for other in self.locked if other.casefold() != word.casefold()]
        self.locked = [*others, word] if locked else others
        self._results = []

    def position_of(self, shown: Explanation) -> int | None:
        results = [(s.explanation.counterfactual, s.explanation.target) for s in self.found]
        wanted = shown.counterfactual, shown.target
        return results.index(wanted) if wanted in results else None

    def find(self, state: State, engine: Engine, generator: int) -> Job[State]:
        """A generator avoids only its own earlier results, so that each gives its best."""
        shown = state.explanation
        if shown.target == shown.source:
            raise ValueError(
                f"The target is {shown.target}, which the original is already. Choose another "
                "target under More to search for."
            )
        kept = [(g, s) for g, s in self._results if s.explanation.target == shown.target]
        earlier = [s.explanation for g, s in kept if g == generator]
        # Only the search knows the order of its edits, so TIGTEC-CFI cannot wait until after it.
        at_once = ["tigtec"] if engine.generators[generator].has_steps else []
        options = replace(shown.options, locked=(*self.locked, *self._patterns))
        result = yield from engine.find(
            shown.diff.original, shown.target, at_once, options, earlier, generator
        )
        if any(e.flipped for e in earlier) and not result.details["search"]["converged"]:
            raise ValueError("No further counterfactual was found. Unlock words to widen it.")
        methods = [m for m in (*state.methods, *result.scores) if m in engine.methods]
        found = State(result.diff, result, tuple(dict.fromkeys(methods)) or engine.methods[:1])
        self._results = [*kept, (generator, found)]
        return found


class Session:
    """An edit costs one forward pass. All slower work waits for `advance`, a slice at a time."""

    def __init__(self, explanation: Explanation, engine: Engine | None) -> None:
        if engine and engine.judge and explanation.judgement is None:
            explanation = finish(engine.score(explanation, ()))
        self.engine = engine
        self.history = UndoHistory(State.of(explanation))
        self.latest = explanation
        """The last explanation that was shown fully scored."""
        self.searches = Searches(self.state)
        self.wants_curves = False
        """They cost passes, so they wait until the charts are opened."""
        self._search: tuple[Run[None], int] | None = None
        self._memory = Memory()
        self._memory.set_verdict(explanation, explanation.verdict)
        self.settle()

    @classmethod
    def of_pair(
        cls, engine: Engine, original: Segments, counterfactual: Segments, target: str
    ) -> "Session":
        """For two texts that a view opens in the editor, and that have no explanation yet."""
        engine = engine.anew()
        job = engine.explain(original, counterfactual, target, engine.choose_methods(), Options())
        return cls(finish(engine.counting_requests(job)), engine)

    @property
    def state(self) -> State:
        return self.history.current

    @property
    def live(self) -> Engine:
        if self.engine is None:
            raise ValueError(
                "This widget has no model. Use explainer.show(explanation) to edit it."
            )
        return self.engine

    @property
    def working(self) -> bool:
        follow_up = self.work.follow_up
        return self.work.is_urgent or bool(follow_up and follow_up.has_work(self.wants_curves))

    def edit(self, diff: Diff) -> None:
        self.show(mark_seen(diff, self.live.tokenize))

    def rewrite(self, text: object) -> None:
        diff, unit = self.state.diff, self.state.explanation.options.unit
        edited = as_counterfactual(text, diff.original)
        if edited == diff.counterfactual:
            return self.settle()
        aligned, warnings = align(diff.original, edited, self.live.tokenize, unit)
        self.show(with_switched_off(aligned, diff), warnings=warnings)

    def set_output(self, output: str) -> None:
        state = self.state
        if output != state.explanation.settings["output"]:
            rescaled = with_output(state.explanation, output)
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
        others = others or tuple(other for other in state.columns if other != method)
        if not others:
            raise ValueError("The last method stays. Add another first.")
        if others != state.methods:
            explanation = with_only(state.explanation, others)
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
        self.work = Jobs(self.state, self.engine)
        self._take_note()

    def lock_word(self, word: str, locked: bool) -> None:
        self.searches.lock(word, locked)
        if self._search and self._search[0] is self.work.task:
            self.find(self._search[1])

    def find(self, generator: int) -> None:
        def job() -> Job[None]:
            self.go_to((yield from self.searches.find(self.state, engine, generator)))

        engine = self.live
        self.work.task = Run(job())
        self._search = self.work.task, generator

    def sparsify(self) -> None:
        def job() -> Job[None]:
            result = yield from engine.sparsify(state.explanation)
            edits = [i for i, change in enumerate(state.diff.changes) if change.is_edit]
            # Needless edits are switched off, not removed, so that they can be tried again.
            diff = keep_only(state.diff, [edits[i] for i in result.details["sparsify"]["kept"]])
            result = replace(result, diff=diff.switched_on())
            self.go_to(State(diff, result, self._methods_to_score()))

        state, engine = self.state, self.live
        self.work.task = Run(job())

    def verify(self) -> None:
        """With the whole budget of `Explainer.verify`."""
        self._add(with_findings(self.live, self.state.explanation, None))

    def ask_judge(self) -> None:
        shown = self.state.explanation
        warnings = tuple(w for w in shown.warnings if w.topic != JUDGE_FAILED)
        self._add(self.live.score(replace(shown, warnings=warnings), ()))

    def _add(self, adding: Job[Explanation]) -> None:
        """Start a task that adds to what is known of this text."""

        def job() -> Job[None]:
            self.state.explanation = yield from adding
            self.settle()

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
            state.explanation = with_only(state.explanation, methods)
            self.history.drop_idle_step()
            self.settle()
        else:
            follow_up.stopped = True
            follow_up.failure = (str(error) or type(error).__name__) if failed else ""

    def show(
        self, diff: Diff, *, target: str = "", unit: str = "", warnings: Sequence[Caveat] = ()
    ) -> None:
        shown = self.state.explanation
        target, unit = target or shown.target, unit or shown.options.unit
        as_counterfactual(as_text(diff.counterfactual), diff.original)
        if (diff, target, unit) == (self.state.diff, shown.target, shown.options.unit):
            return self.settle()
        # For a text that is remembered, the pass is too.
        predicted = finish(self.live.predict(diff.switched_on(), target, shown.options, warnings))
        predicted = with_unit(found_like(predicted, shown), unit)
        self.go_to(self._memory.recall(diff, predicted, self._methods_to_score()))

    def _methods_to_score(self) -> tuple[str, ...]:
        usable = self.live.methods
        return tuple(method for method in self.state.methods if method in usable) or usable[:1]

    def _take_note(self) -> None:
        self._memory.note(self.state)
        if not self.state.unscored:
            self.latest = self.state.explanation
