"""Whether a corpus view shows its words whole."""

from cfi_widgets import Explainer

LABELS = ["World", "Sports", "Business", "Science and Technology", "Entertainment"]
PHRASES = [
    "everything",
    "championship",
    "WWW merger",
    "chip",
    "an extraordinarily long and winding phrase about nothing much in particular",
]
WIDE_FONT = "font-family: 'DejaVu Sans Mono', monospace; letter-spacing: 1px"

# From a card to the words that are split over two lines, or lie past a name's start or the card.
BROKEN_WORDS = """(card) => {
  const broken = [];
  // The plot may drop the last words of a phrase, behind an ellipsis.
  for (const element of card.querySelectorAll(".phrase bdi, .name > :first-child > span")) {
    const [text, box] = [element.firstChild, element.getBoundingClientRect()];
    const inPlot = element.matches("span");
    for (const word of text.data.matchAll(/[^ ]+/g)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      const rects = [...range.getClientRects()];
      const frame = inPlot ? card.getBoundingClientRect() : box;
      const [left, right] = [Math.max(box.left, frame.left), Math.min(box.right, frame.right)];
      const isSplit = new Set(rects.map((rect) => Math.round(rect.top))).size > 1;
      const isCut = rects.some((rect) => rect.left < left - 1 || rect.right > right + 1);
      if (isSplit || isCut) broken.push(word[0]);
    }
  }
  return card.scrollWidth > card.clientWidth + 1 ? [...broken, "the card overflows"] : broken;
}"""


def five_classes():
    def classify(texts):
        return [[0.96 if text == phrase else 0.01 for phrase in PHRASES] for text in texts]

    pairs = [(a, b) for a in PHRASES for b in PHRASES if a != b]
    explainer = Explainer(classify, labels=LABELS)
    return explainer.explain_corpus(*zip(*pairs, strict=True), progress=False)
