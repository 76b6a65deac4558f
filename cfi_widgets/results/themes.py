"""Edits grouped by meaning, and what a group is called. `engine/themes.py` finds the groups.

A theme holds words, not places in a corpus. So it stays valid in any selection of the rows, and a
text that is edited later joins the themes that already hold its pairs of words.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np
import pandas as pd
import regex

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.results.edit_table import Wording

Pair = tuple[str, str]

_NAME_PHRASES, _NAME_LENGTH = 3, 30
# An edit may hold only a piece of a <br />.
_MARKUP = regex.compile(r"</?\p{L}[^<>]*>|&#?\w+;|\bbr\b")
_WORD = regex.compile(r"\p{Sc}?[\w\p{So}]+(?:(?:['-]|(?<=\d)[.,:/](?=\d))[\w\p{So}]+)*")
_WORDLESS = ("(punctuation)", "(markup)")


@dataclass(frozen=True)
class Theme:
    name_a: str
    name_b: str
    pairs: tuple[Pair, ...]
    """Case-folded phrases, in the order of the names. An edit belongs in either direction."""
    key: str = ""
    """The same in every part of a corpus, whose names may quote only that part's rows."""

    def __post_init__(self) -> None:
        # In version 2 files, parts have the names of the whole.
        object.__setattr__(self, "key", self.key or digest((self.name_a, self.name_b)))


def digest(content: object) -> str:
    return blake2b(ascii(content).encode(), digest_size=8).hexdigest()


def theme_numbers(words: Wording, themes: Sequence[Theme]) -> Ints:
    """For each edit, twice its theme's index, plus one if it goes from side b to side a.

    An edit that no theme holds is a theme of its own.
    """
    numbers = {pair: 2 * i for i, theme in enumerate(themes) for pair in theme.pairs}
    found = [
        numbers[b, a] + 1
        if (b, a) in numbers
        else numbers.setdefault((a, b), 2 * (len(themes) + len(numbers)))
        for a, b in words.pairs()
    ]
    return np.array(found, dtype=np.int64)


def narrowed(themes: Iterable[Theme], weights: Mapping[Pair, float]) -> tuple[Theme, ...]:
    """The themes of these pairs alone, named after the weightiest of them."""
    used = {*weights, *(pair[::-1] for pair in weights)}
    kept = [replace(t, pairs=tuple(p for p in t.pairs if p in used)) for t in themes]
    kept = [theme for theme in kept if theme.pairs]
    pairs = [pair for theme in kept for pair in theme.pairs]
    numbers = np.repeat(np.arange(len(kept)), [len(theme.pairs) for theme in kept])
    scores = np.array([weights.get(pair, 0.0) + weights.get(pair[::-1], 0.0) for pair in pairs])
    phrases, sides = alphabetical([bare(phrase) for pair in pairs for phrase in pair])
    a, b = (side_names(numbers, sides[side::2], scores, phrases) for side in (0, 1))
    names = told_apart(zip(a, b, strict=True), [None] * len(kept))
    return tuple(Theme(*name, t.pairs, t.key) for name, t in zip(names, kept, strict=True))


def alphabetical(words: list[str]) -> tuple[list[str], Ints]:
    """The distinct words in order, and the place of each given one among them."""
    distinct = sorted(set(words))
    places = {word: i for i, word in enumerate(distinct)}
    return distinct, np.array([places[word] for word in words], dtype=np.int64)


def bare(phrase: str) -> str:
    """Its words alone."""
    unmarked = _MARKUP.sub(" ", phrase)
    words = " ".join(_WORD.findall(unmarked))
    return words or (phrase and _WORDLESS[unmarked != phrase])


def side_names(groups: Ints, sides: Ints, scores: Floats, phrases: Sequence[str]) -> list[str]:
    """For each group in rising order, its weightiest phrases. `sides` index the `bare` phrases."""
    # Where no edit has a score, the commonest phrase leads.
    weights = pd.Series(np.abs(scores) + 1e-9).groupby([groups, sides]).sum()
    shares = weights / weights.groupby(level=0).transform("sum")
    ranked: dict[int, list[tuple[float, str]]] = defaultdict(list)
    for (group, side), share in zip(shares.index.tolist(), shares.tolist(), strict=True):
        phrase = phrases[side]
        # A long phrase says less than a word does, and marks say nothing unless they outweigh all.
        worth = share > 1 / 2 if phrase in _WORDLESS else share / (phrase.count(" ") + 1) ** 2
        ranked[group].append((-worth, phrase))
    return [_name([phrase for _, phrase in sorted(weighted)]) for weighted in ranked.values()]


def _name(phrases: Sequence[str]) -> str:
    shown = [phrases[0]]
    for phrase in phrases[1 : 3 * _NAME_PHRASES]:
        adds = phrase not in _WORDLESS and not any(f" {s} " in f" {phrase} " for s in shown)
        if adds and len(shown) < _NAME_PHRASES and len(", ".join([*shown, phrase])) <= _NAME_LENGTH:
            shown.append(phrase)
    return ", ".join(shown) + "…" * (len(shown) < len(phrases))


def told_apart(names: Iterable[Pair], places: Iterable[Hashable]) -> list[Pair]:
    """With a number wherever two in one place would read the same."""
    seen: Counter[Hashable] = Counter()
    distinct = []
    for (a, b), place in zip(names, places, strict=True):
        seen[key := (a, b, place)] += 1
        number = f" ({seen[key]})" * (seen[key] > 1)
        distinct.append((a + number, b) if a else (a, b + number))
    return distinct
