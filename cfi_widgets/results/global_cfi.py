"""g-CFI: sum the scores of a corpus for each pair of words, each word or each theme."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.results.edit_table import EditTable, Wording
from cfi_widgets.results.themes import (
    Theme,
    alphabetical,
    bare,
    side_names,
    theme_numbers,
    told_apart,
)
from cfi_widgets.text.words import split_words

_KEYS = ("label_a", "word_a", "label_b", "word_b", "label", "word")
_AUDIT_SIDES = ("original", "replacement")


def key_columns(lines: pd.DataFrame) -> list[str]:
    """The columns of a g-CFI table that say which line it is."""
    return [name for name in _KEYS if name in lines]


@dataclass(frozen=True)
class Grouping:
    method: str
    by: str = "pair"
    symmetric: bool = True
    lemmatize: bool | str = False
    flipped_only: bool = True
    intervals: bool = False

    def __post_init__(self) -> None:
        if self.by not in ("pair", "word", "theme"):
            raise ValueError(f"by is {self.by!r}. Pass 'pair' or 'word', or 'theme'.")

    def is_audit(self, run_target: str | None) -> bool:
        """Whether every row counts, and measures the same probability."""
        return run_target is not None and not self.flipped_only

    def is_directed(self, run_target: str | None) -> bool:
        # In an audit a swap and its reverse have opposite scores, which must not cancel.
        return not self.symmetric or self.is_audit(run_target)


class Sides(NamedTuple):
    """For each explanation, the labels of its lines' two sides, as indices into `labels`."""

    labels: list[str]
    a: Ints
    b: Ints
    turned: NDArray[np.bool_]
    """Whether its replacements stand on side a."""


class ThemeSides(NamedTuple):
    """How each edit of a corpus stands in its theme's line."""

    words: Wording
    """Without punctuation, and with side a for `old`."""
    is_reversed: NDArray[np.bool_]
    """Whether it was made the other way round, so that it counts with its sign turned."""
    saved: Sequence[Theme]
    """Those that keep the names that they were found under."""


@dataclass(frozen=True)
class Aggregate:
    frame: pd.DataFrame
    """Labels and words are categories, and words are ordered alphabetically. The index numbers
    the groups. `theme` is a number from `theme_numbers`."""
    edits: Ints
    texts: Ints
    groups: Ints
    shares: Floats
    """With `edits`, their `texts` and `groups`: what each edit gave to each group."""
    themes: ThemeSides | None = None

    @property
    def is_reversed(self) -> NDArray[np.bool_]:
        """For each of `edits`, whether its share is its score with the sign turned."""
        themes = self.themes
        return themes.is_reversed[self.edits] if themes else np.zeros(len(self.edits), dtype=bool)

    def among(self, texts: NDArray[np.bool_]) -> "Aggregate":
        """The sums of some explanations alone. Groups keep their numbers."""
        if texts.all():
            return self
        return self._summed(texts[self.texts], self.frame.sort_index())

    def with_intervals(self, lines: pd.DataFrame) -> pd.DataFrame:
        """Some lines of `frame`, with `low` and `high` for their means."""
        places = lines.index.get_indexer(pd.Index(self.groups))
        at = places >= 0
        low, high = mean_intervals(places[at], self.texts[at], self.shares[at], len(lines))
        return lines.assign(low=low, high=high)

    def _summed(self, kept: NDArray[np.bool_] | slice, keys: pd.DataFrame) -> "Aggregate":
        groups, shares = self.groups[kept], self.shares[kept]
        sums, counts = np.bincount(groups, shares).astype(float), np.bincount(groups)
        used = np.flatnonzero(counts)
        frame = keys.loc[used].assign(
            sum=sums[used], mean=sums[used] / counts[used], count=counts[used]
        )
        frame = frame.sort_values("sum", ascending=False, kind="stable")
        part = Aggregate(frame, self.edits[kept], self.texts[kept], groups, shares, self.themes)
        return part._named(self.themes) if self.themes else part

    def _named(self, themes: ThemeSides) -> "Aggregate":
        """A theme is named after the very edits that its line counts."""
        frame, (phrases, *sides) = self.frame, themes.words
        a, b = (side_names(self.groups, side[self.edits], self.shares, phrases) for side in sides)
        own = dict(zip(sorted(frame.index), zip(a, b, strict=True), strict=True))
        saved = [p for t in themes.saved for p in ((t.name_a, t.name_b), (t.name_b, t.name_a))]
        lines = zip(frame.index, frame["theme"], strict=True)
        names = (saved[theme] if theme < len(saved) else own[group] for group, theme in lines)
        places = zip(frame["label_a"], frame["label_b"], strict=True)
        words, codes = alphabetical(list(chain.from_iterable(told_apart(names, places))))
        column = pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(words))
        return replace(self, frame=frame.assign(word_a=column[::2], word_b=column[1::2]))


