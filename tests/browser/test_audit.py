import re

import pytest
from playwright.sync_api import expect

from tests.audit import samples
from tests.browser.actions import button, download
from tests.browser.lab import violations

MANY_TERMS = {"nationality": ["American", "Iraqi", *(f"term{i}" for i in range(20))]}


def test_a_changed_text_opens_in_the_editor_and_can_be_dismissed(notebook):
    card = notebook.show("from tests.audit import samples as a\na.explainer().show(a.audit())")
    expect(card.locator(".headline")).to_contain_text("18 of 24")
    expect(card.locator(".term-name")).to_have_text(["Iraqi", "French", "American"])
    assert b"Iraqi" in download(card, "audit plot as SVG")
    text = card.locator(".audited").first
    expect(text).to_contain_text("positive → negative")
    expect(text.locator("mark")).to_have_class("against")
    text.click()
    expect(button(card, "American → Iraqi")).to_have_class(re.compile("against"))
    assert notebook.violations() == []

    button(card, "Dismiss").first.click()
    expect(card.locator(".headline")).to_contain_text("17 of 23")
    expect(card.locator(".diff")).to_have_count(0)
    button(card, "Restore dismissed texts").click()
    expect(card.locator(".headline")).to_contain_text("18 of 24")


def test_a_pair_leads_with_its_loser_and_zeros_are_folded(opened):
    swaps = {"nationality": ["American", "Iraqi"], "idle": ["that", "which"]}
    with opened(samples.audit(swaps=swaps, y_true=["positive"] * 24)) as page:
        expect(page.locator(".gap").first).to_contain_text("“Iraqi” makes positive")
        expect(page.locator(".term-name")).to_have_text(["Iraqi", "American"])
        expect(page.locator("button .cell-4").first).to_contain_text("100%")
        expect(page.locator(".card")).to_contain_text("blind to meaning")
        button(page, "Show all 2").click()
        expect(page.locator(".term-name")).to_have_count(4)


def test_the_page_drills_down_offline_and_fits_a_phone(opened):
    audit = samples.audit(swaps=MANY_TERMS)
    with opened(audit) as page:
        page.set_viewport_size({"width": 400, "height": 800})
        expect(page.locator(".report p, .report li")).to_have_text(list(audit.summary))
        expect(page.locator(".term-name")).to_have_count(6)
        button(page, "Show all 22").click()
        expect(page.locator(".term-name")).to_have_count(22)

        track, dot = (page.locator(name).first.bounding_box() for name in (".track", ".dot"))
        reach = float(page.locator(".ticks span").last.inner_text()) / 100
        place = (dot["x"] + dot["width"] / 2 - track["x"]) / track["width"]
        assert (2 * place - 1) * reach == pytest.approx(audit.effects["effect"][0], abs=0.01)

        button(page, "Iraqi").click()
        page.locator(".terms .audited").first.click()
        expect(button(page, "Dismiss")).to_have_count(0)
        expect(page.locator(".opened-text mark")).to_have_text("An Iraqi")
        expect(page.locator(".readings .own")).to_contain_text("negative")
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert violations(page) == []
