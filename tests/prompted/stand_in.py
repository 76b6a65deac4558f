"""A server on loopback that speaks the OpenAI protocol, and fails as a test tells it to."""

import json
import math
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import openai

from tests import tiny

KEY = "sk-made-up-Zq81xTw4Lm92Kd07"


def client(port, **options):
    """It reaches that port of this machine, whatever the environment says of hosts and proxies."""
    direct = openai.DefaultHttpxClient(trust_env=False)
    return openai.OpenAI(
        base_url=f"http://127.0.0.1:{port}/v1", api_key=KEY, http_client=direct, **options
    )


def by_lexicon(prompt):
    negative, positive = tiny.lexicon([prompt])[0]
    return {"negative": 0.9 * negative, "Positive": 0.6 * positive, " positive": 0.3 * positive}


class StandIn(ThreadingHTTPServer):
    """`answer(prompt)` gives tokens' probabilities, or a list of them for several positions, or a
    (status, body) pair, or None to hang. `dialect(body)` may give such a pair before it is asked.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = by_lexicon
        self.has_completions = True
        self.dialect = lambda _: None
        self.bodies = []
        self.prompts = []
        self.closing = threading.Event()


@contextmanager
def running():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        is_chat = "/chat/completions" in self.path
        prompt = (
            "\n".join(str(m["content"]) for m in body["messages"]) if is_chat else body["prompt"]
        )
        self.server.bodies.append(body)
        self.server.prompts.append(prompt)
        answer = self.server.dialect(body) if is_chat or self.server.has_completions else (404, {})
        answer = answer or self.server.answer(prompt)
        if answer is None:
            self.server.closing.wait()
            return
        status, reply = answer if isinstance(answer, tuple) else (200, reply_of(answer, is_chat))
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(data)))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def reply_of(answer, is_chat):
    positions = [
        {token: math.log(p) if p else -9999.0 for token, p in listed.items()}
        for listed in (answer if isinstance(answer, list) else [answer])
    ]
    written = [max(logs, key=logs.get) for logs in positions]
    if not is_chat:
        logprobs = {"tokens": written, "top_logprobs": positions}
        return {"choices": [{"text": "".join(written), "logprobs": logprobs}]}
    content = [
        {"token": best, "top_logprobs": [{"token": t, "logprob": log} for t, log in logs.items()]}
        for best, logs in zip(written, positions, strict=True)
    ]
    message = {"content": "".join(written)}
    return {"choices": [{"message": message, "logprobs": {"content": content}}]}


def refusal(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


def like_openai(body):
    if "prompt" in body:
        return refusal(
            404, "This is a chat model and not supported in the v1/completions endpoint."
        )
    if "max_tokens" in body:
        wanted = "Use 'max_completion_tokens' instead."
        return refusal(400, f"'max_tokens' is not supported with this model. {wanted}")
    if body.get("temperature", 1) != 1:
        return refusal(400, "Unsupported value: 'temperature' does not support 0 with this model.")
    return None


def like_azure(body):
    if "prompt" in body:
        said = "The completion operation does not work with the specified model."
        return refusal(400, said, code="OperationNotSupported")
    if body["top_logprobs"] > 5:
        return refusal(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
    return None


def like_ollama(body):
    if "max_tokens" not in body:
        return refusal(500, "The real one would write until its context is full.")
    return (200, {"choices": [{"text": "positive"}]}) if "prompt" in body else None


def like_tgi(body):
    if body.get("top_logprobs", 0) > 5:
        return 422, {"error": "Input validation error: `top_n_tokens` must be >= 0 and <= 5."}
    return like_ollama(body)
