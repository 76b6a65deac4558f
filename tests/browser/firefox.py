"""A stock Firefox, driven by WebDriver BiDi. Playwright's protocol needs its own build."""

import json
import os
import shutil
import subprocess
import time
from contextlib import closing, contextmanager
from itertools import count

from websocket import create_connection

from tests.browser.lab import SLOW_MS


def find_firefox():
    names = [os.environ.get("FIREFOX"), "firefox-esr", "firefox"]
    return next((path for name in names if name and (path := shutil.which(name))), None)


def eventually(attempt):
    deadline = time.monotonic() + SLOW_MS / 1000
    while not (result := attempt()):
        assert time.monotonic() < deadline, "Firefox never got there."
        time.sleep(0.2)
    return result


@contextmanager
def running_firefox(profile):
    assert find_firefox(), "Install Firefox (Debian: firefox-esr), or name it in FIREFOX."
    arguments = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with (profile / "firefox.log").open("w") as log:
        options = {"env": {**os.environ, "HOME": str(profile)}, "stdout": log, "stderr": log}
        process = subprocess.Popen([find_firefox(), *arguments], **options)
    try:
        found = profile / "WebDriverBiDiServer.json"
        port = json.loads(eventually(lambda: found.exists() and found.read_text()))["ws_port"]
        options = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1"]}
        address = f"ws://127.0.0.1:{port}/session"
        with closing(create_connection(address, SLOW_MS / 1000, **options)) as socket:
            yield Firefox(socket)
    finally:
        process.terminate()
        process.wait(60)


class Firefox:
    """One tab. Scripts see the view's shadow root as `view`."""

    def __init__(self, socket):
        self.socket, self.ids, self.errors = socket, count(), []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.tab = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        while (message := json.loads(self.socket.recv()))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, path, width=1200):
        size = {"width": width, "height": 1000}
        self.call("browsingContext.setViewport", context=self.tab, viewport=size)
        self.call("browsingContext.navigate", context=self.tab, url=path.as_uri(), wait="complete")
        eventually(lambda: self.value("!!view?.querySelector('.card')"))

    def value(self, expression):
        return json.loads(self._evaluate(f"JSON.stringify({expression})")["value"])

    def texts(self, selector):
        return self.value(f"{_all(selector)}.map((element) => element.textContent)")

    def click(self, selector, text=""):
        """With the pointer, on the first match that has this text."""
        found = f"{_all(selector)}.find((e) => e.textContent.includes({json.dumps(text)}))"
        eventually(lambda: self.value(f"!!{found}"))
        self._evaluate(f"{found}.scrollIntoView({{ block: 'center' }})")
        origin = {"type": "element", "element": {"sharedId": self._evaluate(found)["sharedId"]}}
        presses = [{"type": f"pointer{way}", "button": 0} for way in ("Down", "Up")]
        self._act("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *presses])

    def type(self, text):
        self._act("key", [{"type": f"key{w}", "value": c} for c in text for w in ("Down", "Up")])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.call("input.performActions", context=self.tab, actions=[source])

    def _evaluate(self, expression):
        script = f"((view) => {expression})(document.querySelector('main > div')?.shadowRoot)"
        target = {"context": self.tab}
        reply = self.call("script.evaluate", expression=script, target=target, awaitPromise=False)
        assert reply["type"] == "success", reply
        return reply["result"]


def _all(selector):
    return f"[...view.querySelectorAll({json.dumps(selector)})]"
