from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.lab import running_chromium, running_lab

expect.set_options(timeout=30_000)

SETUP = """
import os, time, warnings
from IPython.display import display
from ipywidgets import Widget
from cfi_widgets import Explainer, ExplanationWidget
from tests import tiny

warnings.simplefilter("ignore")

def gate():
    while os.path.exists("gate"):
        time.sleep(0.02)
    return 0

def classifier(texts):
    time.sleep(delay(texts))
    if any("boom" in text for text in texts):
        raise RuntimeError("the model broke")
    return tiny.lexicon(texts)

explainer = tiny.lexicon_explainer(classifier)
"""


@pytest.fixture(scope="package")
def browser():
    with running_chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def lab(tmp_path_factory, browser):
    with running_lab(tmp_path_factory.mktemp("lab"), browser) as lab:
        yield lab


@pytest.fixture(scope="package")
def shared_notebook(lab):
    with lab.notebook("shared") as notebook:
        notebook.python(run=SETUP)
        yield notebook


@pytest.fixture
def notebook(shared_notebook):
    # A reload restores every open widget, which takes time.
    shared_notebook.python(run="Widget.close_all()\ndelay = lambda texts: 0")
    shared_notebook.errors.clear()
    yield shared_notebook
    assert [error for error in shared_notebook.errors if "blob:" in error] == []


@pytest.fixture
def holding(notebook, lab):
    """Within the block, the model does not answer for `texts` that meet a condition."""

    @contextmanager
    def hold(condition):
        (lab.folder / "gate").touch()
        notebook.python(run=f"delay = lambda texts: gate() if {condition} else 0")
        try:
            yield
        finally:
            (lab.folder / "gate").unlink()

    return hold


@pytest.fixture
def card(notebook):
    pair = '"The plot was dull and slow.", "The story was clever and fine."'
    return notebook.show(f"w = explainer.show({pair})\nw")


@pytest.fixture
def opened(browser, tmp_path):
    @contextmanager
    def open_page(result, scripts=True, **options):
        path, asked, errors = tmp_path / "page.html", [], []
        result.export(path, **options)
        with browser.new_page(offline=True, java_script_enabled=scripts) as page:
            page.on("request", lambda sent: asked.append(sent.url))
            page.on("pageerror", errors.append)
            page.goto(path.as_uri())
            yield page
        assert (asked, errors) == ([path.as_uri()], [])

    return open_page
