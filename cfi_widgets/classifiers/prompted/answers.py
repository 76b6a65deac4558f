"""The answers that stand for each label, and their probabilities in a server's reply."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.prompted.server import RefusalError

# Below this share of the model's probability, the labels are not what it was about to say.
LEAST_MASS = 0.25
WANTED = 3
# A server lists some tokens however unlikely they are. Below this, the answers are only among them.
_NO_MASS = 0.01
# What a list leaves over is lost in its rounding below this.
_LEAST_REMAINDER = 1e-6
_NOTABLE_SHARE, _DECISIVE_SHARE = 0.02, 0.1
_DISTINCT = "Choose answers that begin differently, by a dict from each label to its answers."

TopList = list[tuple[str, float]]
"""Tokens with their probabilities, the likeliest first."""


class Answer(NamedTuple):
    label: int
    text: str
    is_given: bool
    """False for a spelling that we added."""


def checked_answers(labels: object) -> tuple[tuple[str, ...], tuple[Answer, ...]]:
    """The labels' names and their answers. Those that the user gave come first."""
    if isinstance(labels, str | set) or not isinstance(labels, Iterable):
        raise TypeError(
            f"labels is {labels!r}. Pass a list of answers, or a dict from each label to its "
            "answers."
        )
    names = tuple(str(label) for label in labels)
    if len(set(names)) < max(2, len(names)):
        raise ValueError(f"labels is {list(names)}. Pass two or more, all different.")
    groups = labels.values() if isinstance(labels, Mapping) else names
    given = [
        Answer(i, text, True) for i, group in enumerate(groups) for text in _texts(names[i], group)
    ]
    owners: dict[str, int] = {}
    for label, text, _ in given:
        if owners.setdefault(text, label) != label:
            raise ValueError(
                f"{text!r} is an answer of both {names[owners[text]]!r} and {names[label]!r}. "
                "Give each answer to one label."
            )
    added = [] if isinstance(labels, Mapping) else _spellings(names)
    return names, (*dict.fromkeys(given), *added)


def _texts(name: str, group: object) -> list[str]:
    texts: list[Any] = list(group) if isinstance(group, list | tuple) else [group]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise ValueError(
            f"The answers of the label {name!r} are {group!r}. Pass a string or a list of "
            "strings, none of them blank."
        )
    return texts


def _spellings(names: tuple[str, ...]) -> list[Answer]:
    """Each name with a capital and with a leading space, where that is no other label's."""
    bare = [name.lstrip() for name in names]
    added = []
    for label, name in enumerate(bare):
        capital = name[0].upper() + name[1:]
        for word in (name,) if capital in bare else (name, capital):
            added += [Answer(label, text, False) for text in (word, f" {word}")]
    return [answer for answer in added if answer.text not in names]


def in_any_case(answers: Sequence[Answer]) -> list[Answer]:
    """With a list's answers in small letters and in capitals too, for a model that lists none."""
    return [*answers] + [
        Answer(label, space + case(text.lstrip()), False)
        for label, text, is_given in answers
        for case in (str.lower, str.upper)
        for space in ("", " ")
        if not is_given
    ]


def low_mass_note(mass: float, wanted: Sequence[tuple[str, float]], mend: str = "") -> str:
    likeliest = ", ".join(f"{token!r} ({p:.0%})" for token, p in wanted)
    return (
        f"The labels' answers hold only {100 * mass:.2g}% of the model's probability, so the "
        f"scores may mean little. It wanted to begin its answer with {likeliest}. Ask for one "
        f"word, start the answer for it, or list these among the answers.{mend}"
    )


def no_answer(wrote: str) -> RefusalError:
    return RefusalError(
        f"The model wrote {wrote[:200]!r}, which begins with none of the answers. Ask for one "
        "word, or list what it says among the answers. If it thinks first, switch that off: "
        "Prompted(..., chat_template_kwargs={'enable_thinking': False}), or for OpenAI and Ollama "
        "extra_body={'reasoning_effort': 'none'}."
    )


def check_first_words(answers: Sequence[Answer]) -> None:
    firsts: dict[str, Answer] = {}
    for answer in (answer for answer in answers if answer.is_given):
        if (first := firsts.setdefault(answer.text.split()[0], answer)).label != answer.label:
            raise ValueError(
                f"A server lists the first tokens of an answer that it did not write, which "
                f"cannot tell {first.text!r} from {answer.text!r}. {_DISTINCT}"
            )


