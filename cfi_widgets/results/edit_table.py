"""Every edit of a corpus in flat arrays, which is what makes large corpora quick to aggregate."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from cfi_widgets.arrays import Floats, Ints
from cfi_widgets.results.edit_forms import Wording, fold, lemmatise
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.ranking import rank_agreement, ranks

# Bounds the memory of comparing every two edits of many explanations at once.
_COMPARISONS_AT_ONCE = 4_000_000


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
            self._wordings[language] = lemmatise(typed, language) if language else fold(typed)
        return self._wordings[language]

    def scores(self, method: str) -> Floats:
        if method not in self._scores:
            rows = (explanation.scores[method] for explanation in self._explanations)
            self._scores[method] = np.fromiter(chain.from_iterable(rows), float, len(self.owner))
        return self._scores[method]

    def to_frame(self, methods: Sequence[str]) -> pd.DataFrame:
        names = ["original", "replacement", "segment", "start", "end", "unread"]
        edits = (edit for explanation in self._explanations for edit in explanation.edits)
        frame = pd.DataFrame([[getattr(e, name) for name in names] for e in edits], columns=names)
        frame.insert(0, "edit", np.arange(len(frame)) - self.starts[self.owner])
        for method in methods:
            frame[method] = self.scores(method)
            each = (ranks(explanation.scores[method]) for explanation in self._explanations)
            frame[f"{method}_rank"] = np.fromiter(chain.from_iterable(each), int, len(frame))
        return frame

    def agreement(self, a: str, b: str) -> pd.DataFrame:
        x, y = self.scores(a), self.scores(b)
        each = np.hstack(
            [np.empty((2, 0)), *(_correlations(x[at], y[at]) for at in self._blocks())]
        )
        each = each[:, ~np.isnan(each[0])]
        averaged = each.mean(1) if each.size else (np.nan, np.nan)
        return pd.DataFrame(
            [[*rank_agreement(x.tolist(), y.tolist()), len(x)], [*averaged, each.shape[1]]],
            index=["pooled", "averaged"],
            columns=["spearman", "kendall", "count"],
        )

    def _blocks(self) -> Iterator[Ints]:
        """The edits of explanations with equally many, two or more, a row for each explanation."""
        for size in np.unique(self.sizes[self.sizes > 1]):
            starts = self.starts[self.sizes == size]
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
