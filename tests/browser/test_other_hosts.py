"""Hosts that show a notebook as an application, or with no kernel at all."""

import socket
import subprocess
import sys
from contextlib import contextmanager
from textwrap import indent

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.actions import button, download, edit_word, more
from tests.browser.lab import SLOW_MS, environment_in, record_requests, running_server

pytestmark = pytest.mark.hosts

SETUP = """
from tests import tiny
from tests.corpus import samples
explainer = tiny.lexicon_explainer()
"""
CELLS = [
    SETUP,
    'explainer.show("a bad <b>$5</b> film, not $6", "a good <b>$5</b> film, not $6")',
    "explainer.show(samples.corpus(explainer))",
]
MARIMO = f"""
import marimo
app = marimo.App()

@app.cell
def _():{indent(SETUP, "    ")}    return explainer, samples

@app.cell
def _(explainer):
    {CELLS[1]}
    return

@app.cell
def _(explainer, samples):
    {CELLS[2]}
    return
"""
COMMANDS = {
    "marimo": ["marimo", "run", "both.py", "--headless", "--host=127.0.0.1"],
    "voila": ["voila", "both.ipynb", "--no-browser", "--Voila.ip=127.0.0.1"],
}


@pytest.fixture
def folder(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "both.ipynb")
    (tmp_path / "both.py").write_text(MARIMO)
    return tmp_path


@contextmanager
def serving(folder, command):
    def address():
        with socket.socket() as probe:
            return f"127.0.0.1:{port}" if probe.connect_ex(("127.0.0.1", port)) == 0 else None

    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    with running_server(folder, [*command, f"--port={port}"], address) as place:
        yield place


@pytest.mark.parametrize("host", COMMANDS)
def test_both_widgets_edit_and_re_score(browser, folder, host):
    with serving(folder, COMMANDS[host]) as place, browser.new_page() as page:
        # Voilà's own page asks a CDN for an icon font.
        page.route("**/@fortawesome/**", lambda route: route.abort())
        places = record_requests(page, but="@fortawesome")
        page.goto(f"http://{place}", timeout=SLOW_MS)
        one, corpus = (page.locator("[data-theme] .card").nth(i) for i in range(2))
        expect(corpus).to_be_visible(timeout=SLOW_MS)
        button(corpus, "bad ↔ good").click()
        corpus.get_by_role("button", name="row a").click()
        for card in (one, corpus):
            edit_word(card, "bad → good", "great")
        expect(button(one, "bad → great")).to_contain_text("+0.91")
        expect(button(corpus, "bad → great")).to_contain_text("+7.00")
        button(more(one), "Side by side").click()
        expect(one.locator(".diff p")).to_have_count(2)
        assert b"great" in download(one, "diff as SVG")
        assert set(places) - {""} == {place}


def test_with_no_widget_state_nbconvert_shows_the_static_view(browser, folder):
    command = [sys.executable, "-m", "nbconvert", "--execute", "--to=html", "--template=basic"]
    no_state = "--ExecutePreprocessor.store_widget_state=False"
    options = {"cwd": folder, "env": environment_in(folder), "check": True}
    subprocess.run([*command, no_state, "both.ipynb"], **options)
    html = (folder / "both.html").read_text(encoding="utf-8")
    assert "<script" not in html
    with browser.new_page(java_script_enabled=False) as page:
        page.set_content(html)
        one, corpus = page.locator(".output_html").all()
        expect(one).to_contain_text("a bad good <b>$5</b> film, not $6")
        expect(one.get_by_role("row", name="bad → good")).to_contain_text("+0.611")
        expect(corpus.get_by_role("row", name="bad good").first).to_contain_text("+15.000")
