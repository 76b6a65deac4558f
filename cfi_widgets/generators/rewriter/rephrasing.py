"""Put one word for a few: "have trouble liking" becomes "love".

No word of such a phrase has an opposite that would turn it. So each short stretch around the word
to blame is made a gap. Where the masked model expects one word there, the grammar stays whole.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cfi_widgets.generators.rewriter.clauses import SUBJECTS, Clause, Word, follows_hyphen
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.reading import Reader
from cfi_widgets.generators.rewriter.replacements import Replacements, is_adverb
from cfi_widgets.generators.word_choice import is_grammar_word
from cfi_widgets.jobs.requests import Job
from cfi_widgets.text.diff import Change

_BEFORE, _AFTER, _LONGEST = 3, 2, 4
# Merits are in the masked model's nats.
_EACH_WORD_LOST = 0.9
_REPEATED = 1.0
_OTHER_CLASS = 2.0
_LEANING = 3.0
_LEAST_MERIT = -6.0
_READ, _KEPT = 12, 4
# Of the furthest that the classifier leans on a clause.
_TURNED = 0.6
_OPENERS = ("a", "an", "the", "it's", "its", "i'm", "i've", "you'll", "that")


class Phrasing(NamedTuple):
    draft: Draft
    """The whole text with this phrasing."""
    merit: float


class Rephraser:
    def __init__(
        self, draft: Draft, reader: Reader, replacements: Replacements, heading: str
    ) -> None:
        """The `heading` tells the masked model what kind of text it is to write."""
        self._draft = draft
        self._reader = reader
        self._replacements = replacements
        self._heading = heading

    def phrasings(self, clause: Clause, index: int, scale: float) -> Job[list[Phrasing]]:
        """The best few that the classifier reads as the target's. `scale` is its furthest lean."""
        fills = yield from self._fills(clause, index)
        alone = yield from self._replacements.leans(clause.segment, [word for word, _ in fills])
        hopes = {
            phrasing: phrasing.merit + _LEANING * min(1, lean / scale)
            for (_, phrasing), lean in zip(fills, alone, strict=True)
        }
        best = sorted(hopes, key=lambda phrasing: -hopes[phrasing])[:_READ]
        leans = yield from self._reader.leans(
            clause.segment, [p.draft.clause(clause) for p in best]
        )
        return [p for p, lean in zip(best, leans, strict=True) if lean > _TURNED * scale][:_KEPT]

    def _fills(self, clause: Clause, index: int) -> Job[list[tuple[str, Phrasing]]]:
        words, text = clause.words, self._draft.original[clause.segment]
        spans = [span for span in _spans(words, index, text) if self._put(clause, *span, "word")]
        gaps = [self._draft.gap(clause.segment, words[i].start, words[j - 1].end) for i, j in spans]
        each_fits = yield from self._replacements.likeliest(
            gaps, words[index].folded, self._heading
        )
        said, fills = self._draft.new_words(unless_for=""), []
        for (first, stop), fits in zip(spans, each_fits, strict=True):
            lost = sum(not self._draft.changed(word) for word in words[first:stop]) - 1
            for new, fit in fits.items():
                merit = fit - _EACH_WORD_LOST * lost - _REPEATED * (new in said)
                # "Tightly written" must not become "bad written".
                merit -= _OTHER_CLASS * (is_adverb(words[stop - 1].folded) and not is_adverb(new))
                if merit < _LEAST_MERIT or any(new == word.folded for word in words[first:stop]):
                    continue
                if draft := self._put(clause, first, stop, new):
                    fills.append((new, Phrasing(draft, merit)))
        return fills

    def _put(self, clause: Clause, first: int, stop: int, new: str) -> Draft | None:
        """The changes within the stretch are taken back, with what they did to its "a" or "an"."""
        words = clause.words
        has_article = first > 0 and words[first - 1].folded in ("a", "an")
        stretch = Change(clause.segment, words[first - has_article].start, words[stop - 1].end, "")
        draft = self._draft.having(self._draft.outside(stretch))
        change = draft.replace(clause, first, stop, new)
        return draft.having([*draft.changes, change]) if change else None


def _spans(words: Sequence[Word], index: int, text: str) -> Iterator[tuple[int, int]]:
    """A stretch ends on a word that means something, and leaves its subject or "the" standing."""
    for first in range(max(0, index - _BEFORE), index + 1):
        for stop in range(index + 1, min(len(words), index + 1 + _AFTER, first + _LONGEST) + 1):
            stretch = words[first:stop]
            if any(word.is_name or word.folded in SUBJECTS for word in stretch):
                continue
            if stretch[0].folded in _OPENERS or is_grammar_word(stretch[-1].text):
                continue
            if not follows_hyphen(words, first, text) and not follows_hyphen(words, stop, text):
                yield first, stop
