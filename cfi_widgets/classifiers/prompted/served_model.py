"""A served model as a classifier, which asks each text once."""

import hashlib
import math
import os
import re
import threading
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.prompted.answers import LEAST_MASS, WANTED, Answer, low_mass_note
from cfi_widgets.classifiers.prompted.definition import Prompted
from cfi_widgets.classifiers.prompted.server import AS_MESSAGE, Server, TopList
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.models.tensors import softmax_log_odds
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import Caveat, ModelWarning

# What a list leaves over is lost in its rounding below this.
_LEAST_REMAINDER = 1e-6
_NOTABLE_SHARE = 0.02
_DISTINCT = "Choose answers that begin differently, by a dict from each label to its answers."


class TopAnswers(NamedTuple):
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


def read(top: TopList, answers: Sequence[Answer], labels: Sequence[str]) -> TopAnswers:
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
    return TopAnswers(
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


_TRIAL = ("This is a test.", "So is this.")
# In log-probability. Half precision and batching on the server stay below it.
_STEADY = 0.05
_COMPARED_TOKENS = 5
_FAILURES_OF_AN_OUTAGE = 5
_MARKER = re.compile(r"<[|｜][^<>\s]+[|｜]>|</?s>|\[/?INST\]|<(?:start|end)_of_turn>|</?think>")


class ServedClassifier(Classifier):
    is_served = True

    def __init__(self, prompted: Prompted, head: Head, device: str | None) -> None:
        check_first_words(prompted.answers)
        self.name = prompted.title("")
        self.segments = prompted.prompt.segments
        self.concurrency = prompted.concurrency
        self._prompted = prompted
        self._head = head
        self._device = device
        self._server = Server(prompted)
        self._process = os.getpid()
        self._known: dict[bytes, TopAnswers] = {}
        self._turns: dict[bytes, threading.Lock] = {}
        self._slots = threading.Semaphore(prompted.concurrency)
        self._lock = threading.Lock()
        self._unreported: Counter[bytes] = Counter()
        self._failures = 0
        self._jitter: float | None = None

    @property
    def head(self) -> Head:
        return self._head

    @property
    def device(self) -> str | None:
        """Where the generator's models go."""
        return self._device

    @property
    def rounding(self) -> float:
        return max(_STEADY, 2 * (self._jitter or 0))

    def log_odds(self, texts: Sequence[Segments]) -> list[Floats]:
        if os.getpid() != self._process:
            # A fork shares its parent's connections, and would read replies meant for others.
            raise ValueError("A client stays in its process. Use a ThreadPoolExecutor.")
        for text in texts:
            self._prompted.prompt.check_fits(text)
        if new := [text for text in dict.fromkeys(texts) if _key(text) not in self._known]:
            self._fetch_all(new)
            self._measure_jitter()
        elif self._failures >= _FAILURES_OF_AN_OUTAGE:
            # A run learns of an outage by asking a known text again, which must then fail too.
            self._ask_trial()
            self._failures = 0
        return [self._known[_key(text)].log_odds for text in texts]

    def notes(self, texts: Sequence[Segments]) -> tuple[Caveat, ...]:
        notes = {"endpoint": AS_MESSAGE} if self._server.sends_as_message else {}
        if self._jitter and self._jitter > _STEADY:
            notes["jitter"] = (
                f"The server's replies vary: asked the same twice, its log-probabilities differed "
                f"by {self._jitter:.2g}. Scores carry that noise, so trust only large ones, or "
                "use a server that is deterministic."
            )
        for text in texts:
            if reading := self._known.get(_key(text)):
                notes = reading.notes | notes
            if marker := _MARKER.search(" ".join(text)):
                notes["marker"] = (
                    f"The text holds {marker[0]!r}, which the server may take for a chat marker. "
                    "Remove it, or run the model locally, where it stays text."
                )
        return tuple(ModelWarning.about(*note) for note in notes.items())

    def requests_for(self, texts: Sequence[Segments]) -> int:
        with self._lock:
            return sum(self._unreported.pop(key, 0) for key in [b"", *map(_key, texts)])

    def _fetch_all(self, texts: list[Segments]) -> None:
        pool = ThreadPoolExecutor(self._prompted.concurrency)
        try:
            list(pool.map(self._fetch, texts))
        except ValueError:
            self._failures += 1
            raise
        finally:
            # After a failure or an interrupt, replies that are on their way are still kept.
            pool.shutdown(wait=False, cancel_futures=True)
        self._failures = 0

    def _fetch(self, text: Segments) -> None:
        key = _key(text)
        with self._turns.setdefault(key, threading.Lock()):
            if key not in self._known:
                top = self._ask(text, key)
                self._known[key] = read(top, self._prompted.answers, self._head.labels)
        self._turns.pop(key, None)

    def _ask(self, text: Segments, key: bytes) -> TopList:
        with self._slots:
            return self._server.ask(text, partial(self._count, key))

    def _ask_trial(self) -> TopList:
        return self._ask(_TRIAL[: self.segments], b"")

    def _count(self, key: bytes, requests: int) -> None:
        with self._lock:
            self._unreported[key] += requests

    def _measure_jitter(self) -> None:
        """Once, by asking a text of our own twice."""
        with self._lock:
            if self._jitter is not None:
                return
            self._jitter = 0.0
        # The user's texts were answered, and must not fail for the sake of ours.
        with suppress(ValueError):
            first, second = self._ask_trial(), self._ask_trial()
            again = dict(reversed(second))
            self._jitter = max(
                abs(math.log(p / again.get(token, second[-1][1])))
                for token, p in dict(reversed(first[:_COMPARED_TOKENS])).items()
            )


def _key(text: Segments) -> bytes:
    return hashlib.blake2b(repr(text).encode(), digest_size=16).digest()
