"""TIGTEC's cost: a candidate is cheap if it is likely the target and near the original."""

from collections.abc import Sequence

from cfi_widgets.arrays import Floats
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.models.encoder import Encoder
from cfi_widgets.text.segments import Segments


class Cost:
    def __init__(self, original: Segments, encoder: Encoder, alpha: float) -> None:
        self.alpha = alpha
        self._original = original
        self._encoder = encoder
        self._anchor: Floats | None = None
        self._known = {original: 1.0}

    def __call__(self, probability: float, similarity: float) -> float:
        return -(probability + self.alpha * similarity)

    def similarities(self, texts: Sequence[Segments], stage: str) -> Job[list[float]]:
        missing = [text for text in dict.fromkeys(texts) if text not in self._known]
        if missing:
            asked = [self._original] * (self._anchor is None) + missing
            vectors = yield from ask(self._encoder.embed, asked, stage)
            if self._anchor is None:
                self._anchor, *vectors = vectors
            for text, vector in zip(missing, vectors, strict=True):
                self._known[text] = min(1.0, float(vector @ self._anchor))
        return [self._known[text] for text in texts]
