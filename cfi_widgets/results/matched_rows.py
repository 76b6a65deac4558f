"""The same text in several corpora, with its scores pointed at one target where they can be."""

import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.diff import Edit


def _letters(*segments: str) -> tuple[str, ...]:
    """The same for every spacing of a text, since generators respace what they are given."""
    return tuple(unicodedata.normalize("NFC", "".join(text.split())) for text in segments)


# Texts are matched by the first of these that finds a partner.
_KEYS: tuple[Callable[[Explanation], Hashable], ...] = (
    lambda e: (e.row, _letters(*e.diff.original, *e.diff.counterfactual)),
    lambda e: _letters(*e.diff.original, *e.diff.counterfactual),
    lambda e: (e.row, _letters(*e.diff.original)),
    lambda e: _letters(*e.diff.original),
)


class ScoredEdit(NamedTuple):
    edit: Edit
    scores: tuple[float | None, ...]
    """For each corpus. None where it lacks the edit, or scores it toward another target."""
    difference: float | None


@dataclass(frozen=True)
class Match:
    method: str
    explanations: tuple[Explanation | None, ...]
    """For each corpus."""

    @cached_property
    def present(self) -> list[Explanation]:
        return [e for e in self.explanations if e is not None]

    @cached_property
    def target(self) -> str:
        """That of the first explanation which flipped, or else of the first."""
        return next((e for e in self.present if e.flipped), self.present[0]).target

    @cached_property
    def aligned(self) -> tuple[Explanation | None, ...]:
        """Each turned toward `target`, or None where it cannot be."""
        return tuple(e and _turned(e, self.target, self.method) for e in self.explanations)

    @property
    def has_one_target(self) -> bool:
        return all(e.target == self.target for e in self.present)

    @property
    def is_aligned(self) -> bool:
        return sum(e is not None for e in self.aligned) == len(self.present)

    @cached_property
    def differs(self) -> bool:
        """Whether the predictions do, for the original or for the counterfactual."""
        if self.is_aligned or not self.present[0].settings.get("multi_label"):
            return len({(e.source, e.predicted) for e in self.present}) > 1
        return len(set(map(_labels_held, self.present))) > 1

    @cached_property
    def is_rewritten(self) -> bool:
        """Whether the counterfactuals differ, as those of two generators do."""
        return len({_letters(*e.diff.counterfactual) for e in self.present}) > 1

    def scored_edits(self) -> list[ScoredEdit]:
        """Every edit of any corpus, the one whose score moved most first.

        An edit that a corpus did not make counts there as 0.
        """
        found: dict[Hashable, tuple[Edit, list[float | None]]] = {}
        for i, (given, aligned) in enumerate(zip(self.explanations, self.aligned, strict=True)):
            if given is None:
                continue
            for number, edit in enumerate(given.edits):
                before = given.diff.original[edit.segment][: edit.start]
                key = edit.segment, _letters(before, edit.original, edit.replacement)
                _, scores = found.setdefault(key, (edit, [None] * len(self.aligned)))
                if aligned:
                    scores[i] = (scores[i] or 0.0) + aligned.scores_for(self.method)[number]
        edits = []
        for edit, scores in found.values():
            values = [score or 0.0 for score, e in zip(scores, self.aligned, strict=True) if e]
            moved = max((value - values[0] for value in values[1:]), key=abs, default=None)
            edits.append(ScoredEdit(edit, tuple(scores), moved))
        return sorted(edits, key=_size, reverse=True)


def match_rows(corpora: Sequence[Corpus], method: str) -> tuple[list[Match], list[list[int]]]:
    """The matches, and for each corpus the match of each of its explanations."""
    matches: list[dict[int, Explanation]] = []
    places = []
    for number, corpus in enumerate(corpora):
        found: dict[int, int] = {}
        for key in _KEYS:
            free: dict[Hashable, deque[int]] = {}
            for place, match in enumerate(matches):
                if number not in match:
                    free.setdefault(key(next(iter(match.values()))), deque()).append(place)
            for index, explanation in enumerate(corpus if free else ()):
                if index not in found and (waiting := free.get(key(explanation))):
                    found[index] = waiting.popleft()
                    matches[found[index]][number] = explanation
        for index, explanation in enumerate(corpus):
            if index not in found:
                found[index] = len(matches)
                matches.append({number: explanation})
        places.append([found[index] for index in range(len(corpus))])
    numbers = range(len(corpora))
    return [Match(method, tuple(map(match.get, numbers))) for match in matches], places


def with_same_labels(corpora: Sequence[Corpus]) -> list[Corpus]:
    """Each label is spelled as in the first corpus that has it in any letter case."""
    spellings: dict[str, str] = {}
    respelled = []
    for corpus in corpora:
        labels = corpus.settings["labels"]
        # Where two labels of one model differ by case alone, case matters.
        counts = Counter(label.casefold() for label in labels)
        unique = (label for label in labels if counts[label.casefold()] == 1)
        names = {label: spellings.setdefault(label.casefold(), label) for label in unique}
        respelled.append(corpus if [*names] == [*names.values()] else _renamed(corpus, names))
    return respelled


def _renamed(corpus: Corpus, names: dict[str, str]) -> Corpus:
    def name(label: str) -> str:
        return names.get(label, label)

    def renamed(e: Explanation) -> Explanation:
        j = e.judgement
        return replace(
            e,
            source=name(e.source),
            predicted=name(e.predicted),
            target=name(e.target),
            probabilities={
                side: {name(label): p for label, p in labels.items()}
                for side, labels in e.probabilities.items()
            },
            judgement=j
            and replace(j, original=name(j.original), counterfactual=name(j.counterfactual)),
        )

    settings = {**corpus.settings, "labels": tuple(map(name, corpus.settings["labels"]))}
    settings["target"] = settings.get("target") and name(settings["target"])
    outcomes = tuple(o if isinstance(o, str) else renamed(o) for o in corpus.outcomes)
    return replace(corpus, settings=settings, outcomes=outcomes)


def _size(scored: ScoredEdit) -> tuple[float, float]:
    return abs(scored.difference or 0.0), max(abs(score or 0.0) for score in scored.scores)


def _turned(explanation: Explanation, target: str, method: str) -> Explanation | None:
    """What raises one of two opposite labels lowers the other by as much."""
    e = explanation
    if e.target == target:
        return e
    if e.settings.get("multi_label"):
        is_opposite = f"not {e.target}" == target or f"not {target}" == e.target
    else:
        is_opposite = set(e.probabilities["original"]) == {e.target, target}
    # TIGTEC-CFI shares out a cost that counts similarity too, and so has no mirror image.
    if not is_opposite or method == "tigtec":
        return None
    return replace(
        e,
        target=target,
        p_original=1 - e.p_original,
        p_counterfactual=1 - e.p_counterfactual,
        scores={method: tuple(-score for score in e.scores_for(method))},
    )


def _labels_held(explanation: Explanation) -> Hashable:
    """A multi-label explanation's `source` and `predicted` speak of its own target alone."""
    threshold = explanation.settings["threshold"]
    return frozenset(
        (side, label)
        for side, probabilities in explanation.probabilities.items()
        for label, probability in probabilities.items()
        if probability > threshold
    )
