"""The corpus widget's filters, and what follows them."""

from playwright.sync_api import expect

from tests.browser.actions import button, download
from tests.browser.test_corpus import expect_lines

CORPUS = """
import pandas as pd
from tests.corpus import samples
metadata = samples.ROWS[["source"]].assign(stars=[10, 2, 10, 2, 1, 1, 2])
w = explainer.show(samples.judged(metadata=metadata))
w
"""


def test_filters_add_up_and_the_counts_and_downloads_follow(notebook, lab):
    card = notebook.show(CORPUS)
    stars, source = card.get_by_label("stars"), card.get_by_label("source")
    expect(stars.locator("option")).to_have_text(["all", "1", "2", "10"])

    # The kernel answers nothing until this file exists.
    gate = lab.folder / "go on"
    notebook.client.execute(f"import os\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.1)")
    notebook.page.wait_for_function(
        f"{notebook.PANEL}.sessionContext.session.kernel.status === 'busy'"
    )
    source.select_option("print")
    stars.select_option("2")
    expect(source.locator("option:checked")).to_have_text("print")
    gate.touch()
    expect_lines(card, "dull", "not")
    expect(card.locator(".summary")).to_contain_text("2 of 6 explained · 2 flipped")

    button(card, "Same meaning (1)").click()
    expect_lines(card, "not")
    expect(card.locator(".summary")).to_contain_text("1 of 6 explained")
    assert len(download(card, "g-CFI as CSV").splitlines()) == 2
    svg = download(card, "flow plot as SVG").decode()
    assert (">dull<" in svg, "stars = 2" in svg, "same meaning" in svg) == (False, True, True)

    button(card, "not ↔ ∅").click()
    expect(card.locator(".excerpt")).to_have_count(1)
    card.get_by_label("Search words").fill("zebra")
    expect(card).to_contain_text("Nothing matches")
    expect(card.locator(".excerpt")).to_have_count(0)
    assert notebook.python("w.selection.rows") == []
    button(card, "Clear filters").click()
    expect(card.locator(".summary")).to_contain_text("6 explained · 5 flipped · 1 failed")

    button(card, "Options").click()
    button(card, "Symmetric").click()
    labels = card.get_by_label("Label pair")
    labels.select_option("positive → negative")
    source.select_option("print")
    expect(card).to_contain_text("Nothing matches")
    expect(labels.locator("option:checked")).to_have_text("positive → negative")
    assert notebook.violations() == []
