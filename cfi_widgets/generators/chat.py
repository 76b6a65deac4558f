"""Sampled replies of a chat model, here or on a server. Each depends only on its own seed."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from cfi_widgets.classifiers.prompted.definition import Message
from cfi_widgets.classifiers.prompted.prompt_tokens import Markers, chat_ids
from cfi_widgets.classifiers.prompted.server import Server
from cfi_widgets.generators.protocol import UnsearchableError
from cfi_widgets.models.batching import Batcher, choose_device, device_lock
from cfi_widgets.models.pretrained import load_language_model

_TOP_K = 40
_TEXTS_ON_A_GPU = 32


class ChatRequest(NamedTuple):
    messages: list[Message]
    max_tokens: int
    temperature: float
    seed: int


class ChatReply(NamedTuple):
    text: str
    is_whole: bool
    """False if `max_tokens` cut it off."""
    requests: int = 1


class ServedChat:
    def __init__(self, server: Server, concurrency: int) -> None:
        self.concurrency = concurrency
        self._server = server
        self._slots = threading.Semaphore(concurrency)

    def __reduce__(self) -> Any:
        raise TypeError("an openai client holds a key, so it stays in this process")

    def load(self, device: str | None) -> None:
        self._server.ask([{"role": "user", "content": "Say OK."}], 16)

    def replies(self, requests: Sequence[ChatRequest]) -> list[ChatReply | Exception]:
        pool = ThreadPoolExecutor(self.concurrency)
        try:
            return list(pool.map(self._reply, requests))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _reply(self, request: ChatRequest) -> ChatReply | Exception:
        """An error is an answer, or the driver would pay again for the whole batch."""
        counts: list[int] = []
        fields: dict[str, Any] = {"temperature": request.temperature, "seed": request.seed}
        try:
            with self._slots:
                choices = self._server.ask(
                    request.messages, request.max_tokens, counts.append, **fields
                )
        except ValueError as error:
            return error
        return ChatReply(choices[0].wrote, choices[0].finish_reason != "length", sum(counts))


class LocalChat:
    def __init__(self, source: Any, tokenizer: Any, variables: Mapping[str, object]) -> None:
        self.concurrency = 1
        self._source, self._variables = (source, tokenizer), variables
        self._lock, self._batcher = threading.Lock(), Batcher()
        self._model: Any = None

    def __reduce__(self) -> Any:
        return LocalChat, (*self._source, self._variables)

    def load(self, device: str | None) -> None:
        """A model that is given by name goes to the device. A loaded one stays where it is."""
        with device_lock(choose_device(device), self._lock):
            if self._model is None:
                device = None if hasattr(self._source[0], "device") else device
                model, self._tokenizer = load_language_model(*self._source, device)
                self._markers, self._model = Markers(self._tokenizer), model
                self.concurrency = 1 if model.device.type == "cpu" else _TEXTS_ON_A_GPU

    def replies(self, requests: Sequence[ChatRequest]) -> list[ChatReply]:
        with device_lock(self._model.device, self._lock):
            rows = [self._ids(request) for request in requests]

            def run(batch: list[int]) -> list[ChatReply]:
                return self._sample([rows[i] for i in batch], [requests[i] for i in batch])

            return self._batcher.run(run, list(map(len, rows)), self._model.device)

    def _ids(self, request: ChatRequest) -> list[int]:
        if self._tokenizer.chat_template:
            ids = chat_ids(self._tokenizer, self._markers, request.messages, self._variables)
        else:
            plain = "".join(f"{message['content']}\n\n" for message in request.messages)
            ids = self._tokenizer(plain)["input_ids"]
        limit = getattr(self._model.config.get_text_config(), "max_position_embeddings", np.inf)
        if len(ids) + request.max_tokens > limit:
            raise UnsearchableError(
                f"The language model reads {limit:,} tokens. The prompt takes {len(ids):,}, and "
                f"the reply up to {request.max_tokens:,}. Shorten the text or the examples."
            )
        return ids

    @torch.no_grad()
    def _sample(self, rows: list[list[int]], requests: list[ChatRequest]) -> list[ChatReply]:
        model, width = self._model, max(map(len, rows))
        pad = self._tokenizer.pad_token_id or self._tokenizer.eos_token_id or 0
        ids = torch.tensor([[pad] * (width - len(row)) + row for row in rows], device=model.device)
        mask = torch.tensor([[i >= width - len(row) for i in range(width)] for row in rows])
        steps, start = max(request.max_tokens for request in requests), width
        options = {"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0}
        if model.config.is_encoder_decoder:
            start = 1
        elif rows[1:] and all(row == rows[0] for row in rows):
            # Reading the prompt is most of a CPU's work, so a text's candidates share that.
            read = model(ids[:1, :-1], use_cache=True)
            for name in read.keys() & {"cache", "past_key_values"}:  # transformers has renamed it.
                read[name].reorder_cache(ids.new_zeros(len(rows)))
                options[name] = read[name]
        noise = [
            r.temperature * np.random.default_rng(r.seed).gumbel(size=(steps, _TOP_K))
            for r in requests
        ]
        written = model.generate(
            ids,
            attention_mask=mask.long().to(model.device),
            max_new_tokens=steps,
            pad_token_id=pad,
            logits_processor=[partial(_with_noise, torch.tensor(np.array(noise)).float(), start)],
            **options,
        )
        kept = [
            row[start:][: r.max_tokens] for row, r in zip(written.tolist(), requests, strict=True)
        ]
        texts = self._tokenizer.batch_decode(kept, skip_special_tokens=True)
        ends = {pad, *np.ravel(model.generation_config.eos_token_id)}
        return [ChatReply(text, row[-1] in ends) for text, row in zip(texts, kept, strict=True)]


def _with_noise(
    noise: torch.Tensor, start: int, ids: torch.Tensor, logits: torch.Tensor
) -> torch.Tensor:
    """The largest logit after Gumbel noise is a sample, and no global seed is touched."""
    top = logits.topk(_TOP_K)
    noisy = top.values + noise[:, ids.shape[1] - start].to(logits)
    return torch.full_like(logits, -torch.inf).scatter(1, top.indices, noisy)
