"""A person's walk through some texts of a corpus, to say of each whether its meaning changed."""

from collections.abc import Sequence
from dataclasses import replace

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.pieces import cut_into_pieces
from cfi_widgets.views.corpus.filters import MEANINGS
from cfi_widgets.views.corpus.payload import Reviewed


class Review:
    """Its texts are fixed at the start, since a verdict may take a text out of the filters."""

    def __init__(self, corpus: Corpus, texts: Sequence[int]) -> None:
        if not texts:
            raise ValueError("The filters leave no text to review.")
        self.corpus_before = corpus
        self._texts = texts
        unmarked = (i for i, text in enumerate(texts) if corpus[text].verdict is None)
        self._place = next(unmarked, 0)

    @property
    def index(self) -> int:
        return self._texts[self._place]

    def step(self, by: int) -> None:
        self._place = max(0, min(self._place + by, len(self._texts) - 1))

    def shown(self, corpus: Corpus) -> Reviewed:
        explanation = corpus[self.index]
        return {
            "index": self.index,
            "row": str(explanation.row),
            "place": self._place,
            "total": len(self._texts),
            "marked": sum(corpus[text].verdict is not None for text in self._texts),
            "source": explanation.source,
            "target": explanation.target,
            "verdict": explanation.verdict,
            "judged": MEANINGS[replace(explanation, verdict=None).confirmed],
            "segments": _runs(explanation.diff),
        }


def _runs(diff: Diff) -> list[list[tuple[str | None, str]]]:
    segments: list[list[tuple[str | None, str]]] = [[] for _ in diff.original]
    for piece in cut_into_pieces(diff):
        runs = segments[piece.segment]
        if piece.kind == "edit":
            runs.append((piece.old, piece.new))
        else:
            before = runs.pop()[1] if runs and runs[-1][0] is None else ""
            runs.append((None, before + (piece.new or piece.old)))
    return segments
