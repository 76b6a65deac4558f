"""From an edit in a real JupyterLab to the prediction and to first scores, in forward passes."""

import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median

from playwright.sync_api import expect

from benchmarks.timing import run_parts
from tests.browser.actions import button
from tests.browser.lab import SLOW_MS, running_chromium, running_lab

SETUP = """
import warnings
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from benchmarks.data import MODEL, long_pairs
from benchmarks.peers import plain_kernels
from benchmarks.speed import forward_seconds, mid_length
from cfi_widgets import Explainer
from cfi_widgets.widgets.editor.work import FollowUp

warnings.simplefilter("ignore")
plain_kernels().start()
model = AutoModelForSequenceClassification.from_pretrained(MODEL)
tokenizer = AutoTokenizer.from_pretrained(MODEL)
passes = []
model.classifier.register_forward_hook(lambda *_: passes.append(1))
explainer = Explainer(model, tokenizer)
# Findings come after all that is timed here, and would take most of the benchmark's time.
FollowUp.verifies = False
"""
SHORT_PAIR = "w = explainer.show(*next(mid_length(tokenizer)))\nw"
# So would the final scores. The budget does not change the first passes.
LONG_PAIR = "w = explainer.show(*long_pairs()[{number}], max_passes=6)\nw"
FORWARD = "forward_seconds(model, tokenizer, w.counterfactual)"
CLICK_AND_WAIT = """(button, [selector, text]) => new Promise((resolve) => {
    const part = button.getRootNode().querySelector(selector), before = performance.now();
    const check = () => part.textContent.includes(text) && resolve(performance.now() - before);
    const everything = { subtree: true, childList: true, characterData: true };
    new MutationObserver(check).observe(part, everything);
    button.click();
})"""
WORDS = ["splendid", "dreary", "gripping", "clumsy", "tender", "hollow", "vivid", "stale", "witty"]


@contextmanager
def opened():
    expect.set_options(timeout=SLOW_MS)
    with (
        tempfile.TemporaryDirectory() as folder,
        running_chromium() as browser,
        running_lab(Path(folder), browser) as lab,
        lab.notebook("latency") as notebook,
    ):
        notebook.python(run=SETUP)
        yield notebook


def wait_until_idle(notebook) -> None:
    while notebook.python("w._activity['working']"):
        notebook.page.wait_for_timeout(300)


def edit_to_prediction(notebook, words: list[str]) -> None:
    card, edits, forwards = notebook.show(SHORT_PAIR), [], []
    for word in words:
        card.locator(".change").first.click()
        expect(card.get_by_text("Suggestions, with")).to_be_visible()
        card.get_by_role("textbox", name="New word").fill(word)
        wait_until_idle(notebook)
        forwards.append(1000 * notebook.python(FORWARD))
        # The text and the prediction arrive in one message, so the new word marks the moment.
        edits.append(button(card, "Replace").evaluate(CLICK_AND_WAIT, [".diff", word]))
        wait_until_idle(notebook)
    notebook.python(run="passes.clear()")
    for name, word in (("Undo", words[-2]), ("Redo", words[-1])):
        button(card, name).click()
        expect(card.locator(".diff")).to_contain_text(word)
        wait_until_idle(notebook)
    print(
        f"Edit to prediction, median of {len(words)}: {median(edits):.0f} ms beside "
        f"{median(forwards):.0f} ms for one pass: {median(edits) - median(forwards):+.0f} ms. "
        f"Passes for undo and redo: {notebook.python('len(passes)')}.",
        flush=True,
    )


def edit_to_provisional_scores(notebook, pairs: int) -> None:
    edits, ratios = [], []
    for number in range(pairs):
        card = notebook.show(LONG_PAIR.format(number=number))
        button(card, "Edit text").click()
        box = card.get_by_role("textbox", name="Counterfactual")
        box.fill(box.input_value().replace(" the ", " that ", 1))
        wait_until_idle(notebook)
        forward = 1000 * notebook.python(FORWARD)
        edits.append(button(card, "Re-score").evaluate(CLICK_AND_WAIT, [".edits", "≈"]))
        ratios.append(edits[-1] / forward)
        notebook.python(run="w.close()")
    print(
        f"Edit to provisional scores, {len(edits)} long pairs: a mean of {mean(edits):.0f} ms, or "
        f"{mean(ratios):.1f} forward passes (at most {max(ratios):.1f}).",
        flush=True,
    )


def editor(is_tiny):
    """From an edit to the prediction, and on long reviews to provisional scores."""
    with opened() as notebook:
        edit_to_prediction(notebook, WORDS[:2] if is_tiny else WORDS)
        edit_to_provisional_scores(notebook, 1 if is_tiny else 20)


if __name__ == "__main__":
    run_parts(__doc__, [editor])
