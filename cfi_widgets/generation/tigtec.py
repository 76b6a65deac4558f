"""The generator that users configure: its settings, and the two models that it loads."""

import os
import threading
import zlib
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from cfi_widgets.classifiers.pretrained import is_name
from cfi_widgets.generation.fitting import fine_tune
from cfi_widgets.generation.masked_model import MaskedModel
from cfi_widgets.generation.settings import Settings, check_count, check_number
from cfi_widgets.generation.similarity import Encoder
from cfi_widgets.text.segments import as_segments, as_text_list


class TIGTEC:
    """Finds counterfactuals by replacing important words with a masked model's proposals.

    `masked_model` is a name, a folder, a model, a (model, tokenizer) pair or a fill-mask pipeline.
    `encoder` is a name, an object with `encode`, or a function from a list of texts to vectors.
    Names load on first use, on the classifier's device. `docs/search.md` explains the settings.
    """

    def __init__(
        self,
        *,
        masked_model: Any = "distilbert/distilbert-base-uncased",
        encoder: Any = "sentence-transformers/all-MiniLM-L6-v2",
        alpha: float = 0.3,
        topk: int = 50,
        beam_width: int = 4,
        mask_div: int = 4,
        margin: float = 0.15,
        strategy: str = "evolutive",
        importance: str = "attention",
        exhaustive: bool = False,
    ) -> None:
        self._settings = Settings(
            alpha, topk, beam_width, mask_div, margin, strategy, importance, exhaustive
        )
        if not (is_name(encoder) or callable(getattr(encoder, "encode", encoder))):
            raise TypeError(
                f"encoder is {encoder!r}. Pass a name, a SentenceTransformer, or a function from "
                "a list of texts to an array of vectors."
            )
        self._sources = {"masked_model": masked_model, "encoder": encoder}
        self._loaded: dict[tuple[str, str | None], Any] = {}
        self._lock = threading.Lock()
        if not is_name(masked_model):
            self._masked_model(None)  # A wrong object is refused now, not at the first search.

    def fit(
        self,
        texts: Iterable[str],
        *,
        epochs: int = 3,
        batch_size: int = 12,
        learning_rate: float = 5e-5,
        seed: int = 0,
        progress: bool = True,
    ) -> "TIGTEC":
        """A new generator whose masked model is fine-tuned on the texts. This one is unchanged."""
        listed = enumerate(as_text_list(texts, "texts"))
        parts = [part for i, text in listed for part in as_segments(text, f"Text {i}")]
        if not parts:
            raise ValueError("There are no texts to fit on. Pass a list of strings.")
        options: dict[str, Any] = {
            "epochs": check_count("epochs", epochs),
            "batch_size": check_count("batch_size", batch_size),
            "learning_rate": check_number("learning_rate", learning_rate),
            "seed": check_count("seed", seed, least=0),
        }
        masked = self._masked_model(None)
        model = fine_tune(masked, parts, progress=progress, **options)
        # A checkpoint tells generators apart by name.
        lesson = zlib.crc32(repr((parts, options)).encode())
        model.name_or_path = f"{model.name_or_path} (fine-tuned, {lesson:08x})".strip()
        return TIGTEC(
            masked_model=(model, masked.tokens.tokenizer),
            encoder=self._sources["encoder"],
            **asdict(self._settings),
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the masked model, which `TIGTEC(masked_model=folder)` then uses."""
        path = Path(folder).expanduser()
        path.mkdir(parents=True, exist_ok=True)
        masked = self._masked_model(None)
        masked.model.save_pretrained(path)
        masked.tokens.tokenizer.save_pretrained(path)

    def __repr__(self) -> str:
        return f"TIGTEC({', '.join(f'{k}={v!r}' for k, v in self._description().items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(TIGTEC, **self._sources, **asdict(self._settings)), ()

    def _description(self) -> dict[str, Any]:
        names = {key: _name_of(source) for key, source in self._sources.items()}
        return {**names, **asdict(self._settings)}

    def _probes(self) -> dict[str, list[float]]:
        """Numbers that tell apart two models that were passed as objects, and so have no name."""
        probes = {}
        if not is_name(self._sources["encoder"]):
            (vector,) = self._encoder(None).embed([("The plot was dull.",)])
            probes["encoder"] = [len(vector), float(vector.cumsum().sum())]
        if not is_name(self._sources["masked_model"]):
            weights = self._masked_model(None).model.parameters()
            probes["masked_model"] = [float(w.detach().flatten()[:64].sum()) for w in weights]
        return probes

    def _masked_model(self, device: str | None) -> MaskedModel:
        model: MaskedModel = self._load("masked_model", MaskedModel, device)
        return model

    def _encoder(self, device: str | None) -> Encoder:
        encoder: Encoder = self._load("encoder", Encoder, device)
        return encoder

    def _load(self, role: str, kind: Any, device: str | None) -> Any:
        source = self._sources[role]
        key = role, device if is_name(source) else None
        with self._lock:
            if key not in self._loaded:
                self._loaded[key] = kind(source, device)
            return self._loaded[key]


def _name_of(source: Any) -> str:
    if is_name(source):
        return str(source)
    model = source[0] if isinstance(source, tuple) else source
    return str(getattr(model, "name_or_path", "") or type(model).__name__)
