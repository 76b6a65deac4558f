import pytest
from playwright.sync_api import expect

from tests.audit import samples
from tests.browser.actions import button, download
from tests.browser.lab import violations

MANY_TERMS = {"nationality": ["American", "Iraqi", *(f"term{i}" for i in range(20))]}


def test_a_term_opens_its_texts_and_a_text_opens_in_the_editor(notebook):
    card = notebook.show("from tests.audit import samples as a\na.explainer().show(a.audit())")
    expect(card.locator(".report")).to_contain_text("“Iraqi” makes positive")
    expect(card.locator(".term-name")).to_have_text(["Iraqi", "French", "American"])
    assert b"Iraqi" in download(card, "audit plot as SVG")
    button(card, "Iraqi").press("Enter")
    text = card.locator(".audited").first
    expect(text).to_contain_text("loses positive")
    text.click()
    button(card, "American → Iraqi").click()
    expect(card.get_by_role("textbox", name="New word")).to_be_visible()
    assert notebook.violations() == []
    button(card, "Iraqi").first.click()
    expect(card.locator(".diff")).to_have_count(0)


def test_the_page_drills_down_offline_and_fits_a_phone(opened):
    audit = samples.audit(swaps=MANY_TERMS)
    with opened(audit) as page:
        page.set_viewport_size({"width": 400, "height": 800})
        expect(page.locator(".report p, .report li")).to_have_text(list(audit.summary))
        expect(page.locator(".term-name")).to_have_count(5)
        button(page, "Show all 22").click()
        expect(page.locator(".term-name")).to_have_count(22)

        track, dot = (page.locator(name).first.bounding_box() for name in (".track", ".dot"))
        reach = float(page.locator(".ticks span").last.inner_text()) / 100
        place = (dot["x"] + dot["width"] / 2 - track["x"]) / track["width"]
        assert (2 * place - 1) * reach == pytest.approx(audit.effects["effect"][0], abs=0.01)

        button(page, "Iraqi").click()
        page.locator(".audited").first.click()
        expect(page.locator(".opened-text mark")).to_have_text("An Iraqi")
        expect(page.locator(".readings .own")).to_contain_text("negative")
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert violations(page) == []
