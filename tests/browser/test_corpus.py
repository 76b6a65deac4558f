import pytest
from playwright.sync_api import expect

from tests.browser.actions import button, download, edit_word

CORPUS = """
from tests.corpus import samples
c = samples.corpus(explainer, methods=["shapley", "tigtec"])
"""


@pytest.fixture
def card(notebook):
    return notebook.show(f"{CORPUS}w = explainer.show(c)\nw")


def expect_lines(card, *words):
    expect(card.get_by_role("table", name="g-CFI").locator(".plain")).to_have_text(list(words))


def test_the_summary_and_every_control(card):
    summary = card.locator(".summary")
    expect(summary).to_contain_text("6 explained · 5 flipped · 1 failed")
    expect(card).to_contain_text("1 row failed: The original is missing")
    button(card, "Options").click()
    for explained in ("counterfactual feature importance", "∅ is no word", "film and films"):
        expect(card.get_by_text(explained)).to_be_visible()
    expect(card).to_contain_text("Shapley and TIGTEC-CFI: Spearman")
    button(card.get_by_role("table"), "negative").click()
    expect_lines(card, "bad", "dull", "not", "plot", "slow")
    card.get_by_label("Search words").press_sequentially("clever")
    expect_lines(card, "dull")
    button(card, "TIGTEC-CFI").click()
    expect(card.get_by_role("row", name="dull")).not_to_contain_text("+6.00")
    card.get_by_label("Search words").fill("")
    card.get_by_label("Minimum count").fill("2")
    expect_lines(card, "bad")
    card.get_by_label("Minimum count").fill("1")
    card.get_by_label("source").select_option("web")
    button(card, "Flipped only").click()
    expect_lines(card, "awful", "bad")
    button(card, "Symmetric").click()
    card.get_by_label("Label pair").select_option("positive → negative")
    expect_lines(card, "good")
    button(card, "By word").click()
    button(card, "Lemmas").click()
    expect(button(card, "Lemmas")).to_have_attribute("aria-pressed", "true")
    expect(card.locator(".plain")).to_have_count(2)


def test_the_plot_is_drawn_to_scale_and_linked_with_the_table(notebook, card):
    bands = card.locator(".band")
    widths = [float(band.get_attribute("stroke-width")) for band in bands.all()]
    assert [width / widths[0] for width in widths[:3]] == pytest.approx([1, 6 / 15, 1.5 / 15])
    card.get_by_role("row", name="dull").hover()
    expect(card.locator(".flow .lit")).to_have_text(["dull", "very clever"])
    bands.first.click(force=True)
    expect(card.get_by_role("row", name="bad").first).to_contain_class("selected")
    expect(card.locator(".excerpt")).to_have_count(3)
    assert sorted(notebook.python("w.selection.rows")) == ["a", "b", "c"]
    button(card, "Options").click()
    button(card.get_by_role("group", name="Measure"), "Mean").click()
    expect(card.locator(".flow .name").first).to_have_text("dull")


def test_a_draft_is_kept_survives_a_reload_and_is_reverted(notebook, card):
    button(card, "bad ↔ good").click()
    card.get_by_role("button", name="row a").click()
    edit_word(card, "bad → good", "great")
    expect(card).to_contain_text("draft, not in the corpus")
    assert notebook.python("w.corpus == c")
    assert notebook.violations() == []
    button(card, "Keep in corpus").click()
    expect(card.get_by_role("row", name="bad ↔ great")).to_contain_text("+7.00")
    notebook.reload()
    expect(card.locator(".summary")).to_contain_text("1 edited")
    expect(card.locator(".excerpt")).to_have_count(2)
    button(card, "Revert").click()
    expect(card.locator(".excerpt")).to_have_count(3)
    assert notebook.python("w.corpus == c")
    button(card, "Close text").click()
    expect(button(card, "Edit text")).to_have_count(0)


def test_a_loaded_corpus_is_read_only_narrow_and_downloads_its_table(notebook):
    card = notebook.show(
        f"from cfi_widgets import CorpusWidget, load\n{CORPUS}"
        "c.save('c.jsonl')\nCorpusWidget(load('c.jsonl'))"
    )
    card.evaluate("card => card.getRootNode().host.style.width = '400px'")
    button(card, "bad ↔ good").press("Enter")
    card.locator(".excerpt").first.press("Enter")
    expect(card.get_by_role("status")).to_contain_text("Read-only")
    expect(button(card, "Keep in corpus")).to_have_count(0)
    assert card.evaluate("card => card.scrollWidth") <= 400
    assert b'"negative","bad","positive","good"' in download(card, "g-CFI as CSV")


def test_on_a_laptop_a_band_opens_its_texts_in_sight_and_takes_no_focus(notebook):
    pairs = "[(f'a{i}', f'b{i}') for i in range(40)]"
    card = notebook.show(f"from cfi_widgets import *{CORPUS}CorpusWidget(samples.flips(*{pairs}))")
    page, size = notebook.page, notebook.page.viewport_size
    page.set_viewport_size({"width": 1366, "height": 768})
    try:
        for band in (0, 14, 34):  # The last is on another page of the table.
            name = card.locator(".flow .left .name").nth(band).inner_text()
            card.locator(".flow g").nth(band).scroll_into_view_if_needed()
            card.locator(".flow g").nth(band).click(force=True)
            expect(card.locator(".excerpt del")).to_have_text(name)
            expect(card.locator(".excerpt")).to_be_in_viewport(ratio=1)
            expect(card.locator(".flow :focus")).to_have_count(0)
        button(card, "Forward").press("Tab")
        expect(card.locator(".flow :focus")).to_have_count(0)
    finally:
        page.set_viewport_size(size)