def as_table(lines: pd.DataFrame) -> pd.DataFrame:
    """Lines of an aggregate as a user gets them."""
    texts = dict.fromkeys(lines.select_dtypes("category"), str)
    lines = lines.astype(texts).reset_index(drop=True)
    if "theme" in lines:
        lines["theme"] = lines["word_a"].replace("", "∅") + " ↔ " + lines["word_b"].replace("", "∅")
    return lines


def aggregate(
    table: EditTable,
    grouping: Grouping,
    run_target: str | None,
    themes: Sequence[Theme] | None = None,
    saved_names: bool = False,
) -> Aggregate:
    """`run_target` is the one that every row was given, if any."""
    counted = table.flipped if grouping.flipped_only else np.ones_like(table.flipped)
    is_counted = counted[table.owner] & table.changes_words
    sides, shares = sides_of(table, grouping, run_target), table.scores(grouping.method)
    label_a, label_b, turned = sides.a[table.owner], sides.b[table.owner], sides.turned[table.owner]
    phrases, old, new = table.wording(grouping.by != "theme" and grouping.lemmatize)
    a, b = np.where(turned, new, old), np.where(turned, old, new)
    edits, themed = np.flatnonzero(is_counted), None

    if grouping.by == "word":
        words, side, codes, parts = _by_word(phrases, np.concatenate([a[edits], b[edits]]))
        label = np.concatenate([label_a[edits], label_b[edits]])[side]
        edits = np.tile(edits, 2)[side]
        keys = {"label_a": label_a[edits], "label_b": label_b[edits], "label": label, "word": codes}
        shares = shares[edits] * parts
    elif grouping.by == "pair":
        words, codes = alphabetical(phrases)
        keys = {"label_a": label_a, "word_a": codes[a], "label_b": label_b, "word_b": codes[b]}
        keys, shares = {name: key[edits] for name, key in keys.items()}, shares[edits]
    elif themes is None:
        raise ValueError("This corpus has no themes yet. Call corpus = explainer.themes(corpus).")
    else:
        theme, is_reversed = theme_numbers(Wording(phrases, a, b), themes), np.zeros_like(turned)
        if not grouping.is_directed(run_target):
            # A line runs as most of its edits do. Adding not → ∅ to ∅ → not would cancel both.
            lines = _numbered({"theme": theme // 2, "a": label_a, "b": label_b})
            votes = np.bincount(lines, (2 * (theme % 2) - 1) * (is_counted & (not saved_names)))
            is_reversed = theme % 2 != (votes > 0)[lines]
        words, codes = alphabetical(list(map(bare, phrases)))
        a, b = codes[np.where(is_reversed, b, a)], codes[np.where(is_reversed, a, b)]
        themed = ThemeSides(Wording(words, a, b), is_reversed, themes if saved_names else ())
        unnamed = np.zeros_like(a)
        keys = {"label_a": label_a, "word_a": unnamed, "label_b": label_b, "word_b": unnamed}
        keys = {name: key[edits] for name, key in {"theme": theme ^ is_reversed, **keys}.items()}
        shares = np.where(is_reversed, -shares, shares)[edits]

    groups = _numbered(keys)
    example = np.zeros(groups.max(initial=-1) + 1, dtype=np.int64)
    example[groups] = np.arange(len(groups))
    frame = pd.DataFrame({name: key[example] for name, key in keys.items()})
    kinds = {"label": pd.CategoricalDtype(sides.labels), "word": pd.CategoricalDtype(words)}
    for name in key_columns(frame):
        frame[name] = pd.Categorical.from_codes(frame[name], dtype=kinds[name.partition("_")[0]])
    whole = Aggregate(frame, edits, table.owner[edits], groups, shares, themed)
    whole = whole._summed(slice(None), frame)
    return replace(whole, frame=whole.with_intervals(whole.frame)) if grouping.intervals else whole


def _numbered(keys: dict[str, Ints]) -> Ints:
    return pd.DataFrame(keys).groupby(list(keys)).ngroup().to_numpy().astype(np.int64)


def sides_of(table: EditTable, grouping: Grouping, run_target: str | None) -> Sides:
    if grouping.is_audit(run_target):
        # A swap may move the target either way, so neither of its words belongs to a class.
        first = np.zeros_like(table.source)
        return Sides(list(_AUDIT_SIDES), first, first + 1, first.astype(bool))
    labels = table.labels.copy()
    opposites = []
    for label in table.labels:
        name = label.removeprefix("not ") if label[4:] in table.labels else f"not {label}"
        if len(table.labels) == 2:
            name = table.labels[label == table.labels[0]]
        if name not in labels:
            labels.append(name)
        opposites.append(labels.index(name))
    # A text that already has its target has no label to leave.
    has_no_source, end = table.source == table.target, table.target
    start = np.where(has_no_source, np.array(opposites, np.int64)[end], table.source)
    turned = (end < start) & (start < len(table.labels)) & grouping.symmetric
    return Sides(labels, np.where(turned, end, start), np.where(turned, start, end), turned)


def _by_word(phrases: list[str], sides: Ints) -> tuple[list[str], Ints, Ints, Floats]:
    """The words, and for each word of each side: that side's place, the word, and its part."""
    split = [_parts(phrase) for phrase in phrases]
    words, codes = alphabetical(list(chain.from_iterable(split)))
    parts = np.array([part for phrase in split for part in phrase.values()], dtype=float)
    lengths = np.array([len(phrase) for phrase in split], dtype=np.int64)
    side = np.repeat(np.arange(len(sides)), lengths[sides])
    nth = np.arange(len(side)) - (np.cumsum(lengths[sides]) - lengths[sides])[side]
    at = (np.cumsum(lengths) - lengths)[sides][side] + nth
    return words, side, codes[at], parts[at]


def _parts(phrase: str) -> dict[str, float]:
    """Each word's part of a phrase's score. Punctuation has one only where it stands alone."""
    words = split_words(phrase)
    words = [word for word in words if not unicodedata.category(word[0]).startswith("P")] or words
    return {word: words.count(word) / len(words) for word in words}


def mean_intervals(lines: Ints, texts: Ints, scores: Floats, size: int) -> tuple[Floats, Floats]:
    """The ends of a 95% interval for the mean of each of `size` lines.

    Edits of one text are not independent, so the jackknife leaves out one whole text at a time.
    Unlike the bootstrap it needs no seed, and with Student's t it holds for a line of few texts.
    A line with fewer than two texts has NaN.
    """
    from scipy.special import stdtrit

    stride = int(texts.max(initial=0)) + 1
    cells, cell = np.unique(lines * stride + texts, return_inverse=True)
    line = cells // stride
    sums, counts = np.bincount(lines, scores, size), np.bincount(lines, minlength=size)
    n = np.bincount(line, minlength=size)
    with np.errstate(invalid="ignore", divide="ignore"):
        without = (sums[line] - np.bincount(cell, scores)) / (counts[line] - np.bincount(cell))
        centre = np.bincount(line, without, size) / n
        error = np.sqrt((n - 1) / n * np.bincount(line, (without - centre[line]) ** 2, size))
        distinct, place = np.unique(n, return_inverse=True)
        margin = np.where(n > 1, stdtrit(distinct - 1, 0.975)[place] * error, np.nan)
        return sums / counts - margin, sums / counts + margin
