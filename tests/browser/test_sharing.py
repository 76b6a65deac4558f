"""Files from the widgets' buttons, and exported pages opened with no server."""

import io
import random
import re
from contextlib import contextmanager

import pytest
from PIL import Image
from playwright.sync_api import expect

from cfi_widgets import CorpusWidget
from cfi_widgets.views.corpus import archive
from tests import tiny
from tests.browser.actions import button, download, edit_word, expect_rows, expect_scored
from tests.browser.lab import violations
from tests.corpus import samples
from tests.widgets.browserless import request

MARKUP = "</script><img src=x onerror=alert(1)> {static} <!--"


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


def test_the_buttons_give_the_edited_text_as_export_does(notebook, card, lab):
    edit_word(card, "dull → clever", "great")
    expect_scored(notebook, "The story was great and fine.")
    notebook.python(run="for kind in ('svg', 'csv'): w.explanation.export(f'shown.{kind}')")
    assert download(card, "diff as SVG") == (lab.folder / "shown.svg").read_bytes()
    assert download(card, "ranking as CSV") == (lab.folder / "shown.csv").read_bytes()
    image = Image.open(io.BytesIO(download(card, "diff as PNG")))
    assert (image.format, image.width) == ("PNG", 3 * 720)
    assert any(blue - red > 80 for _, (red, _, blue) in image.convert("RGB").getcolors(1 << 20))


def test_the_flow_plot_downloads_as_it_is_filtered(notebook):
    card = notebook.show("from tests.corpus import samples\nexplainer.show(samples.corpus())")
    card.get_by_label("Search words").fill("dull")
    expect(card.locator(".band")).to_have_count(1)
    svg = download(card, "flow plot as SVG")
    assert (b">very clever<" in svg, b">good<" in svg) == (True, False)
    assert download(card, "flow plot as PNG").startswith(b"\x89PNG")


def test_an_explanations_page_sorts_and_switches_method(opened):
    pair = (f"dull {MARKUP} slow", f"clever {MARKUP} fine")
    result = tiny.lexicon_explainer().explain(*pair, methods=["shapley", "tigtec"])
    with opened(result, method="tigtec") as page:
        change = button(page, "dull → clever")
        expect(change).to_contain_text(f"{result.scores['tigtec'][0]:+.2f}")
        button(page.get_by_role("group", name="Shade by"), "Shapley").click()
        expect(change).to_contain_text(f"{result.scores['shapley'][0]:+.2f}")
        button(page.get_by_role("table"), "Shapley").click()
        expect_rows(page, "slow → fine", "dull → clever")
        expect(page.locator(".diff")).to_contain_text(MARKUP)
        change.click()
        expect(page.locator("img, input, form, .downloads")).to_have_count(0)
        assert violations(page) == []
    with opened(result, scripts=False) as page:
        expect(page.get_by_role("main")).to_contain_text(MARKUP)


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
