"""Find words for a gap that fit it, oppose the old word, and lean to the target."""

from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np
import regex

from cfi_widgets.arrays import Floats
from cfi_widgets.generators.protected import fact_spans
from cfi_widgets.generators.rewriter.clauses import LINKS
from cfi_widgets.generators.rewriter.draft import STAGE, DraftText, Scorer
from cfi_widgets.generators.rewriter.negation import NEGATIONS, is_negation
from cfi_widgets.generators.word_choice import is_grammar_word, is_same_kind
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.models.masked_model import Gap, MaskedModel
from cfi_widgets.text.words import split_words

# Merits are in the masked model's nats. These say what each other virtue is worth, at its best.
_OPPOSITE = 5.0
_NEAR = 10.0
_MARGIN = 7.0
_UNLIKELY = -9.0
# Nearer than this cosine lie the old word's own forms and synonyms.
_NEAREST = 0.35
# A gap that the old word fitted badly is forgiven this share of that.
_FORGIVEN = 0.4
_USUAL = -6.0
# Past this a word fits, and more likelihood counts half: the likeliest words say the least.
_LIKELY = -3.5
# Below this it hardly fits, and each nat counts half as much again.
_STRAINED = -7.5
# An old word that fits this much better is part of a set phrase, as in "love story".
_SET_PHRASE = 5.0
# Words that "or" does not join are seldom of one class. Each nat below _UNLIKELY costs this.
_UNRELATED = 0.4
_OTHER_CLASS = 4.0
_FAINT_SHARE = 0.3
_RIDGE = 0.5
_REMEMBERED = 300
_SEEDS = 8
_EXPLORED = 8_000
_EXPLORING_ROUNDS = 6
# Words for each one that is read. Only these, the likeliest, are compared by their embeddings.
_POOL = 100
_ARTICLE = regex.compile(r"(?<!\S)[Aa]n? $")


