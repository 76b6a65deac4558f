"""A served model as a classifier, which asks each text once."""

import math
import os
import re
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch

from cfi_widgets.arrays import Floats
from cfi_widgets.classifiers.head import Head
from cfi_widgets.classifiers.prompted.answers import Openings, TopList, check_first_words, no_answer
from cfi_widgets.classifiers.prompted.definition import Prompted, text_of
from cfi_widgets.classifiers.prompted.server import Choice, RefusalError, Server
from cfi_widgets.classifiers.protocol import Classifier, key_of
from cfi_widgets.models.tensors import softmax_log_odds
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import Caveat, ModelWarning

CHAT_MARKER = re.compile(r"<[|｜][^<>\s]+[|｜]>|</?s>|\[/?INST\]|<(?:start|end)_of_turn>|</?think>")
# Enough for white space, an answer of several tokens, and an error to quote.
_REPLY_TOKENS = 8
# TGI lists tokens as the vocabulary spells them.
_SPACING = str.maketrans("▁ĠĊ", "  \n")
_TRIAL = ("This is a test.", "So is this.")
# In log-probability. Half precision and batching on the server stay below it.
_STEADY = 0.05
_COMPARED_TOKENS = 5
_FAILURES_OF_AN_OUTAGE = 5
# Longer than a run's retries, and shorter than it takes to mend a key or a server.
_SECONDS_OF_A_REFUSAL = 30
_AS_MESSAGE = (
    "The server gives no log-probabilities for a completion by this model, so the prompt was sent "
    "as a user's message, through the chat template. Pass it as messages to say so."
)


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
        self._server = Server(prompted.model, str(prompted.name), prompted.extra_body)
        self._sends_as_message = False
        self._process = os.getpid()
        self._known: dict[bytes, tuple[Floats, dict[str, str]]] = {}
        self._refusals: dict[bytes, tuple[float, str]] = {}
        self._turns: dict[bytes, threading.Lock] = {}
        self._slots = threading.Semaphore(prompted.concurrency)
        self._lock = threading.Lock()
        self._unreported: Counter[bytes] = Counter()
        self._failures = 0
        self._jitter: float | None = None

    @property
    def rounding(self) -> float:
        return max(_STEADY, 2 * (self._jitter or 0))

    def log_odds(self, texts: Sequence[Segments]) -> list[Floats]:
        if os.getpid() != self._process:
            # A fork shares its parent's connections, and would read replies meant for others.
            raise ValueError("A client stays in its process. Use a ThreadPoolExecutor.")
        for text in texts:
            self._prompted.prompt.check_fits(text)
        if new := [text for text in dict.fromkeys(texts) if key_of(text) not in self._known]:
            self._fetch_all(new)
            self._measure_jitter()
        elif self._failures >= _FAILURES_OF_AN_OUTAGE:
            # A run learns of an outage by asking a known text again, which must then fail too.
            self._ask_trial()
            self._failures = 0
        return [self._known[key_of(text)][0] for text in texts]

    def notes(self, texts: Sequence[Segments]) -> tuple[Caveat, ...]:
        notes = {"endpoint": _AS_MESSAGE} if self._sends_as_message else {}
        if self._jitter and self._jitter > _STEADY:
            notes["jitter"] = (
                f"The server's replies vary: asked the same twice, its log-probabilities differed "
                f"by {self._jitter:.2g}. Scores carry that noise, so trust only large ones, or "
                "use a server that is deterministic."
            )
        for text in texts:
            if known := self._known.get(key_of(text)):
                notes = known[1] | notes
            if marker := CHAT_MARKER.search(" ".join(text)):
                notes["marker"] = (
                    f"The text holds {marker[0]!r}, which the server may take for a chat marker. "
                    "Remove it, or run the model locally, where it stays text."
                )
        return tuple(ModelWarning.about(*note) for note in notes.items())

    def requests_for(self, texts: Sequence[Segments]) -> int:
        with self._lock:
            return sum(self._unreported.pop(key, 0) for key in [b"", *map(key_of, texts)])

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
        key = key_of(text)
        with self._turns.setdefault(key, threading.Lock()):
            until, refusal = self._refusals.get(key, (-math.inf, ""))
            if time.monotonic() < until:
                raise RefusalError(refusal)
            if key not in self._known:
                try:
                    openings = self._ask(text, key)
                    masses, notes = openings.masses(self._prompted.answers, self.head.labels)
                except RefusalError as error:
                    self._refusals[key] = time.monotonic() + _SECONDS_OF_A_REFUSAL, str(error)
                    raise
                log_odds = softmax_log_odds(torch.from_numpy(np.log(masses))[None])[0]
                self._known[key] = log_odds.double().numpy(), notes
        self._turns.pop(key, None)

    def _ask(self, text: Segments, key: bytes) -> Openings:
        prompted, filled = self._prompted, self._prompted.prompt.filled(text)
        count = partial(self._count, key)
        ask = partial(self._server.ask, max_tokens=_REPLY_TOKENS, count=count, temperature=0)
        fields: dict[str, Any] = {"logprobs": True, "top_logprobs": prompted.top_logprobs}
        if prompted.prompt.starts_answer:
            fields |= {"continue_final_message": True, "add_generation_prompt": False}
        if prompted.chat_template_kwargs:
            fields["chat_template_kwargs"] = prompted.chat_template_kwargs
        with self._slots:
            if not isinstance(filled, str):
                choice = ask(filled, **fields)[0]
                if filled[-1]["role"] == "assistant" and not prompted.prompt.starts_answer:
                    _check_is_not_continued(text_of(filled[-1]).strip(), choice)
                return self._read(choice)
            if not self._sends_as_message:
                # Only what holds for every text leads to chat, so the two are never mixed.
                try:
                    choice = ask(filled, logprobs=prompted.top_logprobs)[0]
                    if _positions(choice) or not choice.wrote:
                        return self._read(choice)
                except RefusalError as error:
                    if error.status != 404 and "OperationNotSupported" not in str(error):
                        raise
            openings = self._read(ask([{"role": "user", "content": filled}], **fields)[0])
        self._sends_as_message = True
        return openings

    def _read(self, choice: Choice) -> Openings:
        if choice.instead and not choice.wrote.strip():
            raise no_answer(choice.instead)
        if positions := _positions(choice):
            return Openings.of(choice.wrote, positions, self._prompted.answers)
        if choice.wrote or (choice.logprobs and choice.logprobs.content):
            raise RefusalError(
                "The server gave no log-probabilities (top_logprobs). Use a server and a model "
                "that give them, or pass Explainer a function that returns the model's label."
            )
        if choice.finish_reason == "length":  # Its thoughts are hidden.
            raise no_answer("")
        if choice.finish_reason == "content_filter":
            raise RefusalError("The server's content filter blocked the model's reply.")
        raise ValueError("The server's reply is empty, with no log-probabilities. Ask again.")

    def _ask_trial(self) -> Openings:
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
            self._jitter = max(
                abs(math.log(p / second.listed.get(said, second.least)))
                for said, p in islice(first.listed.items(), _COMPARED_TOKENS)
            )


