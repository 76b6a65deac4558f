"""Files from the editor's buttons, and an explanation's page opened with no server."""

import io

from PIL import Image
from playwright.sync_api import expect

from tests import tiny
from tests.browser.actions import button, download, edit_word, expect_rows, expect_scored
from tests.browser.lab import violations

MARKUP = "</script><img src=x onerror=alert(1)> {static} <!--"


def test_the_buttons_give_the_edited_text_as_export_does(notebook, card, lab):
    edit_word(card, "dull → clever", "great")
    expect_scored(notebook, "The story was great and fine.")
    notebook.python(run="for kind in ('svg', 'csv'): w.explanation.export(f'shown.{kind}')")
    assert download(card, "diff as SVG") == (lab.folder / "shown.svg").read_bytes()
    assert download(card, "ranking as CSV") == (lab.folder / "shown.csv").read_bytes()
    image = Image.open(io.BytesIO(download(card, "diff as PNG")))
    assert (image.format, image.width) == ("PNG", 3 * 720)
    assert any(blue - red > 80 for _, (red, _, blue) in image.convert("RGB").getcolors(1 << 20))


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