class Replacements:
    def __init__(
        self, model: MaskedModel, draft: DraftText, scorer: Scorer, avoid: Collection[str]
    ) -> None:
        self._model = model
        self._vocabulary = model.vocabulary
        self._draft = draft
        self._scorer = scorer
        self._avoid = avoid
        self._primer = ""
        self._full_margin: float | None = None
        self._weighed: dict[Gap, Floats] = {}
        self._margins: list[dict[str, float]] = [{} for _ in draft.original]

    def margins(self, segment: int, words: Sequence[str]) -> Job[list[float]]:
        """The margin of each word on its own."""
        margins = yield from self._scorer.margins(segment, words)
        self._margins[segment].update(zip(words, margins, strict=True))
        return margins

    def learn(self, segment: int, supporting: Sequence[str], strong: float) -> Job[None]:
        """Find words that lean as far as `strong` to the target, first among the opposites."""
        rows = yield from self.weigh([_opposite_of(word) for word in supporting])
        seeds: list[str] = []
        for old, row in zip(supporting, rows, strict=True):
            ranked = (self._vocabulary.words[i] for i in np.argsort(-row, kind="stable"))
            seeds += islice((new for new in ranked if self._may_replace(old, new)), _SEEDS)
        margins = dict(zip(seeds, (yield from self.margins(segment, seeds)), strict=True))
        if len(self._draft.original) > 1:
            return  # What a word of a pair leans to depends on the other segment, not on its kind.
        if rows and sum(margin >= strong for margin in margins.values()) < 2:
            margins |= yield from self._explore(segment, supporting[0], np.max(rows, axis=0))
        best = sorted(
            (word for word in margins if margins[word] > 0), key=lambda word: -margins[word]
        )
        if best:
            self._primer = f"{', '.join(best[:2]).capitalize()}. "

    def _explore(self, segment: int, old: str, weights: Floats) -> Job[dict[str, float]]:
        """A topic's words are no opposites of another's, so follow the guesses to find them."""
        pool = np.argsort(-weights, kind="stable")[:_EXPLORED]
        words, vectors = [self._vocabulary.words[i] for i in pool], self._vocabulary.vectors(pool)
        margins: dict[str, float] = {}
        for _ in range(_EXPLORING_ROUNDS):
            order = np.argsort(-self._guess(segment, words, vectors), kind="stable")
            fresh = (words[i] for i in order if words[i] not in margins)
            batch = list(islice((w for w in fresh if self._may_replace(old, w)), 5 * _SEEDS))
            margins.update(zip(batch, (yield from self.margins(segment, batch)), strict=True))
        # A topic has a few words far ahead of the rest, which would make all others look weak.
        self._full_margin = max([1.0, *sorted(margins.values())[:-_SEEDS]])
        return margins

    def primed(self, gap: Gap) -> Gap:
        """Words of the target come first, or the rest of the text would call for its like."""
        return Gap(self._primer + gap.left, gap.right)

    def weigh(self, gaps: Sequence[Gap]) -> Job[list[Floats]]:
        missing = [gap for gap in dict.fromkeys(gaps) if gap not in self._weighed]
        rows = yield from ask(self._model.weigh, missing, STAGE)
        self._weighed.update(zip(missing, rows, strict=True))
        return [self._weighed[gap] for gap in gaps]

    def is_proper(self, word: str) -> bool:
        """Whether the masked model knows this capitalised word only with its capital."""
        row = self._vocabulary.row(word)
        return word.istitle() and row is not None and self._vocabulary.words[row].istitle()

    def knows(self, word: str) -> bool:
        return self._vocabulary.row(word) is not None

    def fit(self, weights: Floats, word: str) -> float:
        row = self._vocabulary.row(word)
        return _UNLIKELY if row is None else float(weights[row])

    def choices(
        self, segment: int, gap: Gap, old: str, *, is_phrase: bool, topk: int
    ) -> Job[dict[str, float]]:
        """Words with their merits. `old` is the one that argues, of those in the gap."""
        gaps = [self.primed(each) for each in _with_either_article(gap)]
        opposites, *each_fits = yield from self.weigh([_opposite_of(old), *gaps])
        fits = np.max(each_fits, axis=0)
        opposition = _OPPOSITE * (1 - opposites / _UNLIKELY).clip(0)
        pool = np.argsort(-(fits + opposition), kind="stable")[: _POOL * topk]
        words, vectors = [self._vocabulary.words[i] for i in pool], self._vocabulary.vectors(pool)
        nearness = _NEAR * (vectors @ self._vocabulary.vector(old)).clip(0, _NEAREST)
        merits = fits[pool] - (fits[pool] - _LIKELY).clip(0) / 2
        merits += (fits[pool] - _STRAINED).clip(max=0) / 2
        if is_phrase:
            merits += (opposition[pool] + nearness) / 2 - _FORGIVEN * _USUAL
        else:
            old_fit = max(self.fit(fits, old), _UNLIKELY)
            merits += opposition[pool] + nearness - _FORGIVEN * old_fit
            merits -= (old_fit - fits[pool] - _SET_PHRASE).clip(0)
            merits -= _UNRELATED * (_UNLIKELY - opposites[pool]).clip(0)
            # "Rude" may become "friendly", but "romantic" not "sadly".
            differs = np.array([is_adverb(word) != is_adverb(old) for word in words])
            merits -= _OTHER_CLASS * (differs & (opposition[pool] < _OPPOSITE / 2))
        nearby = {*split_words(gap.left.casefold())[-3:], *split_words(gap.right.casefold())[:3]}
        read: dict[str, float] = {}
        # The second helping is chosen with what the first taught about the classifier.
        for count in (topk // 2, topk - topk // 2):
            hopes = merits + _MARGIN * self._guess(segment, words, vectors)
            ranked = ((words[i], merits[i]) for i in np.argsort(-hopes, kind="stable"))
            fresh = (
                (word, float(merit))
                for word, merit in ranked
                if word not in read and word not in nearby and self._may_replace(old, word)
            )
            read.update(islice(fresh, count))
            margins = yield from self.margins(segment, list(read))
        shares = self._shares(segment, np.array(margins))
        if self._full_margin:
            # A synonym that leans a little, such as "children" for "kids", is a trick.
            shares = np.where(shares < _FAINT_SHARE, shares - 1, shares)
        return {w: read[w] + _MARGIN * float(s) for w, s in zip(read, shares, strict=True)}

    def _may_replace(self, old: str, new: str) -> bool:
        if new.casefold() == old.casefold() or new.casefold() in self._avoid:
            return False
        if new != new.lower() and old == old.lower():
            return False
        if is_negation(new) or new in NEGATIONS or new in LINKS or new.endswith(("dn", "sn")):
            return False
        return is_same_kind(old, new) and not is_grammar_word(new) and not fact_spans(new)

    def _shares(self, segment: int, margins: Floats) -> Floats:
        """From -1 to 1. A sure classifier leans on any word, so only its strongest count fully."""
        most = self._full_margin or max([1.0, *self._margins[segment].values()])
        shares: Floats = (margins / most).clip(-1, 1)
        return np.where(shares > 0, shares**3, shares)

    def _guess(self, segment: int, words: Sequence[str], vectors: Floats) -> Floats:
        """The words' shares, by a ridge fit of those read so far to their embeddings."""
        known = self._margins[segment]
        if not known:
            return np.zeros(len(words))
        shares = self._shares(segment, np.array(list(known.values())))
        examples = np.array([self._vocabulary.vector(word) for word in known][-_REMEMBERED:])
        lessons = (shares - shares.mean())[-_REMEMBERED:]
        kernel = examples @ examples.T + _RIDGE * np.eye(len(examples))
        guesses = vectors @ (np.linalg.solve(kernel, lessons) @ examples)
        guesses = (guesses / max(1e-6, 2 * guesses.std())).clip(-1, 1)
        exact = dict(zip(known, shares, strict=True))
        return np.array([exact.get(w, guess) for w, guess in zip(words, guesses, strict=True)])


def is_adverb(word: str) -> bool:
    return word == "well" or (word.endswith("ly") and len(word) > 4)


def _with_either_article(gap: Gap) -> list[Gap]:
    """After "a", the masked model would never say "ugly". The draft mends the article later."""
    article = _ARTICLE.search(gap.left)
    if not article:
        return [gap]
    return [Gap(f"{gap.left[: article.start() + 1]}{end} ", gap.right) for end in ("", "n")]


def _opposite_of(word: str) -> Gap:
    return Gap(f"hot or cold, up or down, {word} or ", ",")
