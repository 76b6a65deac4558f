"""The form in which g-CFI counts each side of an edit.

Forms merge across edits, but never the two sides of one: is → was is not be → be.
"""

import unicodedata
from collections.abc import Callable, Container, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from cfi_widgets.arrays import Ints
from cfi_widgets.text.words import split_words, word_spans

_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_CURLY_APOSTROPHE = regex.compile(r"(?<=\w)’(?=\w)")
# The lemma of such a word has lost its negation.
_NEGATED = regex.compile(r"n't$|^n'|^(?:do|does|did|is|was|were|has|have|had)nt$")


class Wording(NamedTuple):
    phrases: list[str]
    old: Ints
    new: Ints
    """For each edit, its two sides among the phrases."""


def folded(phrase: str) -> str:
    """The same for every case and Unicode form of a phrase."""
    if phrase.isascii():
        return phrase.lower()
    return _composed(_composed(phrase).casefold())


def fold(typed: Wording) -> Wording:
    """An edit of case alone, such as good → GOOD, stays as it was typed."""
    phrases = [folded(phrase) for phrase in typed.phrases]
    forms = np.array(phrases, dtype=object)
    merged = forms[typed.old] == forms[typed.new]
    return _rewritten(typed, phrases, np.flatnonzero(merged), lambda old, new: (old, new))


def lemmatise(typed: Wording, language: str) -> Wording:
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
