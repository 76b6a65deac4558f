"""Words and numbers that the static view and the widget share."""

from cfi_widgets.results.explanation import Explanation

_SHOWN_CLASSES = 3


def top_classes(explanation: Explanation, side: str) -> list[tuple[str, float]]:
    ranked = sorted(explanation.probabilities[side].items(), key=lambda item: -item[1])
    return ranked[:_SHOWN_CLASSES]


def signed(score: float, digits: int = 3) -> str:
    return f"{score:+.{digits}f}".replace("-", "−")


def visible(text: str) -> str:
    """One side of an edit, with a mark where it is empty or only space."""
    return text if text.strip() else "".join("↵" if c == "\n" else "␣" for c in text) or "∅"
