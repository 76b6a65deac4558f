"""Files from the corpus widget's buttons, and a corpus's page opened with no server."""

import random
import re

from playwright.sync_api import expect

from cfi_widgets import CorpusWidget
from cfi_widgets.views.corpus import archive
from tests import tiny
from tests.browser.actions import button, download
from tests.corpus import samples
from tests.widgets.browserless import request


def test_the_flow_plot_downloads_as_it_is_filtered(notebook):
    card = notebook.show("from tests.corpus import samples\nexplainer.show(samples.corpus())")
    card.get_by_label("Search words").fill("dull")
    expect(card.locator(".band")).to_have_count(1)
    svg = download(card, "flow plot as SVG")
    assert (b">very clever<" in svg, b">good<" in svg) == (True, False)
    assert download(card, "flow plot as PNG").startswith(b"\x89PNG")


def test_a_corpus_page_shows_what_the_kernel_would(opened):
    chance, words = random.Random(0), [*tiny.VALENCE, "films", "film"]
    originals, edited = ([" ".join(chance.sample(words, 2)) for _ in range(60)] for _ in range(2))
    corpus = tiny.lexicon_explainer().explain_corpus(
        originals, edited, methods=["shapley", "tigtec"], progress=False
    )
    widget = CorpusWidget(corpus)
    steps = {
        "Forward": {"page": 1},
        "TIGTEC-CFI": {"method": "tigtec"},
        "Flipped only": {"flipped_only": False},
        "negative": {"sort": "word_a", "descending": False},
        "Symmetric": {"symmetric": False},
        "Count": {"measure": "count"},
        "By word": {"by": "word"},
        "Lemmas": {"lemmatize": True},
    }
    with opened(corpus) as page:
        expect(page.get_by_text("This file holds all 60 texts.")).to_be_visible()
        button(page, "Options").click()
        for name, changes in steps.items():
            button(page, name).first.click()
            request(widget, "query", changes=changes)
            lines = widget._corpus["lines"]
            names = [line.get("word", line.get("word_a")) or "∅" for line in lines]
            expect(page.locator(".plain")).to_have_text(names)
            counts = page.locator("[aria-label=g-CFI] td:last-child")
            expect(counts).to_have_text([str(line["count"]) for line in lines])


def test_a_large_corpus_page_says_what_it_holds_and_drills_down(opened, monkeypatch):
    monkeypatch.setattr(archive, "MOST_TEXTS", 2)
    with opened(samples.corpus(methods=["shapley", "tigtec"])) as page:
        expect(page.get_by_text("This file holds 2 of the 6 texts")).to_be_visible()
        expect(page.get_by_role("row", name="bad ↔ good")).to_contain_text("+15.00")
        page.get_by_label("Search words").fill("GOO")
        expect(page.locator(".plain")).to_have_text(["bad"])
        button(page, "bad ↔ good").click()
        button(page, "TIGTEC-CFI").click()
        texts = page.get_by_role("group", name="Texts", exact=True)
        expect(texts).to_contain_text(re.compile("3 edits with bad ↔ good, [12] of them in this"))
        texts.get_by_role("button").first.click()
        expect(page.locator(".diff")).to_contain_text("bad", ignore_case=True)
        expect(button(page, "Keep in corpus")).to_have_count(0)
        button(page, "Close text").click()
        expect(page.locator(".diff")).to_have_count(0)
