import pytest
from playwright.sync_api import expect

from tests.browser.actions import download
from tests.browser.lab import violations
from tests.corpus import two_models

BROKEN_NUMBERS = r"""(card) => {
  const broken = [], texts = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const number of texts.currentNode.data.matchAll(/[+−≈]?\d[\d.,]*\d%?/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, number.index);
      range.setEnd(texts.currentNode, number.index + number[0].length);
      if (new Set([...range.getClientRects()].map((r) => r.top)).size > 1) broken.push(number[0]);
    }
  }
  return card.scrollWidth > card.clientWidth + 1 ? [...broken, "the card overflows"] : broken;
}"""


def drill_down(card):
    card.get_by_role("button", name="a bad film").click()
    sides = card.get_by_role("group", name="Side by side")
    expect(sides).to_contain_text("The targets differ")
    expect(sides.locator("mark")).to_have_text(["bad good +5.00", "bad good +1.50"])
    line = card.get_by_role("button", name="dull ↔ clever")
    expect(line).to_contain_text("yet 1 edit scored +0.50")
    line.click()
    card.get_by_role("group", name="Texts", exact=True).get_by_role("button").click()
    expect(sides.get_by_role("row", name="dull → clever")).to_contain_text("−5.500")


def test_the_widget_opens_both_explanations(notebook):
    code = "from tests.corpus import two_models\nexplainer.show(two_models.comparison())"
    card = notebook.show(code)
    expect(card.locator(".report")).to_contain_text("differ on 2 of 4 shared texts")
    drill_down(card)
    assert b"score_new" in download(card, "changed texts as CSV")


def test_the_page_does_so_offline_and_fits_a_phone(opened):
    with opened(two_models.comparison()) as page:
        page.set_viewport_size({"width": 400, "height": 800})
        drill_down(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert violations(page) == []


@pytest.mark.filterwarnings("ignore:Of 4 rows")
def test_generators_list_their_texts_and_no_number_breaks_on_a_phone(opened):
    with opened(two_models.generators()) as page:
        page.set_viewport_size({"width": 400, "height": 800})
        expect(page.locator(".headline")).to_contain_text("counterfactuals for 4 of 4")
        expect(page.locator(".headline")).to_contain_text("“generator_2” failed on 1 text (row 0)")
        page.get_by_role("button", name="generator_1: bad → great").click()
        expect(page.get_by_role("group", name="Side by side")).to_contain_text("bad great")
        assert page.locator(".comparison").evaluate(BROKEN_NUMBERS) == []
