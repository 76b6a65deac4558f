"""TIGTEC's best-first search over word replacements."""

import heapq
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import regex

from cfi_widgets.arguments import check_count, check_number
from cfi_widgets.arrays import Floats, sigmoid
from cfi_widgets.generators.language_models import Cost, propose
from cfi_widgets.generators.protocol import Found, Goal
from cfi_widgets.generators.word_choice import is_grammar_word
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.models.batching import has_room_to_spare
from cfi_widgets.models.masked_model import MaskedModel
from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.segments import Place, Segments, with_segment

_STAGE = "Searching"
_DEFAULT_PASSES = 10_000
# An alternative first looks at other words than the earlier ones did, for this share of its
# budget, and is kept if it needs at most so many more edits.
_ELSEWHERE_SHARE = 10
_ELSEWHERE_EXTRA_EDITS = 1
# Screening reads each proposal between its nearest words, and scores the best few in full.
_WINDOW_BEFORE = regex.compile(r"(?r)(?:\S{1,24}\s+){0,2}\S{0,8}$")
_WINDOW_AFTER = regex.compile(r"\S{0,8}(?:\s+\S{1,24})?")
_FINALISTS = 3
# Late proposals fit worse, so each factor of e in rank must be made up by this much log-odds.
_FLUENCY = 0.7
# What a step of 1 in log-odds is worth in the screened queue, beside alpha times the similarity.
_LOG_ODDS_WEIGHT = 0.02
_CHOICES = {"strategy": ("evolutive", "static"), "importance": ("attention", "agnostic")}


@dataclass(frozen=True)
class SearchSettings:
    alpha: float
    topk: int
    beam_width: int
    mask_div: int
    margin: float
    strategy: str
    importance: str
    exhaustive: bool

    def __post_init__(self) -> None:
        state = vars(self)
        for name in ("topk", "beam_width", "mask_div"):
            state[name] = check_count(name, state[name])
        state["alpha"] = check_number("alpha", self.alpha)
        state["margin"] = check_number("margin", self.margin, below=1)
        for name, choices in _CHOICES.items():
            if state[name] not in choices:
                raise ValueError(f"{name} is {state[name]!r}. Pass one of {list(choices)}.")
        if not isinstance(self.exhaustive, bool):
            raise TypeError(f"exhaustive is {self.exhaustive!r}. Pass True or False.")


Swaps = tuple[Change, ...]
"""Replacements in the order that they were made."""


@dataclass(frozen=True, eq=False)
class Candidate:
    swaps: Swaps
    log_odds: Floats


