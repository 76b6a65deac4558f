"""The generator that users configure."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from cfi_widgets.arguments import check_count, check_number
from cfi_widgets.arrays import sigmoid
from cfi_widgets.generators.language_models import DEFAULT_ENCODER, LanguageModels
from cfi_widgets.generators.protocol import Found, Generator, Goal
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.moves import Moves
from cfi_widgets.generators.rewriter.reading import STAGE, OutOfPassesError, Reader
from cfi_widgets.generators.rewriter.replacements import Replacements
from cfi_widgets.generators.rewriter.revision import Revision
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.words import split_words
from cfi_widgets.warn import Caveat, ConvergenceWarning

_DEFAULT_PASSES = 10_000


class Rewriter(Generator):
    """Finds counterfactuals by turning everything in a text that argues for its present label.

    It replaces, deletes and inserts words and short phrases, and leaves the rest as typed. Use it
    for a text whose meaning changes, and `TIGTEC` for the smallest flip.

    Args:
        masked_model: Proposes words. A name, a folder, a model, a (model, tokenizer) pair or a
            fill-mask pipeline. A name loads on first use, on the classifier's device.
        encoder: Measures similarity for TIGTEC-CFI, and is loaded only for that. A name, an
            object with `encode`, or a function from a list of texts to vectors.
        confidence: Once the clear arguments are turned, it goes on to weaker ones until the
            target has this probability. A flip that stays below it still counts.
        topk: How many words the classifier reads for each gap.

    Example:
        >>> explainer = Explainer(generator=Rewriter())
        >>> explainer.explain("Dull, badly acted and far too long.").counterfactual
        'Bright, nicely acted and funny.'
    """

    title = "Rewriter"

    def __init__(
        self,
        *,
        masked_model: Any = "answerdotai/ModernBERT-base",
        encoder: Any = DEFAULT_ENCODER,
        confidence: float = 0.95,
        topk: int = 20,
    ) -> None:
        self._confidence = check_number("confidence", confidence, below=1)
        self._topk = check_count("topk", topk)
        self.models = LanguageModels(masked_model, encoder)

    def describe(self) -> Mapping[str, object]:
        return {**self.models.names(), "confidence": self._confidence, "topk": self._topk}

    def load(self, device: str | None) -> None:
        self.models.masked_model(device)

    def find(self, goal: Goal) -> Job[Found]:
        classifier = goal.passes.classifier
        draft = Draft(goal.original, goal.replaceable())
        (original,) = yield from goal.passes.log_odds([goal.original], STAGE)
        reader = Reader(goal, draft, original, goal.max_passes or _DEFAULT_PASSES)
        avoid = _used_words(goal.earlier)
        replacements = Replacements(
            self.models.masked_model(classifier.device), draft, reader, avoid
        )
        revision = Revision(
            draft, reader, replacements, Moves(draft, replacements, avoid, self._topk)
        )
        cause, mend = "among all the words it may change", "Unlock words, raise topk"
        try:
            yield from revision.run(self._confidence)
        except OutOfPassesError:
            cause, mend = f"within its budget of {reader.budget:,} passes", "Raise max_passes"
        accepted = False
        with suppress(OutOfPassesError):
            accepted = yield from reader.is_target()
        warnings: tuple[Caveat, ...] = ()
        if not accepted:
            log_odds, draft.changes = reader.closest
            accepted = yield from reader.is_target()
        if not accepted:
            message = (
                f"The search found no text that is {goal.label} {cause}; this is its best "
                f"attempt, at {float(sigmoid(log_odds)):.2g}. {mend}, or try TIGTEC."
            )
            warnings = (ConvergenceWarning.about("search", message),)
        diff = draft.diff()
        order = [diff.changes.index(change) for change in draft.changes]
        return Found(diff, accepted, reader.spent, order, warnings=warnings)


def _used_words(earlier: Sequence[Explanation]) -> set[str]:
    """The words that earlier results brought in. "" bars deletions, if one had nothing else."""
    used: set[str] = set()
    for explanation in earlier:
        new = {
            word
            for edit in explanation.edits
            for word in split_words(edit.replacement.casefold())
            if word not in ("a", "an", *split_words(edit.original.casefold()))
        }
        used |= new or {""}
    return used
