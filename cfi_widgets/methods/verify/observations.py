"""What real texts showed about the edits, and the words that a claim has for it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cfi_widgets.caching import cached_property
from cfi_widgets.methods.case import Subset
from cfi_widgets.methods.subsets.measured import Measured
from cfi_widgets.methods.verify.sufficient import without
from cfi_widgets.results.explanation import Claim
from cfi_widgets.text.diff import Diff, Edit
from cfi_widgets.text.prose import listed
from cfi_widgets.text.words import word_spans

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_LONGEST = 32
_MOST_LISTED = 5
_OUR_OPENINGS = ("dropping ", "adding ", "respacing ")
# A change is worth a sentence from this share of the span of all outputs seen.
_NOTABLE = 0.05
_LEAST_LOG_ODDS = 0.5


@dataclass(frozen=True)
class Observations:
    measured: Measured
    sufficient: Sequence[Subset]
    """The smallest first."""
    shapley: Sequence[float]

    @property
    def is_whole(self) -> bool:
        return not self.measured.missing

    @cached_property
    def names(self) -> "Names":
        return Names(self.measured.case.diff)

    @cached_property
    def span(self) -> float:
        return float(np.ptp(self.measured.outputs))

    @cached_property
    def notable(self) -> float:
        """The least change worth a sentence. None is, where the model hardly moves at all."""
        moves = np.ptp(self.measured.log_odds) >= _LEAST_LOG_ODDS
        return _NOTABLE * self.span if moves or self.sufficient else np.inf

    @property
    def target(self) -> str:
        case = self.measured.case
        return case.passes.classifier.head.classes[case.target]

    @property
    def quantity(self) -> str:
        case = self.measured.case
        if case.against is not None:
            rival = case.passes.classifier.head.classes[case.against]
            return f"the margin of {self.target} over {rival}"
        return (
            f"p({self.target})"
            if case.output == "probability"
            else f"the {case.output} of {self.target}"
        )

    @cached_property
    def alone(self) -> tuple[float | None, ...]:
        return tuple(self.gain((), (edit,)) for edit in self.measured.everything)

    @cached_property
    def without(self) -> tuple[float | None, ...]:
        everything = self.measured.everything
        return tuple(self.gain(without(everything, edit), everything) for edit in everything)

    def gain(self, before: Subset, after: Subset) -> float | None:
        if before not in self.measured or after not in self.measured:
            return None
        return self.measured.output(after) - self.measured.output(before)

    def flips(self, subset: Subset) -> bool | None:
        """None if it was not tried."""
        return self.measured.flips(subset) if subset in self.measured else None


class Names:
    """No two edits get the same name."""

    def __init__(self, diff: Diff) -> None:
        edits = diff.edits()
        self._plain = plain = [_name(edit) for edit in edits]
        names = plain.copy()
        for i in _repeated(names) | {i for i, edit in enumerate(edits) if _is_spacing(edit)}:
            names[i] += _place(edits[i], diff.original[edits[i].segment])
        for i in _repeated(names):
            names[i] = f"{plain[i]} (the {_ordinal(i + 1)} edit)"
        self._names = names

    def __call__(self, *edits: int) -> str:
        names = [self._names[edit] for edit in edits]
        if len(names) > _MOST_LISTED:
            names[_MOST_LISTED - 1 :] = [counted(len(names) - _MOST_LISTED + 1, "other edit")]
        return listed(names)

    def finished(self, claim: Claim) -> Claim:
        """With the places of its edits' names, so that a view can draw the edits there."""
        edits = {name: edit for edit, name in enumerate(self._names) if name in claim.text}
        longest_first = "|".join(map(re.escape, sorted(edits, key=len, reverse=True)))
        found = re.finditer(longest_first, claim.text) if edits else ()
        places = [(edits[match[0]], match.start()) for match in found]
        mentions = tuple((edit, at, at + len(self._plain[edit])) for edit, at in places)
        return replace(claim, text=opening(claim.text), mentions=mentions)


def opening(sentence: str) -> str:
    """With a capital, unless it starts with the user's own word."""
    is_ours = sentence.startswith(_OUR_OPENINGS) and sentence.split()[1] != "→"
    return sentence[0].upper() + sentence[1:] if is_ours else sentence


def number(count: int) -> str:
    return _NUMBERS[count] if count < len(_NUMBERS) else f"{count:,}"


def counted(count: int, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def figures(values: Iterable[float]) -> list[str]:
    """With two decimals, or as many as it takes to tell different values apart."""
    numbers = list(values)
    digits = next((d for d in range(2, 12) if max(numbers) - min(numbers) >= 3 * 10**-d), 2)
    return [f"{value:z.{digits}f}".replace("-", "−") for value in numbers]


def _name(edit: Edit) -> str:
    if _is_spacing(edit):
        return "respacing the text"
    old, new = (" ".join(side.split()) for side in (edit.original, edit.replacement))
    if not old or not new:
        return f"{'dropping' if old else 'adding'} {_quoted(_shortened(old or new))}"
    if max(len(old), len(new)) > _LONGEST:
        old, new = _from_difference(old, new)
    sides = [_shortened(old), _shortened(new)]
    are_words = all(side[0].isalnum() and len(word_spans(side)) == 1 for side in sides)
    return " → ".join(sides if are_words else map(_quoted, sides))


def _is_spacing(edit: Edit) -> bool:
    return not edit.original.strip() and not edit.replacement.strip()


def _from_difference(old: str, new: str) -> tuple[str, str]:
    """Two long sides, from the word before their first difference."""
    a, b = ([text[slice(*span)] for span in word_spans(text)] for text in (old, new))
    shared = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), None)
    start = (min(len(a), len(b)) if shared is None else shared) - 1
    if start < 2:
        return old, new
    return f"…{old[word_spans(old)[start][0] :]}", f"…{new[word_spans(new)[start][0] :]}"


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    end = max((end for _, end in word_spans(text) if 1 < end < _LONGEST), default=_LONGEST)
    return f"{text[:end].rstrip(',;:.')}…"


def _quoted(text: str) -> str:
    return f'"{text}"' if "'" in text else f"'{text}'"


def _place(edit: Edit, text: str) -> str:
    before, after = text[: edit.start].split(), text[edit.end :].split()
    if before:
        return f" after {_quoted(_shortened(before[-1][-_LONGEST:]))}"
    return f" before {_quoted(_shortened(after[0]))}" if after else ""


def _repeated(names: list[str]) -> set[int]:
    times = Counter(names)
    return {i for i, name in enumerate(names) if times[name] > 1}


def _ordinal(place: int) -> str:
    ending = "th" if 10 < place % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return f"{place}{ending}"
