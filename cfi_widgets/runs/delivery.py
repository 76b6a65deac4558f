"""Hand finished explanations to the user, and pick their work up again later."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from cfi_widgets.classifiers.pass_cache import PassCache
from cfi_widgets.jobs.driver import finish
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.runs.finder import Finder
from cfi_widgets.runs.options import Options
from cfi_widgets.runs.scorer import Scorer
from cfi_widgets.runs.setup import Setup
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import reason_of, warn_user


class Delivery:
    """While an explanation lives, sparsify, verify and a widget reuse the passes that made it."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._passes: WeakKeyDictionary[Explanation, PassCache] = WeakKeyDictionary()

    def finish(
        self, job: Job[Explanation], scorer: Scorer, told: Sequence[str] = ()
    ) -> Explanation:
        return self.deliver(finish(scorer.billed(job)), scorer, told)

    def deliver(
        self, explanation: Explanation, scorer: Scorer, told: Sequence[str] = ()
    ) -> Explanation:
        """Give its warnings, but those that the user was `told` before."""
        self._passes.pop(explanation, None)
        self._passes[explanation] = scorer.passes
        for warning in explanation.warnings:
            if warning not in (*told, *self.setup.classifier.warnings):
                warn_user(warning)
        return explanation

    def alternatives(
        self, scorer: Scorer, original: Segments, target: object, methods: Sequence[str], n: int
    ) -> list[Explanation]:
        """Up to `n` counterfactuals, or else one best attempt. A late error loses none."""
        found: list[Explanation] = []
        why = "Raise max_passes, or widen the generator's search, for more."
        while len(found) < n:
            try:
                result = finish(
                    scorer.billed(Finder(scorer).find(original, target, methods, found))
                )
            except Exception as error:
                if not found:
                    raise
                why = f"The search for another failed. {reason_of(error)}"
                break
            if result.details["search"]["converged"]:
                found.append(self.deliver(result, scorer))
            elif found:
                break
            else:
                return [self.deliver(result, scorer)]
        if len(found) < n:
            warn_user(f"Only {len(found)} of the {n} counterfactuals were found. {why}")
        return found

    def scorer_of(self, explanation: Explanation, *, just_made: bool = False) -> Scorer:
        """A scorer that goes on from an explanation. One of another model is refused."""
        if not isinstance(explanation, Explanation):
            raise TypeError(
                f"Expected an Explanation, not {type(explanation).__name__}. Pass what explain() "
                "returned."
            )
        scorer = self.setup.scorer(Options.of(explanation.settings), self._passes.get(explanation))
        if not just_made:
            finish(scorer.check_same_model(explanation))
        return scorer
