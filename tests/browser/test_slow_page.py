"""JupyterLab and anywidget each wait two seconds for a widget. A busy page takes longer."""

from playwright.sync_api import expect

from tests.browser.actions import button, edit_word, expect_scored
from tests.browser.conftest import SETUP
from tests.browser.lab import SLOW_MS

CELL = "w = explainer.show('a bad film', 'a good film')\nw"
# anywidget makes a URL of a widget's module just after it has started its clock. This module
# takes longer to load than that allows.
STALL = """() => {
    const make = URL.createObjectURL;
    URL.createObjectURL = (blob) => {
        URL.createObjectURL = make;
        const wait = "await new Promise((done) => setTimeout(done, 2500));";
        return make(new Blob([wait, blob], { type: blob.type }));
    };
}"""
# The output looks for its model every 100 ms. This makes one such wait last until it has come.
OVERSLEEP = """{
    const later = window.setTimeout;
    window.setTimeout = (action, wait, ...rest) => {
        if (wait !== 100 || !new Error().stack.includes("get_model")) {
            return later(action, wait, ...rest);
        }
        const hasCome = () => performance.getEntriesByName("module").length;
        const wake = () => (hasCome() ? action() : later(wake, 20));
        return later(wake, 2100);
    };
    const make = URL.createObjectURL;
    URL.createObjectURL = (blob) => (later(() => performance.mark("module"), 500), make(blob));
}"""


def test_a_widget_that_arrives_on_a_stalled_page_still_hears_the_kernel(notebook):
    notebook.page.evaluate(STALL)
    card = notebook.show(CELL)
    edit_word(card, "bad → good", "great")
    expect_scored(notebook, "a great film")
    expect(card.get_by_label("Summary")).to_contain_text("bad → great flips it")


def test_a_widget_whose_model_comes_late_after_a_reload_is_drawn(lab):
    with lab.notebook("late") as notebook:
        notebook.python(run=f"{SETUP}\ndelay = lambda texts: 0")
        notebook.show(CELL)
        notebook.page.add_init_script(OVERSLEEP)
        notebook.reload()
        expect(notebook.page.get_by_text("model not found")).to_be_visible(timeout=SLOW_MS)
        expect(button(notebook.cards, "bad → good")).to_be_visible()
        edit_word(notebook.cards.first, "bad → good", "great")
        expect_scored(notebook, "a great film")
