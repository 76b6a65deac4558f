"""Files from the editor's buttons, and an explanation's page opened with no server."""

import io

import pandas as pd
from PIL import Image
from playwright.sync_api import expect

from cfi_widgets import Explainer
from tests import tiny
from tests.browser.actions import button, download, edit_word, expect_rows, expect_scored, more
from tests.browser.lab import violations

MARKUP = "</script><img src=x onerror=alert(1)> {static} <!--"


def test_the_buttons_give_the_edited_text_as_it_is_shown(notebook, card, lab):
    edit_word(card, "dull → clever", "great")
    expect_scored(notebook, "The story was great and fine.")
    notebook.python(run="w.explanation.export('shown.svg')")
    assert download(card, "diff as SVG") == (lab.folder / "shown.svg").read_bytes()
    table = pd.read_csv(io.BytesIO(download(card, "ranking as CSV")))
    rows = [text.split() for text in card.locator("tbody tr").all_inner_texts()]
    assert [row[:2] for row in rows] == [["2", "dull"], ["3", "slow"], ["1", "plot"]]
    assert [[str(r.edit), r.original, round(r.shapley, 3)] for r in table.itertuples()] == [
        [row[0], row[1], float(row[4])] for row in rows
    ]
    image = Image.open(io.BytesIO(download(card, "diff as PNG")))
    assert (image.format, image.width) == ("PNG", 3 * 720)
    assert any(blue - red > 80 for _, (red, _, blue) in image.convert("RGB").getcolors(1 << 20))


def test_an_explanations_page_sorts_and_switches_method(opened):
    pair = (f"dull {MARKUP} slow", f"clever {MARKUP} fine")
    explainer = Explainer(
        tiny.lexicon,
        labels=["negative", "positive"],
        generator=tiny.generator(),
        judge=tiny.lexicon_explainer(),
    )
    result = explainer.verify(explainer.explain(*pair, methods=["shapley", "tigtec"]))
    with opened(result, method="tigtec") as page:
        change = button(page, "dull → clever")
        expect(change).to_contain_text(f"{result.scores['tigtec'][0]:+.2f}")
        expect(page.get_by_label("Summary")).to_contain_text("The judge agrees")
        page.get_by_text(result.findings.claims[0].text).hover()
        expect(change).to_contain_class("hovered")
        button(more(page).get_by_role("group", name="Shade by"), "Shapley").click()
        expect(change).to_contain_text(f"{result.scores['shapley'][0]:+.2f}")
        button(page.get_by_role("table"), "Shapley").click()
        expect_rows(page, "slow → fine", "dull → clever")
        expect(page.locator(".diff")).to_contain_text(MARKUP)
        change.click()
        expect(page.locator("img, input, form, .downloads")).to_have_count(0)
        assert violations(page) == []
    with opened(result, scripts=False) as page:
        for words in (MARKUP, result.findings.summary, "The judge agrees"):
            expect(page.get_by_role("main")).to_contain_text(words)
