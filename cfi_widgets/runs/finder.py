"""Jobs that get counterfactuals and replacement words from a generator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cfi_widgets.arrays import sigmoid
from cfi_widgets.generators.protocol import Brief, UnsearchableError
from cfi_widgets.jobs.requests import Job
from cfi_widgets.methods.tigtec import trail_of
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.runs.scorer import Scorer
from cfi_widgets.text.align import align
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.editing import around_piece, replace_piece
from cfi_widgets.text.pieces import Piece
from cfi_widgets.text.segments import Segments, with_segment
from cfi_widgets.text.steps import edits_by_step
from cfi_widgets.text.units import regroup

_SUGGESTING = "Suggesting"


def explain_pair(
    scorer: Scorer,
    original: Segments,
    counterfactual: Segments | None,
    target: object,
    methods: Sequence[str],
) -> Job[Explanation]:
    """The whole way from texts to scores. A counterfactual that is absent is searched for."""
    if counterfactual is None:
        return (yield from Finder(scorer).find(original, target, methods))
    tokenize, unit = scorer.classifier.tokenize, scorer.options.unit
    diff, notes = align(original, counterfactual, tokenize, unit)
    return (yield from scorer.explain(diff, target, methods, notes))


@dataclass(frozen=True)
class Finder:
    scorer: Scorer

    def find(
        self,
        original: Segments,
        target: object,
        methods: Sequence[str],
        earlier: Sequence[Explanation] = (),
    ) -> Job[Explanation]:
        """Explain a counterfactual that differs from the `earlier` ones."""
        scorer, options = self.scorer, self.scorer.options
        case = yield from scorer.case(Diff(original), target)
        brief = Brief(
            original, case.target, scorer.passes, options.locked, options.max_passes, earlier
        )
        if scorer.classifier.head.holds(case.original, case.target):
            raise UnsearchableError(
                f"The text is already {brief.label}. Choose another target to search for."
            )
        found = yield from scorer.generator.find(brief)
        diff = found.diff
        trail = None if found.order is None else trail_of(diff, found.order, "search")
        if options.unit != "word":
            diff = regroup(diff, options.unit, scorer.classifier.tokenize)
            if trail:
                steps = edits_by_step(diff, trail.texts, scorer.classifier.tokenize)
                trail = replace(trail, edits=steps)
        explanation = yield from scorer.predict(diff, brief.label, found.warnings)
        explanation = replace(
            explanation,
            details={
                "search": {"passes": found.passes, "converged": found.accepted, **found.details}
            },
            settings={**explanation.settings, "generator": scorer.generator.describe()},
        )
        return (yield from scorer.score(explanation, methods, trail))

    def suggest(self, diff: Diff, piece: Piece, target: str) -> Job[list[tuple[str, float]]]:
        """Other words for a piece, each with the target probability that it would give."""
        scorer = self.scorer
        shown = piece.new.strip() or piece.old.strip()
        if not shown[:1].isalnum():
            return []
        left, right = around_piece(diff, piece)
        text = with_segment(diff.counterfactual, piece.segment, left + shown + right)
        place = piece.segment, len(left), len(left + shown)
        words = yield from scorer.generator.suggest(text, place, scorer.passes, _SUGGESTING)
        texts = [replace_piece(diff, piece, word).counterfactual for word in words]
        rows = yield from scorer.passes.log_odds(texts, _SUGGESTING)
        column = scorer.classifier.head.index(target)
        scored = [(w, float(sigmoid(row[column]))) for w, row in zip(words, rows, strict=True)]
        return sorted(scored, key=lambda item: -item[1])
