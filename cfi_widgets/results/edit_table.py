"""Every edit of a corpus in flat arrays, which is what makes large corpora quick to aggregate.

Edits are counted by their case-folded words, or by their lemmas. Forms merge across edits, but
never the two sides of one: is → was is not be → be.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex
from numpy.typing import NDArray

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.results.explanation import EDIT_COLUMNS, Explanation
from cfi_widgets.results.ranking import best_first, rank_agreement, ranks
from cfi_widgets.text.words import split_words, word_spans

# Bounds the memory of comparing every two edits of many explanations at once.
_COMPARISONS_AT_ONCE = 4_000_000
_NO_EDIT = (None, None, np.nan)
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_CURLY_APOSTROPHE = regex.compile(r"(?<=\w)’(?=\w)")
# The lemma of such a word has lost its negation.
_NEGATED = regex.compile(r"n't$|^n'|^(?:do|does|did|is|was|were|has|have|had)nt$")


class Wording(NamedTuple):
    phrases: list[str]
    old: Ints
    new: Ints
    """For each edit, its two sides among the phrases."""

    def pairs(self) -> list[tuple[str, str]]:
        phrases = np.array(self.phrases, dtype=object)
        return list(zip(phrases[self.old].tolist(), phrases[self.new].tolist(), strict=True))


class EditTable:
    def __init__(self, explanations: Sequence[Explanation], labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self._explanations = explanations
        self._scores: dict[str, Floats] = {}
        texts: list[str] = []
        sizes = []
        for explanation in explanations:
            original, before = explanation.diff.original, len(texts)
            for change in explanation.diff.changes:
                if change.seen:
                    texts += original[change.segment][change.start : change.end], change.text
            sizes.append((len(texts) - before) // 2)
        self.sizes: Ints = np.array(sizes, dtype=np.int64)
        self.starts: Ints = np.cumsum(self.sizes) - self.sizes
        self.owner: Ints = np.repeat(np.arange(len(sizes)), self.sizes)

        codes, distinct = pd.factorize(np.array(texts, dtype=object))
        typed = Wording([" ".join(text.split()) for text in distinct], codes[::2], codes[1::2])
        self._typed = typed
        self._wordings: dict[str, Wording] = {}
        letters = pd.factorize(np.array([p.replace(" ", "") for p in typed.phrases], object))[0]
        self.changes_words = letters[typed.old] != letters[typed.new]

        place = {label: i for i, label in enumerate(labels)}
        self.source = np.array([place[e.source] for e in explanations], dtype=np.int64)
        self.target = np.array([place[e.target] for e in explanations], dtype=np.int64)
        self.predicted = np.array([place.get(e.predicted, -1) for e in explanations], np.int64)
        self.cut = np.array([e.cut for e in explanations], dtype=bool)
        self.flipped = (self.predicted == self.target) & (self.target != self.source)

    def wording(self, lemmatize: bool | str = False) -> Wording:
        """Each edit's sides, case-folded, or as lemmas of a language (True is English)."""
        language = lemmatize if isinstance(lemmatize, str) else "en" if lemmatize else ""
        if language not in self._wordings:
            typed = self._typed
            self._wordings[language] = _lemmatise(typed, language) if language else _fold(typed)
        return self._wordings[language]

    def scores(self, method: str) -> Floats:
        """Where a text has another method's scores in place of this one's, those."""
        if method not in self._scores:
            rows = (explanation.scores_for(method) for explanation in self._explanations)
            self._scores[method] = np.fromiter(chain.from_iterable(rows), float, len(self.owner))
        return self._scores[method]

    def weights(self, method: str) -> dict[tuple[str, str], float]:
        """The summed sizes of the scores of each pair of case-folded phrases."""
        weights: dict[tuple[str, str], float] = defaultdict(float)
        for pair, score in zip(self.wording().pairs(), self.scores(method).tolist(), strict=True):
            weights[pair] += abs(score)
        return weights

    def scored_by(self, method: str) -> NDArray[np.object_]:
        """For each explanation, whose its `scores` are."""
        return np.array([e.stand_ins.get(method, method) for e in self._explanations], object)

    def top_edits(self, method: str) -> pd.DataFrame:
        """For each explanation, the edit with the highest score."""
        tops: list[tuple[str | None, str | None, float]] = []
        for explanation in self._explanations:
            scores, diff = explanation.scores_for(method), explanation.diff
            edit = diff.describe(diff.edit_changes[best_first(scores)[0]]) if scores else None
            tops.append((edit.original, edit.replacement, max(scores)) if edit else _NO_EDIT)
        frame = pd.DataFrame(tops, columns=["top_original", "top_replacement", "top_score"])
        scored_by = self.scored_by(method)
        return frame if (scored_by == method).all() else frame.assign(top_method=scored_by)

    def to_frame(self, methods: Sequence[str]) -> pd.DataFrame:
        edits = (edit for explanation in self._explanations for edit in explanation.edits)
        values = [[getattr(edit, name) for name in EDIT_COLUMNS] for edit in edits]
        frame = pd.DataFrame(values, columns=EDIT_COLUMNS)
        frame.insert(0, "edit", np.arange(len(frame)) - self.starts[self.owner])
        for method in methods:
            frame[method] = self.scores(method)
            each = (ranks(explanation.scores_for(method)) for explanation in self._explanations)
            frame[f"{method}_rank"] = np.fromiter(chain.from_iterable(each), int, len(frame))
            if ((scored_by := self.scored_by(method)) != method).any():
                frame[f"{method}_method"] = scored_by[self.owner]
        return frame

    def agreement(self, a: str, b: str) -> pd.DataFrame:
        """Of the texts that have both methods' own scores."""
        own = (self.scored_by(a) == a) & (self.scored_by(b) == b)
        x, y = self.scores(a), self.scores(b)
        each = np.hstack(
            [np.empty((2, 0)), *(_correlations(x[at], y[at]) for at in self._blocks(own))]
        )
        x, y = x[own[self.owner]], y[own[self.owner]]
        each = each[:, ~np.isnan(each[0])]
        averaged = each.mean(1) if each.size else (np.nan, np.nan)
        return pd.DataFrame(
            [[*rank_agreement(x.tolist(), y.tolist()), len(x)], [*averaged, each.shape[1]]],
            index=["pooled", "averaged"],
            columns=["spearman", "kendall", "count"],
        )

    def _blocks(self, among: NDArray[np.bool_]) -> Iterator[Ints]:
        """The edits of explanations with equally many, two or more, a row for each explanation."""
        for size in np.unique(self.sizes[self.sizes > 1]):
            starts = self.starts[among & (self.sizes == size)]
            step = max(1, _COMPARISONS_AT_ONCE // size**2)
            for i in range(0, len(starts), step):
                yield starts[i : i + step, None] + np.arange(size)


def _correlations(x: Floats, y: Floats) -> Floats:
    """Spearman's rho and Kendall's tau-b of each row. SciPy would take a minute for 100,000."""

    def cosine(p: Floats, q: Floats) -> Floats:
        p, q = p.reshape(len(p), -1), q.reshape(len(q), -1)
        with np.errstate(invalid="ignore"):
            result: Floats = (p * q).sum(1) / np.sqrt((p * p).sum(1) * (q * q).sum(1))
        return result

    order_x, order_y = (np.sign(v[:, :, None] - v[:, None, :]) for v in (x, y))
    # An item's wins less its losses is twice its centred rank.
    return np.array([cosine(order_x.sum(2), order_y.sum(2)), cosine(order_x, order_y)])


def folded(phrase: str) -> str:
    """The same for every case and Unicode form of a phrase."""
    if phrase.isascii():
        return phrase.lower()
    return _composed(_composed(phrase).casefold())


def _fold(typed: Wording) -> Wording:
    """An edit of case alone, such as good → GOOD, stays as it was typed."""
    phrases = [folded(phrase) for phrase in typed.phrases]
    forms = np.array(phrases, dtype=object)
    merged = forms[typed.old] == forms[typed.new]
    return _rewritten(typed, phrases, np.flatnonzero(merged), lambda old, new: (old, new))


def _lemmatise(typed: Wording, language: str) -> Wording:
    """A word keeps its form where the edit's other side has another form of it."""
    lemma = _lemmatiser(language)
    # Dictionaries know "straße", and not its case-folded "strasse".
    words = cache(lambda phrase: frozenset(split_words(_composed(phrase).lower())))

    def in_lemmas(phrase: str, kept: Container[str] = ()) -> str:
        text = _composed(phrase).lower()
        for start, end in reversed(word_spans(text)):
            if (form := lemma(text[start:end])) not in kept:
                text = text[:start] + form + text[end:]
        return folded(text)

    def apart(old: str, new: str) -> tuple[str, str]:
        if folded(old) == folded(new):
            return old, new
        both = {*map(lemma, words(old))} & {*map(lemma, words(new))}
        return in_lemmas(old, both), in_lemmas(new, both)

    lemmas = [frozenset(map(lemma, words(phrase))) for phrase in typed.phrases]
    sides = zip(typed.old.tolist(), typed.new.tolist(), strict=True)
    overlap = [not lemmas[old].isdisjoint(lemmas[new]) for old, new in sides]
    return _rewritten(typed, list(map(in_lemmas, typed.phrases)), np.flatnonzero(overlap), apart)


def _rewritten(
    typed: Wording,
    phrases: Sequence[str],
    exceptions: Ints,
    rewrite: Callable[[str, str], tuple[str, str]],
) -> Wording:
    """With these phrases for the typed ones, but for some edits, whose sides go together."""
    wording = Wording(list(phrases), typed.old.copy(), typed.new.copy())
    for edit in exceptions.tolist():
        wording.old[edit], wording.new[edit] = len(wording.phrases), len(wording.phrases) + 1
        wording.phrases.extend(
            rewrite(typed.phrases[typed.old[edit]], typed.phrases[typed.new[edit]])
        )
    return wording


def _composed(phrase: str) -> str:
    # Only letters: NFKC would also turn "…" into three stops, and "²" into "2".
    letters = _LETTERS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), phrase)
    return _CURLY_APOSTROPHE.sub("'", letters)


def _lemmatiser(language: str) -> Callable[[str], str]:
    import simplemma

    try:
        simplemma.lemmatize("a", language)
    except ValueError:
        raise ValueError(
            f"There are no lemmas for the language {language!r}. Pass True for English, or a "
            "code that simplemma knows, such as 'fr'."
        ) from None
    return cache(
        lambda word: folded(word if _NEGATED.search(word) else simplemma.lemmatize(word, language))
    )
