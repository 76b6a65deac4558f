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
    """`answer(prompt)` gives tokens' probabilities, a (status, body) pair, or None to hang."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = by_lexicon
        self.has_completions = True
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
        is_chat = self.path == "/v1/chat/completions"
        prompt = "\n".join(m["content"] for m in body["messages"]) if is_chat else body["prompt"]
        self.server.bodies.append(body)
        self.server.prompts.append(prompt)
        answer = self.server.answer(prompt) if is_chat or self.server.has_completions else (404, {})
        if answer is None:
            self.server.closing.wait()
            return
        status, reply = answer if isinstance(answer, tuple) else (200, _reply(answer, is_chat))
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


def _reply(probabilities, is_chat):
    logs = {token: math.log(p) if p else -9999.0 for token, p in probabilities.items()}
    best = max(logs, key=logs.get)
    if not is_chat:
        return {"choices": [{"text": best, "logprobs": {"top_logprobs": [logs]}}]}
    top = [{"token": token, "logprob": log} for token, log in logs.items()]
    content = [{"token": best, "logprob": logs[best], "top_logprobs": top}]
    return {"choices": [{"message": {"content": best}, "logprobs": {"content": content}}]}
