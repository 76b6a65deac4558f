"""Real servers on loopback ports, and notebooks opened in a real Chromium."""

import ast
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit

import nbformat
from jupyter_client import BlockingKernelClient
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
SLOW_MS = 180_000
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
AUDIT = """async () => {
    // axe takes what lies inside JupyterLab's clipped panels for hidden, and skips its contrast.
    const style = document.head.appendChild(document.createElement("style"));
    style.textContent = "html, body, #main { overflow: visible !important }";
    // A change is named by its words. The score beside them is in its description.
    const rules = { "label-content-name-mismatch": { enabled: false } };
    const report = await axe.run("[data-lm-suppress-shortcuts][data-theme]", { rules });
    style.remove();
    return report;
}"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_chromium():
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next((path for name in names if name and (path := shutil.which(name))), None)


def environment_in(folder):
    """Keeps a server away from the user's own settings."""
    return {
        **os.environ,
        "JUPYTER_CONFIG_DIR": str(folder / "config"),
        "JUPYTER_RUNTIME_DIR": str(folder / "runtime"),
        "JUPYTER_TOKEN": secrets.token_hex(),
        "IPYTHONDIR": str(folder / "ipython"),
        **{f"XDG_{kind}_HOME": str(folder / "xdg") for kind in ("CONFIG", "STATE")},
        "PYTHONPATH": str(ROOT),
    }


@contextmanager
def running_chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        yield browser
        browser.close()


@contextmanager
def running_server(folder, arguments, find_address):
    """Run a Python module, and give what `find_address` returns once that is not None."""
    with (folder / "server.log").open("w") as log:
        options = {"cwd": folder, "env": environment_in(folder), "stdout": log, "stderr": log}
        server = subprocess.Popen([sys.executable, "-m", *arguments], **options)
    try:
        deadline = time.monotonic() + SLOW_MS / 1000
        while (address := find_address()) is None:
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"No server started:\n{(folder / 'server.log').read_text()}")
            time.sleep(0.1)
        yield address
    finally:
        server.terminate()
        server.wait(60)


@contextmanager
def running_lab(folder, browser, host="jupyterlab"):
    """`host` may also be "notebook", for Notebook 7."""

    def server_info():
        texts = (path.read_text() for path in (folder / "runtime").glob("jpserver-*.json"))
        return next((json.loads(text) for text in texts if text), None)

    for name, values in SETTINGS.items():
        path = folder / "config/lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    arguments = [
        *(host, "--no-browser", "--ip=127.0.0.1", "--port=0"),
        *("--allow-root", "--expose-app-in-browser", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with running_server(folder, arguments, server_info) as info:
        yield Lab(folder, f"http://127.0.0.1:{info['port']}", info["token"], browser, host)


def record_requests(page, but=None):
    """A list that fills with the host and port of everything that the page asks for."""

    def record(asked):
        if not (but and but in asked.url):
            places.append(urlsplit(asked.url).netloc)

    places = []
    for event in ("request", "websocket"):
        page.on(event, record)
    return places


class Lab:
    def __init__(self, folder, url, token, browser, host):
        self.folder, self.url, self.token, self.browser = folder, url, token, browser
        self.is_lab = host == "jupyterlab"

    @contextmanager
    def notebook(self, name, content=None, **page_options):
        content = content or nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
        content.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(content, self.folder / f"{name}.ipynb")
        page = self.browser.new_page(viewport={"width": 1300, "height": 1100}, **page_options)
        place = f"lab/workspaces/{name}/tree" if self.is_lab else "notebooks"
        page.goto(f"{self.url}/{place}/{name}.ipynb?token={self.token}")
        notebook = Notebook(self, page)
        try:
            yield notebook
        finally:
            notebook.client.stop_channels()
            page.close()
            address = f"{self.url}/api/kernels/{notebook.kernel}?token={self.token}"
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with suppress(HTTPError):  # The test may have shut it down.
                opener.open(urllib.request.Request(address, method="DELETE")).close()


class Notebook:
    PANEL = "window.jupyterapp?.shell.currentWidget"

    def __init__(self, lab, page):
        self.page = page
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.kernel = self.wait_for_kernel()
        self.client = BlockingKernelClient()
        self.client.load_connection_file(str(lab.folder / f"runtime/kernel-{self.kernel}.json"))
        self.client.start_channels()
        if lab.is_lab:
            self.command("application:toggle-left-area")

    @property
    def cards(self):
        return self.page.locator(".jp-Notebook .card")

    def wait_for_kernel(self):
        kernel = f"{self.PANEL}?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status === 'idle'", timeout=SLOW_MS)
        return self.page.evaluate(f"{kernel}.id")

    def command(self, name, arguments=None):
        script = "([name, args]) => void window.jupyterapp.commands.execute(name, args)"
        self.page.evaluate(script, [name, arguments or {}])

    def run_all(self):
        self.page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")

    def save(self):
        self.page.evaluate(f"{self.PANEL}.context.save()")

    def reload(self):
        self.save()
        self.page.reload()
        self.wait_for_kernel()

    def restart_kernel(self):
        self.page.evaluate(f"{self.PANEL}.sessionContext.restartKernel()")
        self.wait_for_kernel()

    def start(self, code, *, wait=True):
        """Run code as the notebook's only cell."""
        cell = f"{self.PANEL}.content.widgets[0].model.sharedModel"
        self.page.evaluate(f"code => {{ {cell}.setSource(code); {cell}.setOutputs([]) }}", code)
        if wait:
            self.run_all()
        else:
            self.command("notebook:run-all-cells")

    def show(self, code):
        self.start(code)
        expect(self.cards.first).to_be_visible()
        return self.cards.first

    def python(self, expression="None", *, run=""):
        """The value of an expression in the kernel, through JSON."""
        wanted = {"value": f"__import__('json').dumps({expression})"}
        reply = self.client.execute_interactive(
            run, user_expressions=wanted, timeout=SLOW_MS / 1000, output_hook=lambda _: None
        )["content"]
        assert reply["status"] == "ok", reply
        value = reply["user_expressions"]["value"]
        assert value["status"] == "ok", value
        return json.loads(ast.literal_eval(value["data"]["text/plain"]))

    def set_theme(self, name):
        self.command("apputils:change-theme", {"theme": f"JupyterLab {name}"})
        expect(self.page.locator("body")).to_have_attribute(
            "data-jp-theme-name", f"JupyterLab {name}"
        )
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def violations(self):
        return violations(self.page)


def violations(page):
    """What axe-core finds inside the widgets."""
    if not page.evaluate("'axe' in window"):
        page.evaluate((ROOT / "js/node_modules/axe-core/axe.min.js").read_text())
    report = page.evaluate(AUDIT)
    assert "color-contrast" in [rule["id"] for rule in report["passes"]]
    return [
        (v["id"], v["nodes"][0]["html"], v["nodes"][0]["failureSummary"])
        for v in report["violations"]
    ]
