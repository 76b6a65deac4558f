"""What a session knows of the texts that it has shown: their results, and the user's verdicts."""

from collections.abc import Hashable
from dataclasses import replace

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.diff import Diff
from cfi_widgets.widgets.editor.undo import State
from cfi_widgets.widgets.editor.variants import unit_of, with_only, with_unit

_REMEMBERED = 64


class Memory:
    def __init__(self) -> None:
        self._states: dict[Hashable, State] = {}
        self._verdicts: dict[Hashable, bool | None] = {}

    def set_verdict(self, explanation: Explanation, verdict: bool | None) -> None:
        self._verdicts[_text_of(explanation)] = verdict

    def note(self, state: State) -> None:
        """Remember the state's results, and give it the verdict on its text."""
        explanation = state.explanation
        verdict = self._verdicts.get(_text_of(explanation), explanation.verdict)
        if verdict != explanation.verdict:
            state.explanation = replace(explanation, verdict=verdict)
        if not state.unscored:
            self._states[_question_of(explanation)] = state
            for key in list(self._states)[:-_REMEMBERED]:
                del self._states[key]

    def recall(self, diff: Diff, unscored: Explanation, methods: tuple[str, ...]) -> State:
        """A new state, with whatever is known of it."""
        known = self._states.get(_question_of(unscored))
        if known is None:
            return State(diff, unscored, methods)
        explanation = with_unit(with_only(known.explanation, methods), unit_of(unscored))
        return State(diff, explanation, methods, known.curves)


def _text_of(explanation: Explanation) -> Hashable:
    return explanation.counterfactual, explanation.target


def _question_of(explanation: Explanation) -> Hashable:
    return explanation.diff, explanation.target, explanation.settings["output"]
