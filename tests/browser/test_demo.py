import re

import nbformat
from playwright.sync_api import expect

from tests.browser.actions import button, edit_word
from tests.browser.lab import ROOT, SLOW_MS


def test_the_demo_notebook_runs_and_re_scores_with_the_real_model(lab):
    with lab.notebook("demo", nbformat.read(ROOT / "notebooks/quickstart.ipynb", 4)) as notebook:
        notebook.run_all()
        expect(
            notebook.page.locator(".jp-OutputArea-output[data-mime-type*=stderr]")
        ).to_have_count(0)
        card = notebook.cards.first
        expect(card.locator(".verdict")).to_contain_text("NEGATIVE → POSITIVE", timeout=SLOW_MS)
        edit_word(card, "dull → clever", "tedious")
        expect(card.locator(".verdict")).to_contain_text("Not flipped")
        score = button(card, "dull → tedious").locator("small")
        expect(score).to_have_text(re.compile("[1-9]"), timeout=SLOW_MS)
        expect(notebook.cards.last).to_contain_text("The judge agrees", timeout=2 * SLOW_MS)
        expect(notebook.page.locator(".jp-OutputArea-output[data-mime-type*=error]")).to_have_count(
            0
        )
