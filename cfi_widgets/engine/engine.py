"""The way from a text to its explanation. Each step is a job, so a widget can run it in slices."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Self
from weakref import WeakKeyDictionary

from cfi_widgets.arrays import sigmoid
from cfi_widgets.classifiers.protocol import Classifier, PassCache
from cfi_widgets.engine.default_methods import Named, choose_methods, in_place_of_ig, usable_methods
from cfi_widgets.engine.judge import judged
from cfi_widgets.generators import offered_beside
from cfi_widgets.generators.protocol import Generator, Goal, UnsearchableError
from cfi_widgets.jobs.driver import finish
from cfi_widgets.jobs.requests import Job, ask, counted, recorded
from cfi_widgets.methods import METHODS
from cfi_widgets.methods.case import Case, Scored, StepTrail
from cfi_widgets.methods.fewest import fewest_edits
from cfi_widgets.methods.tigtec import trail_of
from cfi_widgets.methods.verify.verify import improves_on, verification
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.options import Options
from cfi_widgets.results.ranking import best_first
from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Diff, Piece
from cfi_widgets.text.editing import around_piece, replace_piece
from cfi_widgets.text.segments import Segments, with_segment
from cfi_widgets.text.units import edits_by_step, regroup
from cfi_widgets.warn import (
    Caveat,
    ConvergenceWarning,
    DataWarning,
    ModelWarning,
    TruncationWarning,
    reason_of,
)

# Wide enough for another device or half precision.
SAME_MODEL_TOLERANCE = 0.02
_PASSES_TO_VERIFY = 1_024
_PREDICTING, _SUGGESTING = "Predicting", "Suggesting"
_UNSEEN = DataWarning.about(
    "unseen",
    "The texts differ only in ways that the model's tokenizer cannot see, such as case, spacing "
    "or characters that it does not know, so there is no edit to score.",
)
_SHAPLEY_STANDS_IN = ModelWarning.about(
    "ig",
    "IG-CFI cannot account for the change on this text, as when a cut moves words in or out. So "
    "its scores are Shapley values, from real texts.",
)
_NOT_THE_FEWEST = ConvergenceWarning.about(
    "sparsify",
    "The budget ended sparsify before every edit was tried, so fewer edits may do. Raise "
    "max_passes.",
)


Watcher = Callable[[Job[Any], Explanation, Sequence[str]], Job[Any]]
"""Passes on a step of scoring, given the explanation so far and the methods that it is to get."""
_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda job, *_: job)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


class Engine:
    """A classifier, a generator and a judge, with the passes that they have made for one text.

    A model may be trained between two texts, so each gets an engine of its own from `anew`.
    """

    def __init__(
        self, classifier: Classifier, generator: Generator, judge: Classifier | None = None
    ) -> None:
        self.classifier = classifier
        self.generator = generator
        self.judge = judge
        self.needs_judge = False
        """Whether a judge's error is raised, so that a long run can try the row again."""
        self.tokenize = classifier.tokenize
        self.passes = PassCache(classifier)
        self._judges_passes = PassCache(judge) if judge else None
        # All engines of an explainer share these two.
        self._offered: list[Generator] = []
        self._made: WeakKeyDictionary[Explanation, PassCache] = WeakKeyDictionary()

    def anew(self, after: Explanation | None = None) -> Self:
        """The same models with no passes, or with those that made an explanation."""
        engine = object.__new__(type(self))
        Engine.__init__(engine, self.classifier, self.generator, self.judge)
        engine.passes = self._made.get(after, engine.passes) if after else engine.passes
        engine._offered, engine._made = self._offered, self._made
        return engine

    def resume(self, explanation: Explanation) -> Self:
        """An engine that goes on from an explanation's passes. Another model's is refused."""
        if not isinstance(explanation, Explanation):
            raise TypeError(
                f"Expected an Explanation, not {type(explanation).__name__}. Pass what explain() "
                "returned."
            )
        texts = [explanation.diff.original, explanation.diff.counterfactual]
        rows = finish(ask(self.classifier.log_odds, texts, _PREDICTING))
        for row, side in zip(rows, ("original", "counterfactual"), strict=True):
            now, then = self.classifier.head.probabilities(row), explanation.probabilities[side]
            if now.keys() != then.keys():
                cause = f"has the labels {list(now)} for its {list(then)} (labels= names them)"
            elif any(abs(now[label] - then[label]) > SAME_MODEL_TOLERANCE for label in now):
                cause = "predicts otherwise for its texts"
            else:
                continue
            raise ValueError(
                f"This explanation was made with {explanation.settings.get('model')!r}, and this "
                f"explainer's model {cause}. Explain them again, or view it read-only with "
                "ExplanationWidget or CorpusWidget."
            )
        return self.anew(explanation)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the models from what the user gave."""
        return _loaded, (self.classifier.reload, self.generator, self.judge and self.judge.reload)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.classifier.head.classes

    @property
    def methods(self) -> tuple[str, ...]:
        return usable_methods(self.classifier)

    @property
    def generators(self) -> list[Generator]:
        """Those that the editor offers, the explainer's own first."""
        if not self._offered:
            self._offered += [self.generator, *offered_beside(self.generator)]
        return self._offered

    def choose_methods(self, methods: object = None, *, searches: bool = False) -> tuple[str, ...]:
        has_steps = searches and self.generator.has_steps
        return choose_methods(methods, self.classifier, has_steps=has_steps)

    def deliver(self, job: Job[Explanation], told: Sequence[str] = ()) -> Explanation:
        """Run a job for the user, and give its warnings but for those that they were `told`."""
        return self._hand_over(finish(self.counting_requests(job)), told)

    def explain(
        self,
        original: Segments,
        counterfactual: Segments | None,
        target: object,
        methods: Sequence[str],
        options: Options,
    ) -> Job[Explanation]:
        """The whole way from texts to scores. A counterfactual that is absent is searched for."""
        if counterfactual is None:
            return (yield from self.find(original, target, methods, options))
        diff, caveats = align(original, counterfactual, self.tokenize, options.unit)
        return (yield from self.explain_diff(diff, target, methods, options, caveats))

    def explain_diff(
        self,
        diff: Diff,
        target: object,
        methods: Sequence[str],
        options: Options,
        caveats: Sequence[Caveat] = (),
        trail: StepTrail | None = None,
    ) -> Job[Explanation]:
        unscored = yield from self.predict(diff, target, options, caveats)
        return (yield from self.score(unscored, methods, trail))

    def find(
        self,
        original: Segments,
        target: object,
        methods: Sequence[str],
        options: Options,
        earlier: Sequence[Explanation] = (),
        generator: int = 0,
    ) -> Job[Explanation]:
        """Explain a counterfactual that differs from the `earlier` ones, by one of `generators`."""
        if generator:
            other = self.anew()
            other.passes, other.generator = self.passes, self.generators[generator]
            return (yield from other.find(original, target, methods, options, earlier))
        case = yield from self.case(Diff(original), target, options)
        locked, budget = options.locked, options.max_passes
        goal = Goal(original, case.target, self.passes, locked, budget, earlier, options.seed)
        if self.classifier.head.holds(case.original, case.target):
            raise UnsearchableError(
                f"The text is already {goal.label}. Choose another target to search for."
            )
        found = yield from self.generator.find(goal)
        diff = found.diff
        trail = None if found.order is None else trail_of(diff, found.order, "search")
        if options.unit != "word":
            diff = regroup(diff, options.unit, self.tokenize)
            trail = trail and replace(trail, edits=edits_by_step(diff, trail.texts, self.tokenize))
        explanation = yield from self.predict(diff, goal.label, options, found.warnings)
        search = {"passes": found.passes, "converged": found.accepted, **found.details}
        settings = {**explanation.settings, "generator": self.generator.describe()}
        explanation = replace(explanation, details={"search": search}, settings=settings)
        return (yield from self.score(explanation, methods, trail))

    def alternatives(
        self, original: Segments, target: object, methods: Sequence[str], options: Options, n: int
    ) -> list[Explanation]:
        """Up to `n` counterfactuals, or else one best attempt. A late error loses none."""
        found: list[Explanation] = []
        why = "Raise max_passes, or widen the generator's search, for more."
        while len(found) < n:
            try:
                job = self.find(original, target, methods, options, found)
                result = finish(self.counting_requests(job))
            except Exception as error:
                if not found:
                    raise
                why = f"The search for another failed. {reason_of(error)}"
                break
            if result.details["search"]["converged"]:
                found.append(self._hand_over(result))
            elif found:
                break
            else:
                return [self._hand_over(result)]
        if len(found) < n:
            ConvergenceWarning.warn(
                f"Only {len(found)} of the {n} counterfactuals were found. {why}"
            )
        return found

    def predict(
        self, diff: Diff, target: object, options: Options, caveats: Sequence[Caveat] = ()
    ) -> Job[Explanation]:
        """An explanation with both predictions and no scores yet."""
        case, classifier = (yield from self.case(diff, target, options)), self.classifier
        head, cut = classifier.head, classifier.cut(diff)
        rows = case.original, case.counterfactual
        ends = [row[c] for c in (case.target, case.against) if c is not None for row in rows]
        warnings = [
            *classifier.warnings,
            *classifier.notes([diff.original, diff.counterfactual]),
            *(classifier.logit_notes(ends) if options.output != "probability" else ()),
            *caveats,
        ]
        if diff.changes and not diff.edit_changes:
            warnings.append(_UNSEEN)
        if cut:
            message = (
                f"The model reads {classifier.max_length} tokens, and the longer text has "
                f"{cut.tokens:,}, so the rest is cut. {len(cut.unread)} of the {case.size} edits "
                "were never read, and are marked. Shorten the text, or raise max_length if the "
                "model allows it."
            )
            warnings.append(TruncationWarning.about("model", message))
        return Explanation(
            source=head.classes[head.predicted(case.original, case.target)],
            predicted=head.classes[head.predicted(case.counterfactual, case.target)],
            target=head.classes[case.target],
            p_original=float(sigmoid(ends[0])),
            p_counterfactual=float(sigmoid(ends[1])),
            probabilities={
                "original": head.probabilities(case.original),
                "counterfactual": head.probabilities(case.counterfactual),
            },
            settings={**classifier.describe(), **options.as_settings()},
            cut=cut is not None,
            warnings=tuple(warnings),
            diff=diff,
            unread=cut.unread if cut else (),
        )

    def score(
        self, explanation: Explanation, methods: Sequence[str], trail: StepTrail | None = None
    ) -> Job[Explanation]:
        """The explanation with the scores of these methods too, and with the judge's labels."""
        watch = _watcher.get()
        if self._judges_passes and explanation.judgement is None and not explanation.judge_failed:
            asking = judged(
                explanation, self.classifier, self._judges_passes, may_fail=not self.needs_judge
            )
            explanation = yield from watch(asking, explanation, methods)
        case = replace((yield from self._case_of(explanation)), trail=trail)
        by_default = not isinstance(methods, Named)
        for name in methods:
            if name in explanation.scores:
                continue
            job = METHODS[name](in_place_of_ig(case) if by_default and name == "shapley" else case)
            job = watch(job, explanation, methods)
            scored, passes = yield from counted(job, self.classifier.log_odds)
            explanation = self._with_scores(explanation, name, scored, passes)
            if by_default and not scored.accounts:
                explanation = _shapley_first((yield from self.score(explanation, ["shapley"])))
        return explanation

    def verify(self, explanation: Explanation, max_passes: int | None) -> Job[Explanation]:
        """The explanation with findings and Shapley values. Only new passes count to the budget."""
        case = yield from self._case_of(explanation)
        budget = max_passes or case.max_passes or _PASSES_TO_VERIFY
        job = verification(case, budget, explanation.scores)
        (findings, shapley), passes = yield from counted(job, self.classifier.log_odds)
        details = {**explanation.details, "verify": {"passes": passes}}
        verified = replace(explanation, findings=findings, details=details)
        before = explanation.details.get("shapley")
        if before and not improves_on(before, shapley.details):
            return verified
        passes += before["passes"] if before else 0
        return self._with_scores(verified, "shapley", shapley, passes)

    def sparsify(self, explanation: Explanation) -> Job[Explanation]:
        """The unscored explanation of the fewest edits that were found to flip the label."""
        if explanation.source == explanation.target:
            raise ValueError(
                f"The original is already {explanation.target}, so no edit can flip it there. "
                "Choose another target."
            )
        case = yield from self._case_of(explanation)
        scores = next(iter(explanation.scores.values()), [0.0] * case.size)
        search = fewest_edits(case, best_first(scores))
        (kept, guarantee), passes = yield from counted(search, self.classifier.log_odds)
        caveats = [_NOT_THE_FEWEST] if guarantee == "budget" else []
        diff = case.diff if len(kept) == case.size else case.diff.subset(kept)
        result = yield from self.predict(diff, explanation.target, explanation.options, caveats)
        details = {"guarantee": guarantee, "kept": sorted(kept), "passes": passes}
        return replace(result, details={"sparsify": details}, row=explanation.row)

    def curve(
        self, explanation: Explanation, method: str, most: int
    ) -> Job[list[tuple[float, bool]]]:
        """The target's probability, and whether it is predicted, with the top 0, 1, 2… edits."""
        case = yield from self._case_of(explanation)
        order = best_first(explanation.scores[method])[:most]
        rows = yield from case.log_odds((order[:k] for k in range(len(order) + 1)), "Top edits")
        holds = self.classifier.head.holds
        return [(float(sigmoid(row[case.target])), holds(row, case.target)) for row in rows]

    def suggest(self, diff: Diff, piece: Piece, target: str) -> Job[list[tuple[str, float]]]:
        """Other words for a piece, each with the target probability that it would give."""
        shown = piece.new.strip() or piece.old.strip()
        if not shown[:1].isalnum():
            return []
        left, right = around_piece(diff, piece)
        text = with_segment(diff.counterfactual, piece.segment, left + shown + right)
        place = piece.segment, len(left), len(left + shown)
        words = yield from self.generator.suggest(text, place, self.passes, _SUGGESTING)
        texts = [replace_piece(diff, piece, word).counterfactual for word in words]
        rows = yield from self.passes.log_odds(texts, _SUGGESTING)
        column = self.classifier.head.index(target)
        scored = [(w, float(sigmoid(row[column]))) for w, row in zip(words, rows, strict=True)]
        return sorted(scored, key=lambda item: -item[1])

    def counting_requests(self, job: Job[Explanation]) -> Job[Explanation]:
        """The job's explanation, which says how many requests it took if the model is served."""
        result, texts = yield from recorded(job, self.classifier.log_odds)
        if not self.classifier.is_served:
            return result
        count = self.classifier.requests_for(texts)
        count += result.details.get("requests", {}).get("count", 0)
        return replace(result, details={**result.details, "requests": {"count": count}})

    def case(self, diff: Diff, target: object, options: Options) -> Job[Case]:
        """What a method is given."""
        texts = [diff.original, diff.counterfactual]
        original, edited = yield from self.passes.log_odds(texts, _PREDICTING)
        head = self.classifier.head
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
            against=head.rival(original, edited, index) if options.output == "margin" else None,
        )

    def _case_of(self, explanation: Explanation) -> Job[Case]:
        return self.case(explanation.diff, explanation.target, explanation.options)

    def _with_scores(
        self, explanation: Explanation, method: str, scored: Scored, passes: int
    ) -> Explanation:
        others = (caveat for caveat in explanation.warnings if caveat.topic != method)
        generator = {"generator": self.generator.describe()} if scored.steps else {}
        return replace(
            explanation,
            scores={**explanation.scores, method: tuple(scored.scores)},
            residual={**explanation.residual, method: scored.total - sum(scored.scores)},
            details={**explanation.details, method: {"passes": passes, **scored.details}},
            steps=scored.steps or explanation.steps,
            warnings=(*others, *scored.warnings),
            settings={**explanation.settings, **generator},
        )

    def _hand_over(self, explanation: Explanation, told: Sequence[str] = ()) -> Explanation:
        """While an explanation lives, sparsify, verify and a widget reuse its passes."""
        self._made.pop(explanation, None)
        self._made[explanation] = self.passes
        for caveat in explanation.warnings:
            if caveat not in (*told, *self.classifier.warnings):
                caveat.warn()
        return explanation


def _shapley_first(explanation: Explanation) -> Explanation:
    scores, details = explanation.scores, explanation.details
    return replace(
        explanation,
        scores={"shapley": scores["shapley"], **scores},
        details={**details, "ig": {**details["ig"], "stand_in": "shapley"}},
        warnings=(*(c for c in explanation.warnings if c.topic != "ig"), _SHAPLEY_STANDS_IN),
    )


def _loaded(
    classifier: Callable[[], Classifier],
    generator: Generator,
    judge: Callable[[], Classifier] | None,
) -> Engine:
    """The same models behind new locks. In a fork, nobody would release the old ones."""
    generator = copy.copy(generator)
    generator.models = copy.copy(generator.models)
    return Engine(classifier(), generator, judge() if judge else None)
