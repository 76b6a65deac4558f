"""From an edit in a real JupyterLab to the new prediction, beside one plain forward pass."""

import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import expect

from benchmarks.timing import start
from tests.browser.actions import button
from tests.browser.lab import SLOW_MS, running_chromium, running_lab

SETUP = """
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from benchmarks.data import MODEL, human_pairs
from benchmarks.speed import mid_length
from benchmarks.timing import timed
from cfi_widgets import Explainer

model = AutoModelForSequenceClassification.from_pretrained(MODEL)
tokenizer = AutoTokenizer.from_pretrained(MODEL)
passes = []
model.classifier.register_forward_hook(lambda *_: passes.append(1))
w = Explainer(model, tokenizer).show(*next(mid_length(tokenizer, "dev")))
forward = torch.no_grad()(lambda: model(**tokenizer(w.counterfactual, return_tensors="pt")))
w
"""
# The text and the prediction arrive in one message, so the new word marks the moment.
CLICK_AND_WAIT = """(replace, word) => new Promise((resolve) => {
    const diff = replace.getRootNode().querySelector(".diff"), before = performance.now();
    const check = () => diff.textContent.includes(word) && resolve(performance.now() - before);
    const everything = { subtree: true, childList: true, characterData: true };
    new MutationObserver(check).observe(diff, everything);
    replace.click();
})"""
WORDS = ["splendid", "dreary", "gripping", "clumsy", "tender", "hollow", "vivid", "stale", "witty"]


def main() -> None:
    def wait_until_idle():
        while notebook.python("w._activity['working']"):
            notebook.page.wait_for_timeout(300)

    start("Latency")
    expect.set_options(timeout=SLOW_MS)
    with (
        tempfile.TemporaryDirectory() as folder,
        running_chromium() as browser,
        running_lab(Path(folder), browser) as lab,
        lab.notebook("latency") as notebook,
    ):
        card, edits, forwards = notebook.show(SETUP), [], []
        for word in WORDS:
            card.locator(".change").first.click()
            expect(card.get_by_text("Suggestions, with")).to_be_visible()
            card.get_by_role("textbox", name="New word").fill(word)
            wait_until_idle()
            forwards.append(1000 * notebook.python("timed(forward)[0]"))
            edits.append(button(card, "Replace").evaluate(CLICK_AND_WAIT, word))
            wait_until_idle()
        notebook.python(run="passes.clear()")
        for name, word in (("Undo", WORDS[-2]), ("Redo", WORDS[-1])):
            button(card, name).click()
            expect(card.locator(".diff")).to_contain_text(word)
            wait_until_idle()
        print(
            f"Edit to prediction, median of {len(WORDS)}: {median(edits):.0f} ms beside "
            f"{median(forwards):.0f} ms for one pass: {median(edits) - median(forwards):+.0f} ms. "
            f"Passes for undo and redo: {notebook.python('len(passes)')}."
        )


if __name__ == "__main__":
    main()
