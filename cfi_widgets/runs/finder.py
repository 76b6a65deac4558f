"""Jobs that find counterfactuals and replacement words with TIGTEC."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cfi_widgets.classifiers.attention import Place
from cfi_widgets.classifiers.head import sigmoid
from cfi_widgets.classifiers.requests import Job
from cfi_widgets.generation.proposals import propose
from cfi_widgets.generation.search import DEFAULT_PASSES, Candidate, Search, diff_of
from cfi_widgets.generation.wording import replaceable_spans
from cfi_widgets.methods.tigtec import history_of
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.runs.scorer import Scorer
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.editing import around_piece, replace_piece
from cfi_widgets.text.pieces import Piece
from cfi_widgets.text.segments import Segments, with_segment

_SUGGESTIONS = 12
_SUGGESTING = "Suggesting"
# An alternative first looks at other words than the earlier ones did, for this share of its
# budget, and is kept if it needs at most so many more edits.
_ELSEWHERE_SHARE = 10
_ELSEWHERE_EXTRA_EDITS = 1


class UnsearchableError(ValueError):
    """The fault lies with this text, and says nothing about others."""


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
        """Explain a counterfactual that uses no replacement of the `earlier` ones."""
        scorer = self.scorer
        words = self._replaceable(original)
        case = yield from scorer.case(Diff(original), target)
        label = scorer.classifier.head.classes[case.target]
        if scorer.classifier.head.holds(case.original, case.target):
            raise UnsearchableError(
                f"The text is already {label}. Choose another target to search for."
            )
        search = Search(
            original,
            case.target,
            scorer.generator._settings,
            scorer.passes,
            scorer.generator._masked_model(scorer.classifier.device),
            case.cost(),
            scorer.options.max_passes or DEFAULT_PASSES,
        )
        found = yield from _unlike(earlier, search, words)
        accepted = search.accepts(found.log_odds)
        diff = diff_of(original, found.path)
        warnings = [] if accepted else [_best_attempt(search, found, label)]
        explanation = yield from scorer.predict(diff, label, warnings)
        details = {"passes": search.spent, "converged": accepted, "importance": search.importance}
        explanation = replace(
            explanation,
            details={"search": details},
            settings={**explanation.settings, "generator": scorer.generator._description()},
        )
        order = [diff.changes.index(change) for change in found.path]
        return (yield from scorer.score(explanation, methods, history_of(diff, order, "search")))

    def suggest(self, diff: Diff, piece: Piece, target: str) -> Job[list[tuple[str, float]]]:
        """The masked model's words for a piece, each with the target probability it would give."""
        scorer = self.scorer
        shown = piece.new.strip() or piece.old.strip()
        if not shown[:1].isalnum():
            return []
        left, right = around_piece(diff, piece)
        text = with_segment(diff.counterfactual, piece.segment, left + shown + right)
        (words,) = yield from propose(
            scorer.generator._masked_model(scorer.classifier.device),
            text,
            [(piece.segment, len(left), len(left + shown))],
            _SUGGESTIONS,
            scorer.classifier.tokenize,
            _SUGGESTING,
        )
        texts = [replace_piece(diff, piece, word).counterfactual for word in words]
        rows = yield from scorer.passes.log_odds(texts, _SUGGESTING)
        column = scorer.classifier.head.index(target)
        scored = [(w, float(sigmoid(row[column]))) for w, row in zip(words, rows, strict=True)]
        return sorted(scored, key=lambda item: -item[1])

    def _replaceable(self, original: Segments) -> list[Place]:
        words = [
            (segment, *span)
            for segment, text in enumerate(original)
            for span in replaceable_spans(text, self.scorer.options.locked)
        ]
        if not words:
            raise UnsearchableError(
                "The text has no word to replace: all of it is punctuation, markup or locked. "
                "Unlock a word, or write the counterfactual yourself."
            )
        return words


def _unlike(earlier: Sequence[Explanation], search: Search, words: list[Place]) -> Job[Candidate]:
    edits = [edit for explanation in earlier for edit in explanation.edits]
    avoid = {edit.replacement.casefold() for edit in edits}
    if edits:
        used = {(edit.segment, edit.start, edit.end) for edit in edits}
        elsewhere = [word for word in words if word not in used]
        found = yield from search.run(elsewhere, avoid, search.budget // _ELSEWHERE_SHARE)
        most = min(len(explanation.edits) for explanation in earlier) + _ELSEWHERE_EXTRA_EDITS
        if search.accepts(found.log_odds) and len(found.path) <= most:
            return found
    return (yield from search.run(words, avoid, search.budget))


def _best_attempt(search: Search, found: Candidate, label: str) -> str:
    reached = float(sigmoid(found.log_odds[search.target]))
    if search.spent >= search.budget:
        cause, mend = f"within its budget of {search.budget:,} passes", "Raise max_passes or topk"
    else:
        cause, mend = "among all the words it may change", "Unlock words, raise topk or mask_div"
    return (
        f"The search found no text that is {label} with a probability of {search.needed:.2f} "
        f"{cause}; this is its best attempt, at {reached:.2g}. {mend}, lower margin, or fit the "
        "generator to your texts."
    )
