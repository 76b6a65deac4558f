"""The two models that help a generator: one proposes words, and one measures similarity."""

import threading
from typing import Any

from cfi_widgets.models.encoder import Encoder
from cfi_widgets.models.masked_model import Fitted, MaskedModel
from cfi_widgets.models.pretrained import is_name

DEFAULT_MASKED_MODEL = "distilbert/distilbert-base-uncased"
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class LanguageModels:
    """A name is loaded on first use, once for each device. A worker is sent only the sources."""

    def __init__(self, masked_model: Any, encoder: Any) -> None:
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
        return {role: _name_of(source) for role, source in self.sources.items()}

    def fingerprints(self) -> dict[str, list[float]]:
        """Numbers that tell apart two models that were passed as objects, and so have no name."""
        prints = {}
        if not is_name(self.sources["encoder"]):
            (vector,) = self.encoder(None).embed([("The plot was dull.",)])
            prints["encoder"] = [len(vector), float(vector.cumsum().sum())]
        if not is_name(self.sources["masked_model"]):
            weights = self.masked_model(None).model.parameters()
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


def _name_of(source: Any) -> str:
    if is_name(source):
        return str(source)
    model = source[0] if isinstance(source, tuple) else source
    return str(getattr(model, "name_or_path", "") or type(model).__name__)
