"""The two models that help a generator, and their work: proposing words, measuring similarity."""

import threading
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from cfi_widgets.arrays import Floats
from cfi_widgets.generators.word_choice import fitting_words
from cfi_widgets.jobs.requests import Job, ask
from cfi_widgets.models.batching import device_lock
from cfi_widgets.models.encoder import Encoder
from cfi_widgets.models.masked_model import Fitted, Gap, MaskedModel
from cfi_widgets.models.pretrained import is_name
from cfi_widgets.text.segments import Place, Segments
from cfi_widgets.text.visibility import Tokenize

DEFAULT_MASKED_MODEL = "distilbert/distilbert-base-uncased"
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class LanguageModels:
    """A name is loaded on first use, once for each device. A worker is sent only the sources."""

    def __init__(
        self, masked_model: Any = DEFAULT_MASKED_MODEL, encoder: Any = DEFAULT_ENCODER
    ) -> None:
        if not (is_name(encoder) or callable(getattr(encoder, "encode", encoder))):
            raise TypeError(
                f"encoder is {encoder!r}. Pass a name, a SentenceTransformer, or a function from "
                "a list of texts to an array of vectors."
            )
        self.sources = {"masked_model": masked_model, "encoder": encoder}
        self._loaded: dict[tuple[str, str | None], Any] = {}
        self._lock = threading.Lock()
        if not is_name(masked_model):
            self.masked_model(None)  # A wrong object is refused now, not at the first search.

    def __reduce__(self) -> tuple[Any, ...]:
        return LanguageModels, tuple(self.sources.values())

    def names(self) -> dict[str, str]:
        return {role: name_of(source) for role, source in self.sources.items()}

    def fingerprints(self) -> dict[str, list[float]]:
        """Numbers that tell apart two models that were passed as objects, and so have no name."""
        prints = {}
        if not is_name(self.sources["encoder"]):
            (vector,) = self.encoder(None).embed([("The plot was dull.",)])
            prints["encoder"] = [len(vector), float(vector.cumsum().sum())]
        if not is_name(self.sources["masked_model"]):
            weights = list(self.masked_model(None).model.parameters())
            with device_lock(weights[0].device):
                prints["masked_model"] = [float(w.detach().flatten()[:64].sum()) for w in weights]
        return prints

    def masked_model(self, device: str | None) -> MaskedModel:
        model: MaskedModel = self._load("masked_model", MaskedModel, device)
        return model

    def encoder(self, device: str | None) -> Encoder:
        encoder: Encoder = self._load("encoder", Encoder, device)
        return encoder

    def _load(self, role: str, kind: Any, device: str | None) -> Any:
        source = self.sources[role]
        key = role, device if is_name(source) or isinstance(source, Fitted) else None
        with self._lock:
            if key not in self._loaded:
                self._loaded[key] = kind(source, device)
            return self._loaded[key]


def name_of(source: Any) -> str:
    if is_name(source):
        return str(source)
    model = source[0] if isinstance(source, tuple) else source
    return str(getattr(model, "name_or_path", "") or type(model).__name__)


class Cost:
    """TIGTEC's cost of a candidate: low for a likely target and a text near the original."""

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


def propose(
    model: MaskedModel,
    text: Segments,
    places: Sequence[Place],
    topk: int,
    tokenize: Tokenize | None,
    stage: str,
    avoid: Collection[str] = (),
) -> Job[list[list[str]]]:
    """For each place, up to `topk` words that the classifier can tell from the one there now."""
    gaps = [Gap(text[s][:start], text[s][end:], topk) for s, start, end in places]
    answers = yield from ask(model.fill, gaps, stage)
    proposals = []
    for (segment, start, end), gap, answer in zip(places, gaps, answers, strict=True):
        old = text[segment][start:end]
        wanted = (word for word in answer if word.casefold() not in avoid)
        words = list(islice(fitting_words(wanted, gap.left, old, gap.right), topk))
        if tokenize:
            old_ids, *new_ids = tokenize([old, *words])
            words = [word for word, ids in zip(words, new_ids, strict=True) if ids != old_ids]
        proposals.append(words)
    return proposals
