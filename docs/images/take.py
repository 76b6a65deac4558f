"""Take the manual's pictures in a real JupyterLab: `python -m docs.images.take [NAME ...]`.

The texts here are model-written. The corpus needs CFI_DATA, and its picture quotes no text.
"""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import running_chromium, running_lab

REVISED_REVIEW = (
    "I went in knowing nothing about this film, and came out [annoyed|delighted]. It follows two "
    "sisters who return to their father's farm after his death and must decide whether to sell it. "
    "The script is [predictable|thoughtful], and the dialogue sounds [as if nobody had read it "
    "aloud|like real people talking]. The older sister gives a [wooden|moving] performance, and "
    "the scenes with the neighbour, which are meant to be funny, [fall flat|are a joy]. The "
    "photography is [lovely|ordinary], I will admit, with long shots of the fields at dawn. The "
    "second half [drags|flies by], and the [ending|finale] ties up every thread in five minutes. "
    "My wife, who grew up on a farm, thought the details were all [wrong|right]. At just under "
    "two hours it is [not |]worth your evening, and I will be telling my friends to [skip|see] it."
)
REVIEW = (
    "A dull and predictable thriller. The two leads have no chemistry, the dialogue is awful, and "
    "the twist in the last act is stupid. I was bored from the first scene, and I would not "
    "recommend it."
)
SETUP = f"""
import re
from cfi_widgets import *

explainer = Explainer()
pair = [re.sub(r"\\[(.*?)\\|(.*?)\\]", side, {REVISED_REVIEW!r}) for side in (r"\\1", r"\\2")]
"""


def example_in(page):
    text = (Path(__file__).parents[1] / page).read_text()
    return text.split("```python")[1].split("```")[0]


CELLS = {
    "widget": "explainer.show(*pair)",
    "rewriter": f"""
question = "{{text}}\\n\\nIs this movie review positive or negative?"
judge = Explainer(Prompted("google/flan-t5-base", question, ["negative", "positive"]))
Explainer(generator=Rewriter(), judge=judge).show({REVIEW!r})
""",
    "corpus": """
from benchmarks.themes import reviews
CorpusWidget(explainer.themes(reviews(245, None)))
""",
    "audit": example_in("audit.md") + "widget",
    "compare": example_in("compare.md") + 'explainers["new"].show(comparison)',
}
LAST_TO_APPEAR = {"widget": ".claim", "rewriter": ".claim"}
PATIENCE_MS = 900_000


def take(notebook, name):
    notebook.start(CELLS[name])
    card = notebook.cards.first
    expect(card.locator(LAST_TO_APPEAR.get(name, "button")).first).to_be_visible(
        timeout=PATIENCE_MS
    )
    if name == "compare":
        card.get_by_text("The plot is dull.").first.click()
    notebook.page.wait_for_timeout(2000)
    card.screenshot(path=Path(__file__).with_name(f"{name}.png"))


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        running_chromium() as browser,
        running_lab(Path(folder), browser) as lab,
        lab.notebook("pictures", device_scale_factor=1.5) as notebook,
    ):
        notebook.page.set_viewport_size({"width": 1300, "height": 1600})
        notebook.python(run=SETUP)
        for name in sys.argv[1:] or CELLS:
            take(notebook, name)
