from playwright.sync_api import expect

from tests.browser.actions import button, download, expect_in_kernel
from tests.browser.lab import violations
from tests.diagnosis import samples


def test_a_cause_opens_its_texts_and_an_error_opens_in_the_editor(notebook):
    code = "from tests.diagnosis import samples as d\nw = d.explainer().show(d.diagnosis())\nw"
    card = notebook.show(code)
    expect(card.locator(".headline")).to_contain_text("“Kindly” causes")
    assert b"Kindly" in download(card, "causes as SVG")
    card.get_by_role("group", name="Fixed by deleting Kindly").locator(".case").first.click()
    expect(card.get_by_role("button", name="Kindly, →")).to_have_count(1)
    assert notebook.violations() == []

    button(card, "Unexplained").click()
    card.get_by_role("button", name="the invoice is late").click()
    expect(button(card, "Edit text")).to_have_count(1)
    expect_in_kernel(notebook, "w.explanation.original", "the invoice is late")
    assert notebook.python("w.explanation.target") == "login"

    assert notebook.python("w.phrases") == ["Kindly"]
    card.get_by_role("checkbox", name="Neutralize Kindly").uncheck()
    expect(card.locator("code")).to_contain_text("phrases=[]")
    expect_in_kernel(notebook, "w.phrases", [])


def test_the_page_filters_errors_offline_and_fits_a_phone(opened):
    diagnosis = samples.diagnosis()
    with opened(diagnosis) as page:
        page.set_viewport_size({"width": 400, "height": 800})
        expect(page.locator(".report p, .report li")).to_have_text(list(diagnosis.summary))
        causes, errors = (page.get_by_role("group", name=n) for n in ("Causes", "Wrong answers"))
        button(page, "Broken (1)").click()
        expect(causes.locator(".turn")).to_have_text(["billing → delivery"])
        button(page, "Training texts that taught it").click()
        expect(causes.locator("mark")).to_have_text(["kindly"] * 5)

        button(page, "2: channel chat").click()
        expect(errors.locator(".case")).to_have_count(2)
        page.get_by_role("button", name="delivery taken for billing").click()
        expect(errors.locator(".marked")).to_have_text(["<b>refund</b> or not, my parcel is late"])
        expect(errors.locator("mark")).to_have_text(["refund"])
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert violations(page) == []
