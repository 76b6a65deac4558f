"""The generator that users configure, fit and save."""

import copy
import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from transformers import DataCollatorForLanguageModeling

from cfi_widgets.arguments import check_count, check_number
from cfi_widgets.generators.language_models import (
    DEFAULT_ENCODER,
    DEFAULT_MASKED_MODEL,
    LanguageModels,
)
from cfi_widgets.generators.protocol import Found, Generator, Goal
from cfi_widgets.generators.tigtec.search import BeamSearch, SearchSettings
from cfi_widgets.jobs.progress import progress_bar
from cfi_widgets.jobs.requests import Job
from cfi_widgets.models.batching import choose_device, device_lock
from cfi_widgets.models.masked_model import LONGEST_CONTEXT, Fitted, MaskedModel, logits_at
from cfi_widgets.models.precision import check_not_moved
from cfi_widgets.models.tensors import sent
from cfi_widgets.text.segments import as_segments, as_text_list

_IGNORED = -100


class TIGTEC(Generator):
    """Finds a counterfactual by replacing a few words with a masked language model's proposals.

    This is the paper's generator, and the default. It stops as soon as the label flips, so the
    text may keep its meaning. Models that are given by name load on first use, on the
    classifier's device. `docs/search.md` describes the search.

    Args:
        masked_model: Proposes the words. A name, a folder, a model, a (model, tokenizer) pair or
            a fill-mask pipeline.
        encoder: Measures how similar two texts are. A name, an object with `encode`, or a
            function from a list of texts to vectors.
        alpha: How much similarity to the original counts, beside the target's probability.
        topk: How many proposals to get for each word.
        beam_width: How many words of each candidate text to try replacing.
        mask_div: How many of a word's proposals to keep as new candidates.
        margin: How far past an even chance the target's probability must get.
        strategy: "evolutive" weighs the words anew for each candidate, and "static" only once.
        importance: How to weigh the words: by "attention", or "agnostic", by plain predictions.
        exhaustive: Whether to follow the published procedure to the letter, which is slower,
            and may replace numbers, dates and identifiers.

    Example:
        >>> Explainer(generator=TIGTEC(margin=0.3)).explain("The plot was dull.").counterfactual
    """

    title = "TIGTEC"

    def __init__(
        self,
        *,
        masked_model: Any = DEFAULT_MASKED_MODEL,
        encoder: Any = DEFAULT_ENCODER,
        alpha: float = 0.3,
        topk: int = 50,
        beam_width: int = 4,
        mask_div: int = 4,
        margin: float = 0.15,
        strategy: str = "evolutive",
        importance: str = "attention",
        exhaustive: bool = False,
    ) -> None:
        self._settings = SearchSettings(
            alpha, topk, beam_width, mask_div, margin, strategy, importance, exhaustive
        )
        self.alpha = self._settings.alpha
        self.models = LanguageModels(masked_model, encoder)

    def fit(
        self,
        texts: Iterable[str],
        *,
        epochs: int = 3,
        batch_size: int = 12,
        learning_rate: float = 5e-5,
        seed: int = 0,
        progress: bool = True,
        device: str | None = None,
    ) -> "TIGTEC":
        """Fine-tune a copy of the masked model, so that it proposes the words of your own texts.

        Args:
            texts: Texts like those that you will explain, such as the classifier's training set.
            epochs: How many times to go through them.
            batch_size: How many texts make one step of training.
            learning_rate: The optimizer's learning rate.
            seed: Makes the training repeatable.
            progress: Whether to show a progress bar.
            device: Where to train a masked model that was given by name, such as "cuda:1". The
                default is a GPU if there is one. A loaded model is trained where it is.

        Returns:
            A new `TIGTEC` with the same settings. This one is unchanged. Its masked model goes
            to the device of the classifier that it is used with.

        Example:
            >>> fitted = TIGTEC().fit(["The jokes fall flat.", "A tender, funny film."], epochs=1)
        """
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
        masked = self.models.masked_model(device and str(choose_device(device)))
        check_not_moved(masked.model, device)
        model = fine_tune(masked, parts, progress=progress, **options)
        # A checkpoint tells generators apart by name.
        lesson = zlib.crc32(repr((parts, options)).encode())
        model.name_or_path = f"{model.name_or_path} (fine-tuned, {lesson:08x})".strip()
        return TIGTEC(
            masked_model=Fitted(model, masked.tokens.tokenizer),
            encoder=self.models.sources["encoder"],
            **asdict(self._settings),
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the masked model and its tokenizer. The other settings are not saved.

        Args:
            folder: Where to write them. It is created if need be.

        Example:
            >>> TIGTEC().save("my-masked-model")
            >>> generator = TIGTEC(masked_model="my-masked-model")
        """
        path = Path(folder).expanduser()
        path.mkdir(parents=True, exist_ok=True)
        masked = self.models.masked_model(None)
        masked.model.save_pretrained(path)
        masked.tokens.tokenizer.save_pretrained(path)

    def find(self, goal: Goal) -> Job[Found]:
        device = goal.passes.classifier.device
        masked_model, cost = self.models.masked_model(device), self.cost(goal.original, device)
        return BeamSearch(goal, self._settings, masked_model, cost).find()

    def describe(self) -> Mapping[str, object]:
        return {**self.models.names(), **asdict(self._settings)}


def fine_tune(
    masked: MaskedModel,
    texts: list[str],
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    seed: int,
    progress: bool,
) -> Any:
    # Long texts are cut into several rows, so that all of their words are learnt from.
    length = min(masked.tokens.max_length or LONGEST_CONTEXT, LONGEST_CONTEXT)
    encoded = masked.tokens(
        texts, truncation=True, max_length=length, return_overflowing_tokens=True
    )
    rows = [{"input_ids": ids} for ids in encoded["input_ids"]]
    collate = DataCollatorForLanguageModeling(masked.tokens.tokenizer)
    device = masked.model.device
    with (
        device_lock(device),
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.random.fork_rng([device] if device.type == "cuda" else []),
        progress_bar(
            total=epochs * len(rows), desc="Fine-tuning", unit=" texts", show=progress
        ) as bar,
    ):
        torch.manual_seed(seed)
        model = copy.deepcopy(masked.model).float().train().requires_grad_()
        optimizer = torch.optim.AdamW(model.parameters(), lr=learning_rate)
        for _ in range(epochs):
            for indices in torch.randperm(len(rows)).split(batch_size):
                batch = collate([rows[i] for i in indices])
                # Chosen here, since a device that is asked which places count must finish first.
                is_masked = batch["labels"] != _IGNORED
                if is_masked.any():
                    inputs = batch["input_ids"], batch["attention_mask"], is_masked.nonzero().T
                    logits = logits_at(model, *(sent(part.numpy(), device) for part in inputs))
                    labels = sent(batch["labels"][is_masked].numpy(), logits.device)
                    torch.nn.functional.cross_entropy(logits, labels).backward()
                    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                    optimizer.step()
                    optimizer.zero_grad()
                bar.update(len(indices))
    return model.eval()
