"""Which phrases cause a model's errors, from what it said of texts without them.

It makes no pass. It asks for deletions round by round, and each round follows from the answers
so far, so a stopped run and a checkpoint are read by going through the same rounds again.
"""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from scipy.special import bdtrc

from cfi_widgets.text.phrases import SEPARATORS, Deletion, Phrase, PhraseIndex, phrase_of, written
from cfi_widgets.text.prose import listed
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import Caveat

ALPHA = 0.05
LEAST_SHARE = 0.2
"""Of the errors that hold a cause, deleting it fixes this share more than it breaks.

Where a model leans to one class, deleting any common word tips a few close calls the right way.
"""
_FAMILIES_SHARE_OF_ALPHA = 0.2
# How many wrong and right texts a candidate is tried on, and the share of the passes left for it.
_STAGES = ((8, 0, 0.3), (24, 8, 0.4), (96, 64, 0.5), (None, None, 1.0))
_PASSES_A_TEXT = {"phrases": 7, "errors": 2, "members": 1}
_PASSES_AN_ERROR = 6, 40
_FEWEST_BUDGETED_TEXTS = 500
_COMMONEST = 20
_LUCK = 2  # Standard errors by which a sample may understate a cause.
_RARE_TEXTS, _RARE_SHARE = 25, 0.05
_MOST_SUSPECTS = 4
_GAIN_OF_THE_WHOLE, _NEARLY_ALL = 1.25, 0.9


class Answer(NamedTuple):
    wrong: tuple[str, ...]
    """What was predicted in place of the truth. Empty if the model was right."""
    probability: float
    """That of the least likely class of the truth."""


class Tried(NamedTuple):
    """One text, and what the model said of it with each deletion. The empty one is the text."""

    text: Segments
    truth: tuple[str, ...]
    """One class, or for a multi-label model one for each label that is known."""
    answers: Mapping[Deletion, Answer]
    found: Deletion | None = None
    """What a search of its own found to fix it: empty if nothing, and None before the search."""
    passes: int = 1
    warnings: tuple[Caveat, ...] = ()

    @property
    def wrong(self) -> tuple[str, ...]:
        return self.answers[()].wrong


Tally = Mapping[str, tuple[int, int]]
"""For each label, its texts that hold a cause, and all its texts."""


class Cause(NamedTuple):
    phrase: str
    members: tuple[str, ...]
    """A family's words or phrases, those that fix most first. Empty for one phrase."""
    p_value: float
    """Corrected for all that could have been confirmed."""
    deletions: Mapping[int, Deletion]
    """In every text that holds it, by position."""
    fixed: tuple[int, ...]
    """The errors that it fixes, less those that are counted under another cause."""
    broken: tuple[int, ...]
    training: Tally | None = None
    teachers: tuple[tuple[str, Segments, Deletion], ...] = ()
    """A few training texts with the label that it pushes toward: the row, the text, its places."""


class Round(NamedTuple):
    name: str
    deletions: Mapping[int, Sequence[Deletion]]
    search_passes: int = 0
    """If any, each of these rows is searched for its smallest deletion."""


Rounds = Generator[Round, None, None]


@dataclass(eq=False)
class _Candidate:
    phrases: Sequence[Phrase]
    holders: set[int]
    family: str = ""
    deletions: dict[int, Deletion] = field(default_factory=dict)
    """Those that were tried."""