class Openings(NamedTuple):
    """The ways in which a served reply could have begun."""

    wrote: str
    listed: dict[str, float]
    least: float
    """The most that one which is not listed can have."""

    @classmethod
    def of(
        cls, wrote: str, positions: Sequence[tuple[str, TopList]], answers: Sequence[Answer]
    ) -> "Openings":
        """Follows the tokens that were written while they are blank, or a part of an answer."""
        listed, said, least = defaultdict[str, float](float, {"": 1.0}), "", 0.0
        for written, top in positions:
            weight = listed.pop(said)
            for token, p in top:
                listed[said + token] += weight * p
            said, least = said + written, least + weight * top[-1][1]
            if said not in listed or not any(_is_part(said, a.text) for a in answers):
                break
        return cls(wrote, dict(sorted(listed.items(), key=lambda entry: -entry[1])), least)

    def masses(
        self, answers: Sequence[Answer], labels: Sequence[str]
    ) -> tuple[Floats, dict[str, str]]:
        """Each label's probability, and warnings by their topic."""
        masses, doubt = self._counted([a for a in answers if a.is_given], len(labels))
        total, notes = float(masses.sum()), {}
        missing = [name for name, p in zip(labels, masses, strict=True) if not p]
        rest = max(1 - sum(self.listed.values()), _LEAST_REMAINDER)
        bound = min(self.least, rest / len(missing)) if missing else 0.0
        if total < _NO_MASS or (total < LEAST_MASS and bound > _DECISIVE_SHARE * total):
            raise no_answer(self.wrote)
        if doubt[0] > _NOTABLE_SHARE * total:
            notes["first token"] = doubt[1]
        if total < LEAST_MASS:
            notes["mass"] = low_mass_note(total, list(self.listed.items())[:WANTED])
        if missing:
            notes["missing"] = (
                f"No answer of {', '.join(map(repr, missing))} is among the tokens that the server "
                f"lists, which leaves at most {bound:.2g} for each. That stands for it, so scores "
                "that rest on it are rough. Raise top_logprobs if the server allows it."
            )
        return np.where(masses > 0, masses, bound), notes

    def _counted(self, answers: list[Answer], labels: int) -> tuple[Floats, tuple[float, str]]:
        """The listed probability of each label, and of the likeliest token that is in doubt."""
        masses, doubt = np.zeros(labels), (0.0, "")
        for said, p in self.listed.items():
            # Tokenizers take long tokens, so a part counts only if no longer one is listed.
            longer = [other for other in self.listed if other.startswith(said) and other != said]
            parts = [
                a
                for a in answers
                if said.strip()
                and _is_part(said, a.text)
                and not any(_is_part(o, a.text) or _is_whole(o, a.text) for o in longer)
            ]
            whole = [answer for answer in answers if _is_whole(said, answer.text)]
            whole.sort(key=lambda a: (-len(a.text.strip()), a.text.strip() not in said))
            if not (found := whole[:1] + parts):
                continue
            rival = next((answer for answer in found if answer.label != found[0].label), None)
            if whole or not rival:
                masses[found[0].label] += p
            if rival:
                message = (
                    f"The first token cannot tell {found[0].text!r} from {rival.text!r}: both "
                    f"begin with {said!r}, which has {p:.0%}. {_DISTINCT}"
                )
                if p > _DECISIVE_SHARE and not whole:
                    raise RefusalError(message)
                doubt = max(doubt, (p, message))
            elif 2 * len(said.strip()) < len(found[0].text.strip()):
                message = (
                    f"{said!r} ({p:.0%}) was counted as the start of {found[0].text!r}, though it "
                    "may begin another word. Answers of one token are exact."
                )
                doubt = max(doubt, (p, message))
        return masses, doubt


def _is_part(said: str, answer: str) -> bool:
    start, word = said.lstrip().casefold(), answer.strip().casefold()
    return word.startswith(start) and word != start


def _is_whole(said: str, answer: str) -> bool:
    start, word = said.lstrip().casefold(), answer.strip().casefold()
    return start.startswith(word) and not start[len(word) : len(word) + 1].isalnum()
