"""The editor's searches: the locked words, and the alternatives that were found."""

from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.widgets.callbacks import Callbacks
from cfi_widgets.widgets.editor.undo import State


class Searches:
    def __init__(self, first: State) -> None:
        self.locked: list[str] = list(first.explanation.settings.get("locked", ()))
        self.found: list[State] = [first] if "search" in first.explanation.details else []
        self.generator = 0
        """The index of the searcher that `found` comes from."""

    def lock(self, word: str, locked: bool) -> None:
        others = [other for other in self.locked if other.casefold() != word.casefold()]
        self.locked = [*others, word] if locked else others
        self.found = []

    def position_of(self, shown: Explanation) -> int | None:
        results = [(s.explanation.counterfactual, s.explanation.target) for s in self.found]
        wanted = shown.counterfactual, shown.target
        return results.index(wanted) if wanted in results else None

    def find(self, state: State, callbacks: Callbacks, generator: int) -> Job[State]:
        """Another generator starts afresh, so that it gives its best."""
        shown = state.explanation
        earlier = self.found if generator == self.generator else []
        earlier = [other for other in earlier if other.explanation.target == shown.target]
        results = [other.explanation for other in earlier]
        result = yield from callbacks.searchers[generator].find(shown, self.locked, results)
        if any(e.flipped for e in results) and not result.details["search"]["converged"]:
            raise ValueError("No further counterfactual was found. Unlock words to widen it.")
        methods = [m for m in (*state.methods, *result.scores) if m in callbacks.methods]
        found = State(result.diff, result, tuple(dict.fromkeys(methods)) or callbacks.methods[:1])
        self.found, self.generator = [*earlier, found], generator
        return found
