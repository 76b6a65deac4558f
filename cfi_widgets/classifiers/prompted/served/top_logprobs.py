"""Read the labels' probabilities from a list of the likeliest first tokens."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.prompted.answers import LEAST_MASS, WANTED, Answer, low_mass_note
from cfi_widgets.classifiers.prompted.served.server import TopList
from cfi_widgets.models.tensors import softmax_log_odds

# What a list leaves over is lost in its rounding below this.
_LEAST_REMAINDER = 1e-6
_NOTABLE_SHARE = 0.02
_DISTINCT = "Choose answers that begin differently, by a dict from each label to its answers."


class Reading(NamedTuple):
    log_odds: Floats
    notes: dict[str, str]
    """By their kind."""


def check_first_words(answers: Sequence[Answer]) -> None:
    for a, b in combinations((answer for answer in answers if answer.is_given), 2):
        if a.label != b.label and a.text.split()[0] == b.text.split()[0]:
            raise ValueError(
                f"A server gives the probabilities of the first token alone, which cannot tell "
                f"{a.text!r} from {b.text!r}. {_DISTINCT}"
            )


def read(top: TopList, answers: Sequence[Answer], labels: Sequence[str]) -> Reading:
    listed: dict[str, float] = {}
    for token, p in top:
        listed[token] = listed.get(token, 0) + p
    masses, notes, doubtful = np.zeros(len(labels)), {}, {}
    for token, begun in _first_tokens(listed, answers).items():
        whole = [answer for answer in begun if answer.text == token]
        owners = {answer.label for answer in whole or begun}
        if len(owners) == 1:
            masses[owners.pop()] += listed[token]
        if rival := next((a for a in begun if a.label != begun[0].label), None):
            message = (
                f"The first token cannot tell {begun[0].text!r} from {rival.text!r}: both begin "
                f"with {token!r}, which has {listed[token]:.0%}. {_DISTINCT}"
            )
            if listed[token] > 0.5 and not whole:
                raise ValueError(message)
            doubtful[token] = message
        elif 2 * len(token.strip()) < len(begun[0].text.strip()):
            doubtful[token] = (
                f"The server gives the first token alone, so {token!r} ({listed[token]:.0%}) was "
                f"counted as the start of {begun[0].text!r}, though it may begin another word. "
                "Answers of one token are exact."
            )
    total = float(masses.sum())
    if doubtful and listed[token := max(doubtful, key=listed.__getitem__)] > _NOTABLE_SHARE * total:
        notes["first token"] = doubtful[token]
    if total < LEAST_MASS:
        notes["mass"] = low_mass_note(total, top[:WANTED])
    if not masses.all():
        bound = min(top[-1][1], max(1 - sum(listed.values()), _LEAST_REMAINDER))
        missing = ", ".join(repr(name) for name, p in zip(labels, masses, strict=True) if not p)
        notes["missing"] = (
            f"No answer of {missing} is among the server's top {len(top)} tokens, so each has a "
            f"probability of at most {bound:.2g}. The label is given that bound, and scores that "
            "rest on it are rough. Raise top_logprobs if the server allows it."
        )
        masses[masses == 0] = bound
    return Reading(
        softmax_log_odds(torch.from_numpy(np.log(masses))[None])[0].double().numpy(), notes
    )


def _first_tokens(listed: dict[str, float], answers: Sequence[Answer]) -> dict[str, list[Answer]]:
    """An answer's first token is the longest that it begins with, as tokenizers take long ones."""
    begun: dict[str, list[Answer]] = {}
    for answer in answers:
        starts = [token for token in listed if token.strip() and answer.text.startswith(token)]
        if starts:
            begun.setdefault(max(starts, key=len), []).append(answer)
    return begun
