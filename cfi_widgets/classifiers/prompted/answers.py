"""The answers that stand for each label, and what to say when the model gives others."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

# Below this share of the model's probability, the labels are not what it was about to say.
LEAST_MASS = 0.25
WANTED = 3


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


def low_mass_note(mass: float, wanted: Sequence[tuple[str, float]], mend: str = "") -> str:
    likeliest = ", ".join(f"{token!r} ({p:.0%})" for token, p in wanted)
    return (
        f"The labels' answers hold only {100 * mass:.2g}% of the model's probability, so the "
        f"scores may mean little. It wanted to begin its answer with {likeliest}. Ask for one "
        f"word, start the answer for it, or list these among the answers.{mend}"
    )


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
