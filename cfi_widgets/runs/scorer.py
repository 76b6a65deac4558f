"""Jobs that turn a diff into an explanation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cfi_widgets.arrays import sigmoid
from cfi_widgets.classifiers.pass_cache import PassCache
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.generators.protocol import Generator
from cfi_widgets.jobs.requests import Job, ask, counted, recorded
from cfi_widgets.methods import METHODS
from cfi_widgets.methods.case import Case, StepTrail
from cfi_widgets.methods.fewest import fewest_edits
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.ranking import best_first
from cfi_widgets.runs.default_methods import with_budget_for
from cfi_widgets.runs.judge import judged
from cfi_widgets.runs.options import Options
from cfi_widgets.text.diff import Diff

CUT_WARNING = "The model reads"
"""How the warning about a text that is too long starts."""
_STAGE = "Predicting"
# Wide enough for another device or half precision.
SAME_MODEL_TOLERANCE = 0.02
_UNSEEN = (
    "The texts differ only in ways that the model's tokenizer cannot see, such as case, spacing "
    "or characters that it does not know, so there is no edit to score."
)


def model_settings(classifier: Classifier) -> dict[str, object]:
    return {
        "model": classifier.name,
        "max_length": classifier.max_length,
        "multi_label": classifier.head.multi_label,
        "threshold": classifier.head.threshold,
    }


class Scorer:
    """Holds the passes of one explanation or one widget, so that none is made twice."""

    def __init__(
        self,
        passes: PassCache,
        generator: Generator,
        options: Options,
        judge: PassCache | None = None,
    ) -> None:
        self.passes = passes
        self.classifier = passes.classifier
        self.generator = generator
        self.options = options
        self.judge = judge

    def explain(
        self,
        diff: Diff,
        target: object,
        methods: Sequence[str],
        warnings: Sequence[str] = (),
        trail: StepTrail | None = None,
    ) -> Job[Explanation]:
        unscored = yield from self.predict(diff, target, warnings)
        return (yield from self.score(unscored, methods, trail))

    def predict(self, diff: Diff, target: object, warnings: Sequence[str] = ()) -> Job[Explanation]:
        """An explanation with both predictions and no scores yet."""
        case = yield from self.case(diff, target)
        head, cut = self.classifier.head, self.classifier.cut(diff)
        notes = self.classifier.notes([diff.original, diff.counterfactual])
        if self.options.output == "logit":
            notes += self.classifier.logit_notes(
                [case.original[case.target], case.counterfactual[case.target]]
            )
        warnings = [*self.classifier.warnings, *notes, *warnings]
        if diff.changes and not diff.edit_changes:
            warnings.append(_UNSEEN)
        if cut:
            warnings.append(
                f"{CUT_WARNING} {self.classifier.max_length} tokens, and the longer text has "
                f"{cut.tokens:,}, so the rest is cut. {len(cut.unread)} of the {case.size} edits "
                "were never read, and are marked. Shorten the text, or raise max_length if the "
                "model allows it."
            )
        return Explanation(
            source=head.classes[head.predicted(case.original, case.target)],
            predicted=head.classes[head.predicted(case.counterfactual, case.target)],
            target=head.classes[case.target],
            p_original=float(sigmoid(case.original[case.target])),
            p_counterfactual=float(sigmoid(case.counterfactual[case.target])),
            probabilities={
                "original": head.probabilities(case.original),
                "counterfactual": head.probabilities(case.counterfactual),
            },
            settings={**model_settings(self.classifier), **self.options.as_settings()},
            cut=cut is not None,
            warnings=tuple(warnings),
            diff=diff,
            unread=cut.unread if cut else (),
        )

    def score(
        self, explanation: Explanation, methods: Sequence[str], trail: StepTrail | None = None
    ) -> Job[Explanation]:
        """The explanation with the scores of these methods too, and with the judge's labels."""
        if self.judge and explanation.judgement is None:
            explanation = yield from judged(explanation, self.classifier, self.judge)
        case = yield from self.case(explanation.diff, explanation.target)
        case = replace(case, trail=trail)
        for name in (name for name in methods if name not in explanation.scores):
            job = METHODS[name](with_budget_for(name, methods, case))
            scored, passes = yield from counted(job, self.classifier.log_odds)
            details = {"passes": passes, **scored.details}
            settings = dict(explanation.settings)
            if scored.steps:
                settings["generator"] = self.generator.describe()
            explanation = replace(
                explanation,
                scores={**explanation.scores, name: tuple(scored.scores)},
                residual={**explanation.residual, name: scored.total - sum(scored.scores)},
                details={**explanation.details, name: details},
                steps=scored.steps or explanation.steps,
                warnings=explanation.warnings + scored.warnings,
                settings=settings,
            )
        return explanation

    def billed(self, job: Job[Explanation]) -> Job[Explanation]:
        """The job's explanation, which says how many requests it took if the model is served."""
        result, texts = yield from recorded(job, self.classifier.log_odds)
        count = self.classifier.requests_for(texts)
        if count is None:
            return result
        count += result.details.get("requests", {}).get("count", 0)
        return replace(result, details={**result.details, "requests": {"count": count}})

    def sparsify(self, explanation: Explanation) -> Job[Explanation]:
        """The unscored explanation of the fewest edits that were found to flip the label."""
        if explanation.source == explanation.target:
            raise ValueError(
                f"The original is already {explanation.target}, so no edit can flip it there. "
                "Choose another target."
            )
        case = yield from self.case(explanation.diff, explanation.target)
        scores = next(iter(explanation.scores.values()), [0.0] * case.size)
        search = fewest_edits(case, best_first(scores))
        (kept, guarantee), passes = yield from counted(search, self.classifier.log_odds)
        warning = (
            "The budget ended sparsify before every edit was tried, so fewer edits may do. "
            "Raise max_passes."
        )
        warnings = [warning] if guarantee == "budget" else []
        diff = case.diff if len(kept) == case.size else case.diff.subset(kept)
        result = yield from self.predict(diff, explanation.target, warnings)
        details = {"guarantee": guarantee, "kept": sorted(kept), "passes": passes}
        return replace(result, details={"sparsify": details}, row=explanation.row)

    def curve(
        self, explanation: Explanation, method: str, most: int
    ) -> Job[list[tuple[float, bool]]]:
        """The target's probability, and whether it is predicted, with the top 0, 1, 2… edits."""
        case = yield from self.case(explanation.diff, explanation.target)
        order = best_first(explanation.scores[method])[:most]
        rows = yield from case.log_odds((order[:k] for k in range(len(order) + 1)), "Top edits")
        holds = self.classifier.head.holds
        return [(float(sigmoid(row[case.target])), holds(row, case.target)) for row in rows]

    def check_same_model(self, explanation: Explanation) -> Job[None]:
        """Refuse an explanation that this classifier would not make, by fresh passes."""
        texts = [explanation.diff.original, explanation.diff.counterfactual]
        rows = yield from ask(self.classifier.log_odds, texts, _STAGE)
        for row, side in zip(rows, ("original", "counterfactual"), strict=True):
            head = self.classifier.head
            now = head.probabilities(row)
            then = {
                head.aliases.get(label, label): p
                for label, p in explanation.probabilities[side].items()
            }
            if now.keys() != then.keys() or any(
                abs(now[label] - then[label]) > SAME_MODEL_TOLERANCE for label in now
            ):
                raise ValueError(
                    f"This explanation was made with {explanation.settings.get('model')!r}, and "
                    "this explainer's model predicts otherwise for its texts. Explain them "
                    "again, or view it read-only with ExplanationWidget or CorpusWidget."
                )

    def case(self, diff: Diff, target: Any) -> Job[Case]:
        original, edited = yield from self.passes.log_odds(
            [diff.original, diff.counterfactual], _STAGE
        )
        head, options = self.classifier.head, self.options
        if target is None:
            raw = options.output == "logit" and bool(diff.changes)
            index = head.default_target(original, edited, raw=raw)
        else:
            index = head.index(target)
        return Case(
            diff=diff,
            passes=self.passes,
            original=original,
            counterfactual=edited,
            target=index,
            output=options.output,
            ig_steps=options.ig_steps,
            max_passes=options.max_passes,
            seed=options.seed,
            cost=lambda: self.generator.cost(diff.original, self.classifier.device),
        )
