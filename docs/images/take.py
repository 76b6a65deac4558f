"""Take the manual's pictures in a real JupyterLab: `python -m docs.images.take [NAME ...]`.

With no name it takes all. The texts here are model-written. The corpus needs CFI_DATA, and its
picture quotes no text.
"""

import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import nbformat
from playwright.sync_api import Locator, expect

from tests.browser.lab import running_chromium, running_lab

TICKET = (
    "Following up on ticket 4821. Your technician came [late|early] and was "
    "[rude|patient] with my staff. The card reader [fails|works] at the second till, and "
    "the invoice for March was [wrong|corrected]. The new dashboard is fine"
    ", by the way. We will [cancel|renew] our contract in June."
)
REVIEW = (
    "A dull and predictable thriller. The two leads have no chemistry, the dialogue is awful, and "
    "the twist in the last act is stupid. I was bored from the first scene, and I would not "
    "recommend it."
)
PAIR = [re.sub(r"\[(.*?)\|(.*?)\]", side, TICKET) for side in (r"\1", r"\2")]
PATIENCE_MS = 900_000


class Picture(NamedTuple):
    cell: str
    """It runs in a kernel of its own, after `from cfi_widgets import *`."""
    last_to_appear: str = "button"
    prepare: Callable[[Locator], object] = lambda card: None


def keep_common_themes(card):
    """A theme of few edits may be named after a whole phrase of a review."""
    card.get_by_role("button", name="Options").click()
    card.get_by_label("Minimum count").fill("10")


def example_in(page):
    text = (Path(__file__).parents[1] / page).read_text()
    return text.split("```python")[1].split("```")[0]


def cells_of(name, count):
    """The notebook's first code cells, after the one that installs."""
    cells = nbformat.read(Path(__file__).parents[2] / "notebooks" / name, 4).cells
    return "\n".join([cell.source for cell in cells[1:] if cell.cell_type == "code"][:count])


PICTURES = {
    "widget": Picture(f"Explainer().show(*{PAIR!r})", ".claim"),
    "rewriter": Picture(
        f"""
question = "{{text}}\\n\\nIs this movie review positive or negative?"
judge = Explainer(Prompted("google/flan-t5-base", question, ["negative", "positive"]))
Explainer(generator=Rewriter(), judge=judge).show({REVIEW!r})
""",
        ".claim",
    ),
    "corpus": Picture(
        """
from benchmarks.themes import reviews
CorpusWidget(Explainer().themes(reviews(245, None)))
""",
        prepare=keep_common_themes,
    ),
    "audit": Picture(example_in("audit.md") + "widget"),
    "diagnosis": Picture(cells_of("diagnosis.ipynb", 2)),
    "compare": Picture(
        example_in("compare.md") + 'explainers["new"].show(comparison)',
        prepare=lambda card: card.get_by_text("The plot is dull.").first.click(),
    ),
}


def take(lab, name):
    picture = PICTURES[name]
    with lab.notebook(name, device_scale_factor=1.5) as notebook:
        notebook.page.set_viewport_size({"width": 1300, "height": 1600})
        notebook.start(f"from cfi_widgets import *\n{picture.cell}")
        card = notebook.cards.last
        expect(card.locator(picture.last_to_appear).first).to_be_visible(timeout=PATIENCE_MS)
        picture.prepare(card)
        notebook.page.wait_for_timeout(2000)
        card.screenshot(path=Path(__file__).with_name(f"{name}.png"))


if __name__ == "__main__":
    names = sys.argv[1:] or list(PICTURES)
    if unknown := set(names) - set(PICTURES):
        sys.exit(f"There is no picture {sorted(unknown)}. Name any of {list(PICTURES)}.")
    with (
        tempfile.TemporaryDirectory() as folder,
        running_chromium() as browser,
        running_lab(Path(folder), browser) as lab,
    ):
        for name in names:
            take(lab, name)
