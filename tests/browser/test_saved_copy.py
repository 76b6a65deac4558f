import nbformat
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.browser.actions import edit_word
from tests.browser.conftest import SETUP
from tests.browser.lab import SLOW_MS

CELL = f"""{SETUP}
from cfi_widgets.jobs import driver
driver._QUIET_SECONDS = -1  # So that a progress bar opens and closes.
delay = lambda texts: 0
explainer.show("a bad film", "a good film")
"""
WIDGET = "application/vnd.jupyter.widget-view+json"


def test_the_last_result_outlives_the_kernel(lab):
    with lab.notebook("saved") as notebook:
        page = notebook.page
        notebook.start(CELL)
        expect(notebook.cards.first).to_be_visible(timeout=SLOW_MS)
        edit_word(notebook.cards.first, "bad → good", "great")
        copy = page.locator("[class^=cfi-copy]")
        expect(copy).to_contain_text("bad → great flips it")
        expect(copy).to_be_hidden()

        page.evaluate(f"{notebook.PANEL}.sessionContext.shutdown()")
        notebook.reload()
        expect(copy.get_by_role("row", name="bad → great")).to_contain_text("+0.935")

    saved = nbformat.read(lab.folder / "saved.ipynb", 4)
    assert sum(WIDGET in output.get("data", {}) for output in saved.cells[0].outputs) == 1
    html, _ = HTMLExporter(template_name="basic", exclude_input=True).from_notebook_node(saved)
    assert ("great" in html, "good" in html, "passes" in html) == (True, False, False)