def _check_is_not_continued(reply: str, choice: Choice) -> None:
    """llama.cpp takes any last message of the assistant's for a start, and repeats it."""
    written = "".join(token for token, _ in _positions(choice))
    if reply and choice.wrote.strip().startswith(reply) and not written.strip().startswith(reply):
        raise RefusalError(
            "The server continued the assistant's message, and did not judge it. Start "
            "llama-server with --no-prefill-assistant, or put the text in a user's message."
        )


def _positions(choice: Choice) -> list[tuple[str, TopList]]:
    """Each token that was written, with those listed in its place."""
    logprobs, found = choice.logprobs, []
    if logprobs and logprobs.content:
        written = [position.token for position in logprobs.content]
        lists = [[(c.token, c.logprob) for c in p.top_logprobs or ()] for p in logprobs.content]
    else:
        written = (logprobs and logprobs.tokens) or []
        lists = [list((top or {}).items()) for top in (logprobs and logprobs.top_logprobs) or ()]
    for i, listed in enumerate(lists):
        # Null and -9999 stand for a token that is too unlikely to list, and "" for the reply's end.
        top = [
            (token.translate(_SPACING) or " ", p)
            for token, log in listed
            if log is not None and (p := math.exp(min(log, 0)))
        ]
        if not top:
            break
        top.sort(key=lambda entry: -entry[1])
        found.append(((written[i] if written[i:] else "").translate(_SPACING) or top[0][0], top))
    return found
