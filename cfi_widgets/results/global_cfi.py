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
from cfi_widgets.results.edit_table import EditTable
from cfi_widgets.results.themes import Theme, in_themes, titles_of
from cfi_widgets.text.words import split_words


def mean_intervals(lines: Ints, texts: Ints, scores: Floats, size: int) -> tuple[Floats, Floats]:
    """95% intervals for the mean score of each line.

    Edits of one text are not independent, so the jackknife leaves out one whole text at a time.
    Unlike the bootstrap it needs no seed, and with Student's t it holds for a line of few texts.
    """
    """The low and high ends for `size` lines, from each score's line and text.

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


@dataclass(frozen=True)
class Aggregate:
    frame: pd.DataFrame
    """Labels and words are categories, and words are ordered alphabetically. The index numbers
    the groups."""
    edits: Ints
    texts: Ints
    groups: Ints
    shares: Floats
    """With `edits`, their `texts` and `groups`: what each edit gave to each group."""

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
        return Aggregate(frame, self.edits[kept], self.texts[kept], groups, shares)


def as_table(lines: pd.DataFrame) -> pd.DataFrame:
    """Lines of an aggregate as a user gets them."""
    texts = dict.fromkeys(lines.select_dtypes("category"), str)
    return lines.astype(texts).reset_index(drop=True)


def aggregate(
    table: EditTable,
    grouping: Grouping,
    run_target: str | None,
    themes: Sequence[Theme] | None = None,
) -> Aggregate:
    """`run_target` is the one that every row was given, if any."""
    counted = table.flipped if grouping.flipped_only else np.ones_like(table.flipped)
    edits: Ints = np.flatnonzero(counted[table.owner] & table.changes_words)
    if grouping.by != "theme":
        wording = table.wording(grouping.lemmatize)
    elif themes is None:
        raise ValueError("This corpus has no themes yet. Call corpus = explainer.themes(corpus).")
    else:
        wording, theme_of = in_themes(table.wording(), themes)
    sides, owner = sides_of(table, grouping, run_target), table.owner[edits]
    label_a, label_b, turned = sides.a[owner], sides.b[owner], sides.turned[owner]
    old, new = wording.old[edits], wording.new[edits]
    side_a, side_b = np.where(turned, new, old), np.where(turned, old, new)
    shares = table.scores(grouping.method)[edits]

    if grouping.by == "word":
        words, side, codes, parts = _by_word(wording.phrases, np.concatenate([side_a, side_b]))
        at = side % max(1, len(edits))
        keys = {
            "label_a": label_a[at],
            "label_b": label_b[at],
            "label": np.concatenate([label_a, label_b])[side],
            "word": codes,
        }
        edits, shares = edits[at], shares[at] * parts
    else:
        words, codes = _alphabetical(wording.phrases)
        keys = {
            "label_a": label_a,
            "word_a": codes[side_a],
            "label_b": label_b,
            "word_b": codes[side_b],
        }

    groups = pd.DataFrame(keys).groupby(list(keys)).ngroup().to_numpy().astype(np.int64)
    example = np.zeros(groups.max(initial=-1) + 1, dtype=np.int64)
    example[groups] = np.arange(len(groups))
    kinds = {"label": pd.CategoricalDtype(sides.labels), "word": pd.CategoricalDtype(words)}
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(values[example], dtype=kinds[name.partition("_")[0]])
            for name, values in keys.items()
        }
    )
    if grouping.by == "theme":
        titles = np.array(titles_of(wording), dtype=object)
        frame.insert(0, "theme", pd.Series(titles[theme_of[edits[example]]], dtype="category"))
    whole = Aggregate(frame, edits, table.owner[edits], groups, shares)._summed(slice(None), frame)
    return replace(whole, frame=whole.with_intervals(whole.frame)) if grouping.intervals else whole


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
    words, codes = _alphabetical(list(chain.from_iterable(split)))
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


def _alphabetical(words: list[str]) -> tuple[list[str], Ints]:
    distinct = sorted(set(words))
    places = {word: i for i, word in enumerate(distinct)}
    return distinct, np.array([places[word] for word in words], dtype=np.int64)
