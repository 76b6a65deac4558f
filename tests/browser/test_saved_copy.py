import nbformat
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.browser.actions import edit_word
from tests.browser.conftest import SETUP
from tests.browser.lab import ROOT, SLOW_MS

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

        notebook.reload()
        edit_word(notebook.cards.first, "bad → great", "warm")
        expect(copy).to_contain_text("bad → warm flips it")
        notebook.save()
        notebook.command("application:close")
        notebook.command("docmanager:open", {"path": "saved.ipynb"})
        edit_word(notebook.cards.first, "bad → warm", "loved")
        expect(copy).to_contain_text("bad → loved flips it")

        page.evaluate(f"{notebook.PANEL}.sessionContext.shutdown()")
        notebook.reload()
        expect(copy.get_by_role("row", name="bad → loved")).to_contain_text("+0.935")
        notebook.set_theme("Dark")
        colours = "e => [getComputedStyle(e).color, getComputedStyle(e).backgroundColor]"
        ink, paper = copy.locator("> div").evaluate(colours)
        notebook.set_theme("Light")
        assert ("255, 255, 255" in ink, paper) == (True, "rgba(0, 0, 0, 0)")

    saved = nbformat.read(lab.folder / "saved.ipynb", 4)
    assert sum(WIDGET in output.get("data", {}) for output in saved.cells[0].outputs) == 1
    html, _ = HTMLExporter(template_name="basic", exclude_input=True).from_notebook_node(saved)
    assert ("loved" in html, "good" in html, "passes" in html) == (True, False, False)


def test_with_no_browser_a_slow_show_saves_its_final_scores_alone():
    slow = f"{SETUP}\ndelay = lambda texts: 0.6\nexplainer.show('bad , slow', 'good , fine')"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(slow)])
    NotebookClient(notebook).execute(cwd=ROOT)
    shown = [output.data for output in notebook.cells[0].outputs if "data" in output]
    assert sum(WIDGET in data for data in shown) == 1
    (html,) = filter(None, (data.get("text/html") for data in shown))
    assert "Shapley" in html
