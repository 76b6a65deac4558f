"""Ask a server for the likeliest first tokens of its answer."""

import inspect
import math
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import msgspec

from cfi_widgets.classifiers.prompted.definition import Message, Prompted
from cfi_widgets.text.segments import Segments

TopList = list[tuple[str, float]]
"""Tokens with their probabilities, the likeliest first."""

AS_MESSAGE = (
    "The server has no completions endpoint for this model, so the prompt was sent as a user's "
    "message, through the chat template. Pass it as messages to say so."
)
_NO_LOGPROBS = (
    "The server gave no log-probabilities (top_logprobs). Use a server and a model that give them, "
    "or pass Explainer a function that returns the model's label for each text."
)
_SECRET_NAME = re.compile("auth|key|token|secret|cookie", re.IGNORECASE)
# Servers quote keys in part, too.
_TELLING_LENGTH = 8


class _Candidate(msgspec.Struct):
    token: str
    logprob: float | None = None


class _Position(msgspec.Struct):
    top_logprobs: list[_Candidate] | None = None


class _Logprobs(msgspec.Struct):
    """Chat replies fill `content`, and completions `top_logprobs`. llama.cpp fills the first."""

    content: list[_Position] | None = None
    top_logprobs: list[dict[str, float | None] | None] | None = None


class _Said(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    logprobs: _Logprobs | None = None
    message: _Said | None = None
    text: str | None = None


class _Reply(msgspec.Struct):
    choices: list[_Choice] | None = None


class _RequestError(ValueError):
    status: int | None = None


class Server:
    def __init__(self, prompted: Prompted) -> None:
        if inspect.iscoroutinefunction(prompted.model.post):
            raise TypeError(
                f"{type(prompted.model).__name__} is asynchronous. Pass openai.OpenAI(...), whose "
                "requests are made concurrently for you."
            )
        self._prompted = prompted
        self._client = prompted.model
        self._fields = {"model": prompted.name, "max_tokens": 1, "temperature": 0}
        self.sends_as_message = False

    def ask(self, text: Segments, count: Callable[[int], None]) -> TopList:
        """`count` is told how many requests were made, with the client's retries."""
        filled = self._prompted.prompt.filled(text)
        if not isinstance(filled, str):
            return self._send(partial(self._chat, filled), count)
        if not self.sends_as_message:
            try:
                return self._send(partial(self._complete, filled), count)
            except _RequestError as error:
                if error.status != 404:
                    raise
        listed = self._send(partial(self._chat, [{"role": "user", "content": filled}]), count)
        self.sends_as_message = True
        return listed

    def _chat(self, messages: list[Message]) -> Any:
        prompted, extra = self._prompted, dict[str, object]()
        if prompted.prompt.starts_answer:
            extra |= {"continue_final_message": True, "add_generation_prompt": False}
        if prompted.chat_template_kwargs:
            extra["chat_template_kwargs"] = prompted.chat_template_kwargs
        return self._client.chat.completions.with_raw_response.create(
            **self._fields,
            messages=messages,
            logprobs=True,
            top_logprobs=prompted.top_logprobs,
            extra_body=extra | prompted.extra_body,
        ).http_response

    def _complete(self, prompt: str) -> Any:
        """openai has deprecated its method for this endpoint, which other servers keep."""
        body = {**self._fields, "prompt": prompt, "logprobs": self._prompted.top_logprobs}
        http = import_module(type(self._client.base_url).__module__.partition(".")[0])
        return self._client.post(
            "/completions", body=body | self._prompted.extra_body, cast_to=http.Response
        )

    def _send(self, request: Callable[[], Any], count: Callable[[int], None]) -> TopList:
        try:
            response = request()
        except Exception as error:
            count(_attempts(getattr(error, "request", None)))
            failure = self._described(error)
        else:
            count(_attempts(response.request))
            return _top_list(response.content)
        raise failure  # Outside the handler, since the client's own error may hold the key.

    def _described(self, error: Exception) -> _RequestError:
        status, said = getattr(error, "status_code", None), self._without_secrets(error)[:300]
        if status in (401, 403):
            message = f"The server refused the client's key (status {status}). Check its api_key."
        elif status is None:
            message = (
                f"The server did not answer ({type(error).__name__}: {said}). Check that it runs "
                "at the client's base_url, or raise the client's timeout or max_retries."
            )
        elif status == 429 or status >= 500:
            message = (
                f"The server still failed after the client's retries (status {status}: {said}). "
                "Lower concurrency, or raise the client's max_retries."
            )
        else:
            message = (
                f"The server refused the request (status {status}: {said}). Check name, that the "
                f"model gives log-probabilities for {self._prompted.top_logprobs} tokens "
                "(top_logprobs), and that the text fits it."
            )
            if self._prompted.prompt.starts_answer:
                message += " Not every server can continue an assistant's message."
        failure = _RequestError(message)
        failure.status = status
        return failure

    def _without_secrets(self, error: Exception) -> str:
        body = getattr(error, "body", None)
        said = (body.get("message", body) if isinstance(body, dict) else body) or error
        secrets = [str(self._client.api_key)]
        if request := getattr(error, "request", None):
            fields = [*request.headers.items(), *request.url.params.items()]
            secrets += [value for name, value in fields if _SECRET_NAME.search(name)]
        pieces = {
            word[i : i + _TELLING_LENGTH]
            for secret in secrets
            for word in secret.split()
            for i in range(max(1, len(word) - _TELLING_LENGTH + 1))
        }

        def hidden(word: re.Match[str]) -> str:
            holds = any(len(piece) == _TELLING_LENGTH and piece in word[0] for piece in pieces)
            return "[hidden]" if holds or word[0].strip(".:") in pieces else word[0]

        return re.sub(r"[^\s'\",(){}]+", hidden, str(said))


def _attempts(request: Any) -> int:
    return 0 if request is None else 1 + int(request.headers.get("x-stainless-retry-count", 0))


def _top_list(body: bytes) -> TopList:
    try:
        choices = msgspec.json.decode(body or b"{}", type=_Reply).choices
    except msgspec.DecodeError as error:
        raise ValueError(
            f"The server's reply is not a completion ({error}). Check the client's base_url, "
            "which mostly ends in /v1."
        ) from None
    choice = choices[0] if choices else _Choice()
    logprobs, listed = choice.logprobs or _Logprobs(), []
    if logprobs.content:
        listed = [(c.token, c.logprob) for c in logprobs.content[0].top_logprobs or ()]
    elif logprobs.top_logprobs:
        listed = list((logprobs.top_logprobs[0] or {}).items())
    # Null and -9999 both stand for a token that is too unlikely to list.
    top = [(token, p) for token, log in listed if log is not None and (p := math.exp(min(log, 0)))]
    if top:
        return sorted(top, key=lambda entry: -entry[1])
    if choice.text or (choice.message and choice.message.content) or logprobs.content:
        raise ValueError(_NO_LOGPROBS)
    raise ValueError(
        "The server's reply is empty, with no log-probabilities. Ask again. If it stays so, a "
        "filter may block the text, or the model may think before it answers: switch that off."
    )