class CauseSearch:
    """`rows` must have the answers to one round before the next is asked for."""

    def __init__(self, rows: Mapping[int, Tried]) -> None:
        self.causes: list[Cause] = []
        self.skipped = 0
        """The candidates that the budget left untried."""
        self._rows = rows
        self._index = PhraseIndex({position: row.text for position, row in rows.items()})
        self._errors = {position for position, row in rows.items() if row.wrong}
        """Those that have no cause yet."""
        self._right = rows.keys() - self._errors
        # It orders samples and splits the texts in two. Copies of a text share theirs.
        self._key = {p: zlib.crc32(ascii(row.text).lower().encode()) for p, row in rows.items()}
        self._size = max(len(rows), _FEWEST_BUDGETED_TEXTS)
        self._rare = int(max(_RARE_TEXTS, _RARE_SHARE * len(rows)))

    def rounds(self) -> Iterator[Round]:
        if self._errors:
            steps = self._phrases(), self._smallest_deletions(), self._families()
            yield from (round_ for step in steps for round_ in step if round_.deletions)

    def _phrases(self) -> Rounds:
        candidates, least, tests = self._candidates()
        budget = _PASSES_A_TEXT["phrases"] * self._size
        for wrong, right, share in _STAGES:
            samples, allowed = {}, int(share * budget)
            for candidate in candidates:
                sample = self._first(candidate.holders & self._errors, wrong)
                sample += self._first(candidate.holders & self._right, right)
                if (cost := len(sample) - len(candidate.deletions)) <= allowed:
                    samples[candidate], allowed, budget = sample, allowed - cost, budget - cost
            self.skipped += len(candidates) - len(samples)
            yield self._trying("Trying phrases", samples)
            hopes = {candidate: self._hope(candidate, least) for candidate in samples}
            candidates = sorted(filter(hopes.get, samples), key=lambda c: -hopes[c])
        yield from self._merged(candidates, tests / (1 - _FAMILIES_SHARE_OF_ALPHA))

    def _candidates(self) -> tuple[list[_Candidate], int, int]:
        """The most suspect first, the fewest fixes that can confirm one, and how many could be.

        That count knows no label, so it corrects for any choice that is made by them (Tarone).
        """
        index, least = self._index, math.ceil(-math.log2(ALPHA))
        seeds = dict(index.seeds(least))
        shapes = [self._family(*shape) for shape in index.shapes(self._rare).items()]
        sizes = [*map(len, seeds.values()), *(len(shape.holders) for shape in shapes)]
        while (tests := sum(size >= least for size in sizes)) / 2**least > ALPHA:
            least += 1
        suspect = (seed for seed, rows in seeds.items() if len(rows & self._errors) >= least)
        wholes = {whole for seed in suspect for whole in index.wholes(seed)}
        found = [_Candidate([whole], index.holders(whole)) for whole in sorted(wholes)] + shapes
        found = [c for c in found if len(c.holders & self._errors) >= least]
        found.sort(key=lambda c: -len(c.holders))
        rate = len(self._errors) / len(self._rows)

        def excess(c: _Candidate) -> float:
            size = len(c.holders)
            return (len(c.holders & self._errors) - rate * size) / math.sqrt(size)

        # What stands in most texts has no excess of errors to show.
        return found[:_COMMONEST] + sorted(found[_COMMONEST:], key=excess)[::-1], least, tests

    def _family(self, name: str, words: Iterable[str]) -> _Candidate:
        phrases = [(word,) for word in sorted(words)]
        return _Candidate(phrases, self._index.holders(*phrases), name)

    def _first(self, rows: set[int], count: int | None) -> list[int]:
        return sorted(rows, key=lambda row: (self._key[row], row))[:count]

    def _trying(self, name: str, samples: Mapping[_Candidate, Collection[int]]) -> Round:
        wanted: dict[int, dict[Deletion, None]] = defaultdict(dict)
        for candidate, sample in samples.items():
            new = set(sample) - candidate.deletions.keys()
            candidate.deletions |= self._index.places(candidate.phrases, new)
            for row, deletion in candidate.deletions.items():
                if deletion not in self._rows[row].answers:
                    wanted[row][deletion] = None
        return Round(name, {row: list(wanted[row]) for row in sorted(wanted)})

    def _turned(self, candidate: _Candidate) -> tuple[set[int], set[int]]:
        """The errors with no cause yet that deleting it fixes, and the texts that it breaks."""
        tried = candidate.deletions.items()
        wrong = {row for row, deletion in tried if self._rows[row].answers[deletion].wrong}
        return (candidate.deletions.keys() & self._errors) - wrong, wrong & self._right

    def _gain(self, candidate: _Candidate) -> float:
        """How far deleting it raises the truth's probability, summed over the errors."""
        rows = (
            (self._rows[p].answers, d) for p, d in candidate.deletions.items() if p in self._errors
        )
        return sum(answers[d].probability - answers[()].probability for answers, d in rows)

    def _does_more(self, whole: _Candidate, piece: _Candidate) -> bool:
        """Whether it fixes as much, and moves the errors clearly further."""
        fixes, others = (len(self._turned(candidate)[0]) for candidate in (whole, piece))
        return fixes >= others and self._gain(whole) > _GAIN_OF_THE_WHOLE * self._gain(piece)

    def _hope(self, candidate: _Candidate, least: int) -> float:
        """A generous estimate of the errors that it fixes, net, or 0 if that would not do."""

        def estimate(count: float, rows: set[int], luck: float) -> float:
            tried, every = len(candidate.deletions.keys() & rows), len(candidate.holders & rows)
            lucky = max(0, count + luck * math.sqrt(count))
            return count if tried in (0, every) else lucky * every / tried

        fixed, broken = map(len, self._turned(candidate))
        net = estimate(fixed, self._errors, _LUCK) - estimate(broken, self._right, -_LUCK)
        return net * (net >= max(least, LEAST_SHARE * len(candidate.holders & self._errors)))

    def _p_value(self, candidate: _Candidate, rows: set[int], tests: float) -> float:
        """A sign test on these rows, in which copies of a text count once."""
        fixed, broken = (turned & rows for turned in self._turned(candidate))
        if len(fixed) - len(broken) < max(1, LEAST_SHARE * len(rows & self._errors)):
            return 1.0
        wins, losses = (len({self._key[row] for row in side}) for side in (fixed, broken))
        return tests * float(bdtrc(wins - 1, wins + losses, 0.5))

    def _merged(self, candidates: list[_Candidate], tests: float) -> Rounds:
        """Take the strongest, and test the others again on what it leaves them."""
        left = {c: set(c.holders) for c in candidates if not self._is_one_word(c)}
        while left := {c: r for c, r in left.items() if self._p_value(c, r, tests) <= ALPHA}:
            turned = {c: [side & rows for side in self._turned(c)] for c, rows in left.items()}
            ranks = {}
            for c, (fixed, broken) in turned.items():
                longer = {other: turned[other][0] for other in left if _extends(other, c)}
                is_piece = _is_piece(c, fixed, longer) or any(self._does_more(o, c) for o in longer)
                ranks[c] = is_piece, len(broken) - len(fixed), len(c.phrases[0])
            best = min(ranks, key=ranks.__getitem__)
            p_value = self._p_value(best, left.pop(best), tests)
            if best.family:
                best = yield from self._pruned(best)
            best = yield from self._completed(best)
            self._accept(best, p_value)
            for other, rows in left.items():
                both = rows & best.holders
                rows -= {row for row in both if _overlap(other.deletions[row], best.deletions[row])}

    def _pruned(self, family: _Candidate) -> Generator[Round, None, _Candidate]:
        """Without the words that only look the part, if the others do nearly as much."""
        fixed, rows_of = self._turned(family)[0], self._index.rows_of
        alone = {row for row in fixed if len(family.deletions[row]) == 1}
        kept = self._family(family.family, (w for (w,) in family.phrases if rows_of[w] & alone))
        yield self._trying("Trying families", {kept: kept.holders})
        return kept if len(self._turned(kept)[0]) >= _NEARLY_ALL * len(fixed) else family

    def _completed(self, piece: _Candidate) -> Generator[Round, None, _Candidate]:
        """With the stock clauses in which it does its harm, each too rare to confirm on its own."""
        index, fixed = self._index, self._turned(piece)[0]
        clauses = {phrase: index.stock_clauses(phrase, fixed) for phrase in piece.phrases}
        if 2 * len(fixed & index.holders(*chain(*clauses.values()))) <= len(fixed):
            return piece
        phrases = sorted({whole for phrase, own in clauses.items() for whole in own or [phrase]})
        whole = _Candidate(phrases, index.holders(*phrases), "phrases" * (len(phrases) > 1))
        yield self._trying("Trying phrases", {whole: whole.holders})
        is_confirmed = self._p_value(whole, whole.holders, 1) <= ALPHA
        return whole if is_confirmed and self._does_more(whole, piece) else piece

    def _fixes_by_word(self, family: _Candidate) -> Counter[Phrase]:
        fixed = self._turned(family)[0]
        return Counter({p: len(self._index.holders(p) & fixed) for p in family.phrases})

    def _is_one_word(self, candidate: _Candidate) -> bool:
        """Whether it is a family that owes most of its fixes to one member."""
        fixes = len(self._turned(candidate)[0])
        return bool(candidate.family) and 2 * max(self._fixes_by_word(candidate).values()) > fixes

    def _accept(self, candidate: _Candidate, p_value: float) -> None:
        spelling, members = self._index.spelling, tuple[str, ...]()
        if candidate.family:
            members = tuple(spelling(p) for p, _ in self._fixes_by_word(candidate).most_common())
            name = f"{candidate.family} such as {listed(members[:3])}"
        else:
            name = spelling(candidate.phrases[0])
        fixed, broken = (tuple(sorted(side)) for side in self._turned(candidate))
        deletions = dict(sorted(candidate.deletions.items()))
        self.causes.append(Cause(name, members, p_value, deletions, fixed, broken))
        self.causes.sort(key=lambda cause: -len(cause.fixed))
        self._errors -= set(fixed)

    def _smallest_deletions(self) -> Rounds:
        fewest, most = _PASSES_AN_ERROR
        each = _PASSES_A_TEXT["errors"] * self._size // max(1, len(self._errors))
        rows = [row for row in sorted(self._errors) if self._rows[row].found is None]
        yield Round("Searching errors", dict.fromkeys(rows, ()), min(max(fewest, each), most))

    def _families(self) -> Rounds:
        """Rare words that fixed an error in half of the texts, tested together on the others."""
        half, chosen = {row for row in self._rows if self._key[row] % 2}, {}
        for toward, leads in self._suspects(half).items():
            if len(words := [word for word, lead in leads.items() if lead > 0]) > 1:
                chosen[toward] = self._family("words", words)
        yield self._trying("Trying families", {c: c.holders - half for c in chosen.values()})
        budget = _PASSES_A_TEXT["members"] * self._size
        tests = len(chosen) / _FAMILIES_SHARE_OF_ALPHA
        for toward, family in chosen.items():
            if (p_value := self._p_value(family, family.holders - half, tests)) > ALPHA:
                continue
            # Some words were chosen by chance, so each has to fix two texts on its own.
            alone = {}
            for word, _ in self._suspects(set(self._rows))[toward].most_common():
                member = self._family("", [word])
                if len(member.holders) <= budget:
                    alone[member], budget = member.holders, budget - len(member.holders)
            yield self._trying("Trying families", alone)
            sure = self._family("words", (c.phrases[0][0] for c in alone if self._recurs(c)))
            yield self._trying("Trying families", {sure: sure.holders})
            if len(sure.phrases) > 1 and self._p_value(sure, sure.holders, 1) <= ALPHA:
                self._accept((yield from self._completed(sure)), p_value)

    def _recurs(self, word: _Candidate) -> bool:
        fixed, broken = self._turned(word)
        return len({self._key[row] for row in fixed}) > max(1, 2 * len(broken))

    def _suspects(self, rows: set[int]) -> dict[str, Counter[str]]:
        """For each label, the rare words that were deleted to fix these rows' errors toward it.

        Each has the rows where it goes with that label wrongly, less those where it does rightly.
        """
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for row in (self._rows[position] for position in sorted(rows & self._errors)):
            words = phrase_of(" ".join(written(row.text, place) for place in row.found or ()))
            for word in words if len(words) <= _MOST_SUSPECTS else ():
                if len(holders := self._index.rows_of.get(word, set())) <= self._rare:
                    toward, others = row.wrong[0], [self._rows[p] for p in holders & rows]
                    leads = ((toward in r.wrong) - (toward in r.truth) for r in others)
                    found[toward][word] = sum(leads)
        return found


def _extends(longer: _Candidate, shorter: _Candidate) -> bool:
    whole, piece = (f" {' '.join(c.phrases[0])} " for c in (longer, shorter))
    return not longer.family and not shorter.family and piece != whole and piece in whole


def _is_piece(phrase: _Candidate, fixed: set[int], longer: Mapping[_Candidate, set[int]]) -> bool:
    """Whether longer phrases fix clearly more, or one clause that it mostly stands in as much."""
    return len(set().union(*longer.values())) > _GAIN_OF_THE_WHOLE * len(fixed) or any(
        len(fixes) >= _NEARLY_ALL * len(fixed) and 2 * len(other.holders) > len(phrase.holders)
        for other, fixes in longer.items()
        if SEPARATORS.isdisjoint(other.phrases[0])
    )


def _overlap(one: Deletion, other: Deletion) -> bool:
    return any(a[0] == b[0] and a[1] < b[2] and b[1] < a[2] for a in one for b in other)
