"""Find words for a gap that fit it, oppose the old word, and lean to the target."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.negation import NEGATIONS, is_negation
from cfi_widgets.generators.rewriter.reading import STAGE, Reader
from cfi_widgets.generators.word_choice import is_grammar_word, is_same_kind
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.models.masked_model import Gap, MaskedModel
from cfi_widgets.text.words import split_words

# Merits are in the masked model's nats. These say what each other virtue is worth, at its best.
_OPPOSITE = 4.5
_NEAR = 6.0
_LEANING = 7.0
_UNLIKELY = -9.0
# A gap that the old word fitted badly is forgiven this share of that.
_FORGIVEN = 0.4
_RIDGE = 0.5


@dataclass(frozen=True)
class Choice:
    word: str
    merit: float


class Wording:
    def __init__(
        self, model: MaskedModel, draft: Draft, reader: Reader, avoid: Collection[str]
    ) -> None:
        self._model = model
        self._vocabulary = model.vocabulary
        self._draft = draft
        self._reader = reader
        self._avoid = avoid
        self._weighed: dict[Gap, Floats] = {}
        self._leans: list[dict[str, float]] = [{} for _ in draft.original]

    def leans(self, segment: int, words: Sequence[str]) -> Job[list[float]]:
        """The lean of each word on its own."""
        leans = yield from self._reader.leans(self._draft.text(), segment, words)
        self._leans[segment].update(zip(words, leans, strict=True))
        return leans

    def weigh(self, gaps: Sequence[Gap]) -> Job[list[Floats]]:
        missing = [gap for gap in dict.fromkeys(gaps) if gap not in self._weighed]
        rows = yield from ask(self._model.weigh, missing, STAGE)
        self._weighed.update(zip(missing, rows, strict=True))
        return [self._weighed[gap] for gap in gaps]

    def fit(self, weights: Floats, word: str) -> float:
        row = self._vocabulary.row(word)
        return _UNLIKELY if row is None else float(weights[row])

    def choices(
        self, segment: int, gap: Gap, old: str, *, is_phrase: bool, topk: int
    ) -> Job[list[Choice]]:
        """The best words first. `old` is the word that argues, of those that the gap replaces."""
        fits, opposites = yield from self.weigh([gap, _opposite_of(old)])
        kinship = _OPPOSITE * (1 - opposites / _UNLIKELY).clip(0)
        kinship += _NEAR * self._vocabulary.along(self._vocabulary.vector(old)).clip(0, 0.5)
        merits = fits + kinship * (0.5 if is_phrase else 1)
        if not is_phrase:
            merits -= _FORGIVEN * max(self.fit(fits, old), _UNLIKELY)
        nearby = {*split_words(gap.left.casefold())[-3:], *split_words(gap.right.casefold())[:3]}
        words = self._vocabulary.words
        read: dict[str, float] = {}
        # The second helping is chosen with what the first taught about the classifier.
        for count in (topk // 2, topk - topk // 2):
            hopes = merits + _LEANING * self._guess(segment)
            ranked = ((words[row], merits[row]) for row in np.argsort(-hopes, kind="stable"))
            fresh = (
                (word, float(merit))
                for word, merit in ranked
                if word not in read and word not in nearby and self._may_replace(old, word)
            )
            read.update(islice(fresh, count))
            leans = yield from self.leans(segment, list(read))
        shares = self._shares(segment, np.array(leans))
        choices = [
            Choice(word, merit + _LEANING * float(share))
            for (word, merit), share in zip(read.items(), shares, strict=True)
        ]
        return sorted(choices, key=lambda choice: -choice.merit)

    def _may_replace(self, old: str, new: str) -> bool:
        if new.casefold() == old.casefold() or new.casefold() in self._avoid:
            return False
        if new != new.lower() and old == old.lower():
            return False
        if is_negation(new) or new in NEGATIONS or new.endswith(("dn", "sn")):
            return False
        return is_same_kind(old, new) and (not is_grammar_word(new) or old == "no")

    def _shares(self, segment: int, leans: Floats) -> Floats:
        """From -1 to 1. A sure classifier leans on any word, so only its strongest count fully."""
        most = max(1.0, *self._leans[segment].values())
        shares: Floats = (leans / most).clip(-1, 1)
        return np.where(shares > 0, shares**3, shares)

    def _guess(self, segment: int) -> Floats:
        """Every word's lean, by a ridge fit of those read so far to their embeddings."""
        known = self._leans[segment]
        if not known:
            return np.zeros(len(self._vocabulary.words))
        vectors = np.array([self._vocabulary.vector(word) for word in known])
        shares = self._shares(segment, np.array(list(known.values())))
        kernel = vectors @ vectors.T + _RIDGE * np.eye(len(known))
        guesses = self._vocabulary.along(np.linalg.solve(kernel, shares - shares.mean()) @ vectors)
        guesses = (guesses / max(1e-6, 3 * guesses.std())).clip(-1, 1)
        for word, share in zip(known, shares, strict=True):
            if (row := self._vocabulary.row(word)) is not None:
                guesses[row] = share
        return guesses


def _opposite_of(word: str) -> Gap:
    return Gap(f"hot or cold, up or down, {word} or ", ",")