class BeamSearch:
    def __init__(
        self, goal: Goal, settings: SearchSettings, masked_model: MaskedModel, cost: Cost
    ) -> None:
        self.original, self.target, self.settings = goal.original, goal.target, settings
        self.budget, self.spent = goal.max_passes or _DEFAULT_PASSES, 0
        self.importance = settings.importance
        self._goal, self._passes = goal, goal.passes
        self._masked_model, self._cost = masked_model, cost
        self._has_room = has_room_to_spare(goal.passes.classifier.device)
        bar = goal.passes.classifier.head.bar(goal.target)
        # A margin on top of a high threshold must still leave something to reach.
        self.needed = min(bar + settings.margin, max(0.999, bar))

    def find(self) -> Job[Found]:
        best = yield from self._unlike_earlier()
        where, mend = "among all the words it may change", "Unlock words, raise topk or mask_div"
        if self.spent >= self.budget:
            where, mend = f"within its budget of {self.budget:,} passes", "Raise max_passes or topk"
        mend += ", lower margin" if self._goal.is_met(best.log_odds) else ""
        mend += ", or fit the generator to your texts"
        accepted, diff = self.accepts(best.log_odds), self._diff(best.swaps)
        warnings = (
            [] if accepted else [self._goal.shortfall(best.log_odds, where, mend, self.needed)]
        )
        order = [diff.changes.index(change) for change in best.swaps]
        details = {"importance": self.importance}
        return Found(diff, accepted, self.spent, order, details, tuple(warnings))

    def accepts(self, log_odds: Floats) -> bool:
        return bool(sigmoid(log_odds[self.target]) >= self.needed) and self._goal.is_met(log_odds)

    def _unlike_earlier(self) -> Job[Candidate]:
        words, earlier = (
            self._goal.replaceable(facts=not self.settings.exhaustive),
            self._goal.earlier,
        )
        edits = [edit for explanation in earlier for edit in explanation.edits]
        avoid = {edit.replacement.casefold() for edit in edits}
        if edits:
            used = {(edit.segment, edit.start, edit.end) for edit in edits}
            elsewhere = [word for word in words if word not in used]
            found = yield from self._run(elsewhere, avoid, self.budget // _ELSEWHERE_SHARE)
            most = min(len(explanation.edits) for explanation in earlier) + _ELSEWHERE_EXTRA_EDITS
            if self.accepts(found.log_odds) and len(found.swaps) <= most:
                return found
        return (yield from self._run(words, avoid, self.budget))

    def _run(self, words: Sequence[Place], avoid: Collection[str], until: int) -> Job[Candidate]:
        """The first accepted candidate, or the best attempt once `until` passes are spent."""
        (log_odds,) = yield from self._passes.log_odds([self.original], _STAGE)
        best = Candidate((), log_odds)
        queue, tried = [(0.0, 0, best)], {frozenset(best.swaps)}
        weights: dict[Place, float] = {}
        # A sure classifier's probability hides all progress until the flip. Its log-odds shows it.
        progress = sigmoid if self.settings.exhaustive else lambda odds: _LOG_ODDS_WEIGHT * odds
        while queue and self.spent < until:
            _, _, parent = heapq.heappop(queue)
            done = {(change.segment, change.start, change.end) for change in parent.swaps}
            free = [word for word in words if word not in done]
            if free and (not weights or self.settings.strategy == "evolutive"):
                weights = yield from self._weigh(parent.swaps, free, until)
            read = [word for word in free if weights[word] > -np.inf]
            beam = sorted(read, key=lambda word: (self._is_last_resort(word), -weights[word]))
            groups = yield from self._widen(parent, beam[: self.settings.beam_width], avoid, until)
            children = [child for group in groups for child in group]
            if accepted := [child for child in children if self.accepts(child.log_odds)]:
                winner = yield from self._cheapest(accepted)
                return winner if self.settings.exhaustive else (yield from self._pruned(winner))
            best = max([best, *children], key=self._nearness)
            priorities = yield from self._costs(children, progress)
            for group in groups:
                for child in sorted(group, key=priorities.__getitem__)[: self.settings.mask_div]:
                    if frozenset(child.swaps) not in tried:
                        tried.add(frozenset(child.swaps))
                        heapq.heappush(queue, (priorities[child], len(tried), child))
        return best

    def _nearness(self, candidate: Candidate) -> tuple[bool, float]:
        """Among many classes, a flip may give the target less than another text that is none."""
        return self._goal.is_met(candidate.log_odds), candidate.log_odds[self.target]

    def _is_last_resort(self, word: Place) -> bool:
        """Replacing "the" or "was" flips a classifier by breaking the sentence."""
        segment, start, end = word
        return not self.settings.exhaustive and is_grammar_word(self.original[segment][start:end])

    def _costs(
        self, candidates: list[Candidate], progress: Callable[[Any], Any]
    ) -> Job[dict[Candidate, float]]:
        texts = [self._text(candidate.swaps) for candidate in candidates]
        similarities = yield from self._cost.similarities(texts, _STAGE)
        return {
            candidate: self._cost(float(progress(candidate.log_odds[self.target])), similarity)
            for candidate, similarity in zip(candidates, similarities, strict=True)
        }

    def _cheapest(self, candidates: list[Candidate]) -> Job[Candidate]:
        costs = yield from self._costs(candidates, sigmoid)
        return min(candidates, key=costs.__getitem__)

    def _diff(self, swaps: Swaps) -> Diff:
        return Diff(self.original, tuple(sorted(swaps, key=lambda c: (c.segment, c.start))))

    def _text(self, swaps: Swaps) -> Segments:
        return self._diff(swaps).counterfactual

    def _weigh(self, swaps: Swaps, words: list[Place], until: int) -> Job[dict[Place, float]]:
        text, places = self._text(swaps), _moved(words, swaps)
        weights, attention = None, self._passes.classifier.attention
        if self.importance == "attention":
            self.spent += 1
            if attention:  # A word that the model never reads gets minus infinity.
                (weights,) = yield from ask(attention.to_words, [(text, places)], _STAGE)
        if weights is None:
            self.importance = "agnostic"
            # Half of what is left is kept for the proposals. Words past that are tried last.
            places = places[: (until - self.spent) // 4]
            self.spent += 2 * len(places)
            weights = yield from self._goal.importance(text, places, _STAGE)
        last = float(np.finfo(float).min)
        return dict.fromkeys(words, last) | dict(zip(words, weights.tolist(), strict=False))

    def _widen(
        self, parent: Candidate, beam: list[Place], avoid: Collection[str], until: int
    ) -> Job[list[list[Candidate]]]:
        """The scored children of a candidate, in a group for each word that was tried."""
        beam = beam[: until - self.spent]
        if not beam:
            return []
        share = (until - self.spent) // len(beam)
        if self.settings.exhaustive:
            return [group for group, _ in (yield from self._expand(parent, beam, avoid, share))]
        # Most searches end at their first words. After those, only the last step stops early.
        at_once = len(beam) if parent.swaps and self._has_room else 1
        groups: list[list[Candidate]] = []
        for first in range(0, len(beam), at_once):
            tried = yield from self._expand(parent, beam[first : first + at_once], avoid, share)
            for i, (group, _) in enumerate(tried):
                groups.append(group)
                if any(self.accepts(child.log_odds) for child in group):
                    # The words after it do not count, so that every device gives one result.
                    self.spent -= sum(passes for _, passes in tried[i + 1 :])
                    return groups
        return groups

    def _expand(
        self, parent: Candidate, beam: list[Place], avoid: Collection[str], share: int
    ) -> Job[list[tuple[list[Candidate], int]]]:
        """Each word's children, and the passes that they took, which are at most `share`."""
        text, places = self._text(parent.swaps), _moved(beam, parent.swaps)
        screens = not self.settings.exhaustive and share > 2 * _FINALISTS
        topk = min(self.settings.topk, share - _FINALISTS * screens)
        tokenize = self._passes.classifier.tokenize
        proposals = yield from propose(
            self._masked_model, text, places, topk, tokenize, _STAGE, avoid
        )
        screened = [len(words) * screens for words in proposals]
        if screens:
            proposals = yield from self._screen(text, places, proposals)
        trials = [
            [(*parent.swaps, Change(*word, new)) for new in words]
            for word, words in zip(beam, proposals, strict=True)
        ]
        scored = iter((yield from self._score([swaps for group in trials for swaps in group])))
        return [
            ([next(scored) for _ in group], passes + len(group))
            for group, passes in zip(trials, screened, strict=True)
        ]

    def _screen(
        self, text: Segments, places: list[Place], proposals: list[list[str]]
    ) -> Job[list[list[str]]]:
        windows = []
        for (segment, start, end), words in zip(places, proposals, strict=True):
            before = _WINDOW_BEFORE.search(text[segment], 0, start)
            after = _WINDOW_AFTER.match(text[segment], end)
            left, right = (match[0] if match else "" for match in (before, after))
            windows += [with_segment(text, segment, left + word + right) for word in words]
        rows = iter((yield from self._log_odds(windows)))
        ranked = [
            {w: next(rows)[self.target] - _FLUENCY * np.log1p(rank) for rank, w in enumerate(words)}
            for words in proposals
        ]
        return [heapq.nlargest(_FINALISTS, gains, gains.__getitem__) for gains in ranked]

    def _log_odds(self, texts: list[Segments]) -> Job[list[Floats]]:
        # Remembered texts count too, so that the result never depends on earlier work.
        self.spent += len(texts)
        return self._passes.log_odds(texts, _STAGE)

    def _score(self, trials: list[Swaps]) -> Job[list[Candidate]]:
        texts = [self._text(swaps) for swaps in trials]
        rows = yield from self._log_odds(texts)
        if self.settings.exhaustive:  # The default embeds only the candidates that it compares.
            yield from self._cost.similarities(texts, _STAGE)
        return [Candidate(*fields) for fields in zip(trials, rows, strict=True)]

    def _pruned(self, candidate: Candidate) -> Job[Candidate]:
        """Take back replacements that later ones made needless."""
        while 1 < len(candidate.swaps) <= self.budget - self.spent:
            swaps = candidate.swaps
            shorter = yield from self._score(
                [swaps[:i] + swaps[i + 1 :] for i in range(len(swaps))]
            )
            accepted = [other for other in shorter if self.accepts(other.log_odds)]
            if not accepted:
                break
            candidate = yield from self._cheapest(accepted)
        return candidate


def _moved(words: Sequence[Place], swaps: Swaps) -> list[Place]:
    """Where words of the original stand once the replacements are made."""
    places = []
    for segment, start, end in words:
        earlier = (c for c in swaps if c.segment == segment and c.start < start)
        shift = sum(len(c.text) - (c.end - c.start) for c in earlier)
        places.append((segment, start + shift, end + shift))
    return places
