"""Send requests through the user's `openai` client, and tell the server's errors without a key."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

import msgspec

# Fields that some servers refuse, by what they then say. Ollama reads only `max_tokens`, and
# OpenAI refuses a request with both limits, so no first request suits all.
_REFUSED_FIELDS = {
    "max_tokens": r"support.*max_completion_tokens",
    "temperature": r"support.*'temperature'|'temperature'.*support",
    "seed": r"\bseed\b",
    "logprobs": r"(logprobs|top_n_tokens).*\b5\b",
}
_PASSING_STATUSES = (408, 409, 429)
_SECRET_NAME = re.compile("auth|key|token|secret|cookie", re.IGNORECASE)
# Servers quote keys in part, too.
_TELLING_LENGTH = 8


class _Candidate(msgspec.Struct):
    token: str = ""
    logprob: float | None = None
    top_logprobs: "list[_Candidate] | None" = None


class _Logprobs(msgspec.Struct):
    """Chat replies fill `content`, and completions the others. llama.cpp fills the first."""

    content: list[_Candidate] | None = None
    tokens: list[str] | None = None
    top_logprobs: list[dict[str, float | None] | None] | None = None


class _Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class Choice(msgspec.Struct):
    logprobs: _Logprobs | None = None
    message: _Message = msgspec.field(default_factory=_Message)
    text: str | None = None
    finish_reason: str | None = None

    @property
    def wrote(self) -> str:
        return self.text or self.message.content or ""

    @property
    def instead(self) -> str:
        """The thoughts, or the refusal, that the server has set apart from the reply."""
        message = self.message
        return message.reasoning_content or message.reasoning or message.refusal or ""


class _Reply(msgspec.Struct):
    choices: list[Choice] | None = None
    error: Any = None


class RefusalError(ValueError):
    """The same request would fail in the same way."""

    status: int | None = None


def is_client(model: object) -> bool:
    return hasattr(getattr(model, "chat", None), "completions")


class Server:
    """Time-outs and retries are the client's."""

    def __init__(self, client: Any, name: str, extra_body: Mapping[str, object]) -> None:
        if inspect.iscoroutinefunction(client.post):
            raise TypeError(
                f"{type(client).__name__} is asynchronous. Pass openai.OpenAI(...), whose "
                "requests are made concurrently for you."
            )
        self._client = client
        self._name = name
        self._extra_body = dict(extra_body)
        self._refused = {"max_tokens"} if "max_completion_tokens" in extra_body else set()

    def ask(
        self,
        prompt: str | Sequence[Mapping[str, object]],
        max_tokens: int,
        count: Callable[[int], None] = lambda _: None,
        **fields: object,
    ) -> list[Choice]:
        """Complete a string, or answer messages. `count` is told of each request and retry."""
        is_chat = not isinstance(prompt, str)
        refused = set(self._refused)
        while True:
            body = {"model": self._name, "messages" if is_chat else "prompt": prompt, **fields}
            body["max_completion_tokens" if "max_tokens" in refused else "max_tokens"] = max_tokens
            for field in refused & {"temperature", "seed"}:
                body.pop(field, None)
            if "logprobs" in refused:
                body["top_logprobs" if is_chat else "logprobs"] = 5
            try:
                choices = self._post("/chat" * is_chat + "/completions", body, count)
            except RefusalError as error:
                named = {f for f, words in _REFUSED_FIELDS.items() if re.search(words, str(error))}
                named &= body.keys()
                if named <= refused:
                    raise
                refused |= named
            else:
                self._refused |= refused
                return choices

    def _post(
        self, path: str, body: dict[str, object], count: Callable[[int], None]
    ) -> list[Choice]:
        # openai has deprecated its method for completions, which other servers keep.
        http = import_module(type(self._client.base_url).__module__.partition(".")[0])
        try:
            response = self._client.post(path, body=body | self._extra_body, cast_to=http.Response)
        except Exception as error:
            request, status = getattr(error, "request", None), getattr(error, "status_code", None)
            said = getattr(error, "body", None) or f"{type(error).__name__}: {error}"
            count(_attempts(request))
        else:
            request, reply = response.request, _decoded(response.content)
            count(_attempts(request))
            if not reply.error:
                return reply.choices or [Choice()]
            # A gateway that has begun its reply can no longer change the status.
            code = reply.error.get("code") if isinstance(reply.error, dict) else None
            said, status = reply.error, code if isinstance(code, int) else response.status_code
        # Outside the handler, since the client's own error may hold the key.
        raise _error(status, self._without_secrets(_words(said), request)[:400])

    def _without_secrets(self, said: str, request: Any) -> str:
        secrets = [str(self._client.api_key)]
        if request:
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

        return re.sub(r"[^\s'\",(){}]+", hidden, said)


def _attempts(request: Any) -> int:
    return 0 if request is None else 1 + int(request.headers.get("x-stainless-retry-count", 0))


def _decoded(body: bytes) -> _Reply:
    try:
        return msgspec.json.decode(body or b"{}", type=_Reply)
    except msgspec.DecodeError as error:
        raise ValueError(
            f"The server's reply is not a completion ({error}). Check the client's base_url, "
            "which mostly ends in /v1."
        ) from None


def _words(error: object) -> str:
    if not isinstance(error, dict) or "message" not in error:
        return str(error)
    code = error.get("code")
    return f"{code}: {error['message']}" if isinstance(code, str) else str(error["message"])


def _error(status: int | None, said: str) -> ValueError:
    if status is None:
        return ValueError(
            f"The server did not answer ({said}). Check that it runs at the client's base_url, or "
            "raise the client's timeout or max_retries."
        )
    if (status in _PASSING_STATUSES or status >= 500) and "insufficient_quota" not in said:
        return ValueError(
            f"The server still failed after the client's retries (status {status}: {said}). "
            "Lower concurrency, or raise the client's max_retries."
        )
    mend = {401: " Check the client's api_key.", 404: " Check name, and the client's base_url."}
    error = RefusalError(
        f"The server refused the request (status {status}: {said}).{mend.get(status, '')}"
    )
    error.status = status
    return error
