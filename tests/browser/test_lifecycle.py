"""Both widgets through a kernel's life, in JupyterLab and in Notebook 7."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.actions import button, edit_word, more
from tests.browser.conftest import SETUP
from tests.browser.lab import SLOW_MS, record_requests, running_lab

BOTH = f"""{SETUP}
from tests.corpus import samples
delay = lambda texts: 0
display(explainer.show("a bad film", "a good film"), explainer.show(samples.corpus(explainer)))
"""
BUSY = """
from pathlib import Path
Path("busy").touch()
while Path("busy").exists():
    explainer.predict("a good plot")
    time.sleep(0.05)
"""


@pytest.fixture(params=["jupyterlab", pytest.param("notebook", marks=pytest.mark.hosts)])
def host(request, browser, tmp_path):
    with running_lab(tmp_path, browser, request.param) as host:
        yield host


def test_edit_reload_wait_for_a_cell_and_restart(host):
    with host.notebook("both", reduced_motion="reduce") as notebook:
        page, places = notebook.page, record_requests(notebook.page)
        notebook.start(BOTH)
        one, corpus = notebook.cards.nth(0), notebook.cards.nth(1)
        expect(corpus).to_be_visible(timeout=SLOW_MS)
        button(corpus, "bad ↔ good").click()
        corpus.get_by_role("button", name="row a").click()
        for card in (one, corpus):
            edit_word(card, "bad → good", "great")
        # The first is on the probability, and the second on the logit.
        expect(button(one, "bad → great")).to_contain_text("+0.93")
        expect(button(corpus, "bad → great")).to_contain_text("+7.00")

        notebook.reload()
        for card in (one, corpus):
            expect(button(card, "bad → great")).to_be_visible()

        notebook.client.execute(BUSY)
        while not (host.folder / "busy").exists():
            page.wait_for_timeout(50)
        for card in (one, corpus):
            edit_word(card, "bad → great", "warm")
            # ipykernel 7 answers beside the cell, and ipykernel 6 after it.
            waiting = card.get_by_text("Waiting for the kernel")
            expect(button(card, "bad → warm").or_(waiting).first).to_be_visible()
        (host.folder / "busy").unlink()
        expect(button(one, "bad → warm")).to_contain_text("+0.68")
        expect(button(corpus, "bad → warm")).to_contain_text("+4.00")

        notebook.restart_kernel()
        expect(page.get_by_text("Run the cell again")).to_have_count(2)
        expect(page.get_by_text("Waiting for the kernel")).to_have_count(0)
        expect(button(page, "Edit text")).to_have_count(0)
        expect(button(corpus, "By word")).to_be_disabled()
        button(more(one), "Side by side").click()
        expect(one.locator(".diff p").first).to_have_text("a bad film")
        assert notebook.violations() == []

        notebook.start(BOTH)
        expect(button(one, "Edit text")).to_be_visible(timeout=SLOW_MS)
        expect(button(corpus, "By word")).to_be_enabled()
        expect(page.get_by_text("Run the cell again")).to_have_count(0)
        page.evaluate(f"{notebook.PANEL}.sessionContext.shutdown()")
        button(corpus, "By word").click()
        expect(button(corpus, "By word")).to_be_disabled()
        assert set(places) - {""} == {urlsplit(host.url).netloc}
        assert [error for error in notebook.errors if "blob:" in error] == []
