"""g-CFI: sum the scores of a corpus for each pair of words, or for each word."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.results.edit_table import EditTable
from cfi_widgets.text.words import split_words, word_spans

_KEYS = ("label_a", "word_a", "label_b", "word_b", "label", "word")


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

    def __post_init__(self) -> None:
        if self.by not in ("pair", "word"):
            raise ValueError(f"by is {self.by!r}. Pass 'pair' or 'word'.")

    def is_audit(self, run_target: str | None) -> bool:
        """Whether every row counts, and measures the same probability."""
        return run_target is not None and not self.flipped_only

    def is_directed(self, run_target: str | None) -> bool:
        # In an audit a swap and its reverse have opposite scores, which must not cancel.
        return not self.symmetric or self.is_audit(run_target)


@dataclass(frozen=True)
class Aggregate:
    frame: pd.DataFrame
    """Labels and words are categories, and words are ordered alphabetically. The index numbers
    the groups."""
    edits: Ints
    groups: Ints
    shares: Floats
    """With `edits` and `groups`: what each edit gave to each group."""

    def to_frame(self) -> pd.DataFrame:
        texts = dict.fromkeys(self.frame.select_dtypes("category"), str)
        return self.frame.astype(texts).reset_index(drop=True)


def aggregate(
    table: EditTable,
    grouping: Grouping,
    run_target: str | None,
    among: NDArray[np.bool_] | None = None,
) -> Aggregate:
    """`run_target` is the one that every row was given, if any. `among` picks explanations."""
    counted = table.flipped if grouping.flipped_only else np.ones_like(table.flipped)
    counted = counted if among is None else counted & among
    edits: Ints = np.flatnonzero(counted[table.owner] & table.changes_words)
    is_audit = grouping.is_audit(run_target)
    labels, start, end = _directions(table, is_audit)
    start, end = start[table.owner[edits]], end[table.owner[edits]]
    turned = (end < start) & (start < len(table.labels))
    turned &= not grouping.is_directed(run_target)
    label_a, label_b = np.where(turned, end, start), np.where(turned, start, end)
    old, new = table.old[edits], table.new[edits]
    side_a, side_b = np.where(turned, new, old), np.where(turned, old, new)
    shares = table.scores(grouping.method)[edits]
    phrases = list(map(_normaliser(grouping.lemmatize), table.phrases))

    if grouping.by == "pair":
        words, codes = _alphabetical(phrases)
        keys = {
            "label_a": label_a,
            "word_a": codes[side_a],
            "label_b": label_b,
            "word_b": codes[side_b],
        }
    else:
        split = [_sharers(phrase) for phrase in phrases]
        words, codes = _alphabetical(list(chain.from_iterable(split)))
        lengths = np.array([len(phrase) for phrase in split], dtype=np.int64)
        sides = np.concatenate([side_a, side_b])
        side = np.repeat(np.arange(len(sides)), lengths[sides])
        nth = np.arange(len(side)) - (np.cumsum(lengths[sides]) - lengths[sides])[side]
        at = side % max(1, len(edits))
        keys = {
            "label_a": label_a[at],
            "label_b": label_b[at],
            "label": np.concatenate([label_a, label_b])[side],
            "word": codes[(np.cumsum(lengths) - lengths)[sides][side] + nth],
        }
        edits, shares = edits[at], shares[at] / lengths[sides][side]

    groups = pd.DataFrame(keys).groupby(list(keys)).ngroup().to_numpy().astype(np.int64)
    sums, counts = np.bincount(groups, shares).astype(float), np.bincount(groups)
    example = np.zeros(len(counts), dtype=np.int64)
    example[groups] = np.arange(len(groups))
    kinds = {"label": pd.CategoricalDtype(labels), "word": pd.CategoricalDtype(words)}
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(values[example], dtype=kinds[name.partition("_")[0]])
            for name, values in keys.items()
        }
        | {"sum": sums, "mean": sums / counts, "count": counts}
    )
    return Aggregate(
        frame.sort_values("sum", ascending=False, kind="stable"), edits, groups, shares
    )


def _directions(table: EditTable, is_audit: bool) -> tuple[list[str], Ints, Ints]:
    """The labels that each explanation goes from and to, as indices into the returned names."""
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
    has_no_source = (table.source == table.target) | is_audit
    start = np.where(has_no_source, np.array(opposites, np.int64)[table.target], table.source)
    return labels, start, table.target


def _sharers(phrase: str) -> list[str]:
    """Punctuation takes a share of a phrase's score only where there is nothing else."""
    words = split_words(phrase)
    return [word for word in words if not unicodedata.category(word[0]).startswith("P")] or words


def _alphabetical(words: list[str]) -> tuple[list[str], Ints]:
    distinct = sorted(set(words))
    places = {word: i for i, word in enumerate(distinct)}
    return distinct, np.array([places[word] for word in words], dtype=np.int64)


def _normaliser(lemmatize: bool | str) -> Callable[[str], str]:
    if not lemmatize:
        return str.casefold
    import simplemma

    language = lemmatize if isinstance(lemmatize, str) else "en"
    try:
        simplemma.lemmatize("a", language)
    except ValueError:
        raise ValueError(
            f"There are no lemmas for the language {language!r}. Pass True for English, or a "
            "code that simplemma knows, such as 'fr'."
        ) from None
    lemma = cache(lambda word: simplemma.lemmatize(word, language))

    def normalise(phrase: str) -> str:
        text = phrase.lower()
        for start, end in reversed(word_spans(text)):
            text = text[:start] + lemma(text[start:end]) + text[end:]
        return text.casefold()

    return normalise
