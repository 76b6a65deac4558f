"""Files from the corpus widget's buttons, and a corpus's page opened with no server."""

import random
import re
from dataclasses import replace
from itertools import product

import pytest
from playwright.sync_api import expect

from cfi_widgets import CorpusWidget
from cfi_widgets.views.corpus import archive
from cfi_widgets.views.formatting import signed
from tests import tiny
from tests.browser.actions import button, download
from tests.browser.lab import violations
from tests.browser.word_fit import BROKEN_WORDS, WIDE_FONT, five_classes
from tests.corpus import samples
from tests.widgets.browserless import request

CUT = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"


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
        expect(texts).to_contain_text(re.compile("bad ↔ good: 3 edits, [12] of them in this"))
        texts.get_by_role("button").first.click()
        expect(page.locator(".diff")).to_contain_text("bad", ignore_case=True)
        expect(button(page, "Keep in corpus")).to_have_count(0)
        button(page, "Close text").click()
        expect(page.locator(".diff")).to_have_count(0)


def test_words_are_whole_in_a_wide_font_and_at_400_pixels(opened):
    with opened(five_classes()) as page:
        card = page.locator(".card")
        expect(card.locator(".flow .name")).to_have_count(8)
        assert card.locator(".flow .heading bdi").evaluate_all(CUT) == []
        for width, style in product((1200, 400), ("", WIDE_FONT)):
            page.set_viewport_size({"width": width, "height": 900})
            card.evaluate("(card, style) => card.style = style", style)
            assert card.evaluate(BROKEN_WORDS) == [], (width, style)
            assert card.locator(".wide, .lines td").evaluate_all(CUT) == [], (width, style)
            cells = [cell.bounding_box() for cell in card.locator("tbody td").all()[1:3]]
            assert cells[0]["x"] + cells[0]["width"] <= cells[1]["x"] + 1


def test_a_page_by_theme_with_intervals_and_the_judge(opened):
    things = zip(samples.FIELDS["animals"], samples.FIELDS["tools"], strict=True)
    corpus = samples.themed(samples.flips(*things, ("bad", "very very good")))
    with opened(corpus.with_verdict(0, False)) as page:
        expect(page.locator("td .count")).to_have_text(["8", "1"])
        expect(page.get_by_role("img", name="95% interval +0.800 to +0.800")).to_have_count(1)
        page.get_by_label("Search words").fill("wolf")
        page.get_by_role("button", name="cat, dog, goat… ↔").click()
        expect(page.locator(".excerpt del")).to_have_text(["wolf"])
        page.get_by_label("Search words").fill("")
        expect(page.locator(".excerpt")).to_have_count(8)
        button(page, "Same meaning (1)").click()
        expect(page.locator(".plain")).to_have_text(["cat"])
        expect(page.locator(".excerpt")).to_have_count(1)
        button(page, "All texts (9)").click()
        button(page, "By word").click()
        page.get_by_label("Search words").fill("very")
        expect(page.locator("td .count")).to_have_text(["1"])
        assert violations(page) == []


def test_a_page_has_every_line_and_every_failure(opened, monkeypatch):
    monkeypatch.setattr(archive, "MOST_LINES", 16)
    corpus, reasons = samples.corpus(), [f"Fault {letter}." for letter in "ABCDEFG"]
    rows = (*corpus.rows, *(f"lost {letter}" for letter in "ABCDEFG"))
    corpus = replace(corpus, rows=rows, outcomes=(*corpus.outcomes, *reasons), metadata_columns={})
    with opened(corpus) as page:
        page.get_by_label("Search words").fill("story")
        expect(page.locator(".plain")).to_have_text(["plot"])
        page.get_by_text("6 more kinds").click()
        page.get_by_text("Fault G.").click()
        expect(page.get_by_text("lost G")).to_be_visible()
    monkeypatch.setattr(archive, "MOST_TEXTS", 2)
    with opened(corpus) as page:
        page.get_by_label("Search words").fill("story")
        expect(page.get_by_text("which this file holds. The corpus has 5.")).to_be_visible()


def test_an_audits_page_and_the_view_without_scripts(opened):
    with opened(samples.swaps()) as page:
        expect(page.locator(".summary")).to_contain_text("0 gained positive · 2 lost positive")
        expect(page.locator(".names .heading")).to_have_text(["original", "replacement"])
        expect(page.locator("td .sum")).to_have_text(["−0.32", "+0.02", "≈0"])
    with opened(samples.corpus(), scripts=False, by="word", flipped_only=False) as page:
        expect(page.get_by_role("row", name="awful")).to_have_text(re.compile("^awfulnegative"))


@pytest.mark.filterwarnings("ignore::cfi_widgets.CFIWarning")
def test_a_text_opens_with_the_scores_that_stand_in(opened):
    corpus = samples.with_a_stand_in()
    with opened(corpus, flipped_only=False, by="word") as page:
        expect(page.get_by_text("Shapley stands in for 1 of the 2 texts")).to_be_visible()
        page.get_by_label("Search words").fill("dull")
        button(page, "dull").click()
        page.locator(".excerpt").click()
        scores = page.get_by_role("group", name="Opened text").locator(".diff .change").first
        expect(scores).to_contain_text(signed(corpus[0].scores["shapley"][0], 2)[:4])
