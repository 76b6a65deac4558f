"""Load models by name, with errors that say what to do."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoTokenizer
from transformers.utils import logging

from cfi_widgets.models.batching import choose_device

Name = str | os.PathLike[str]


def is_name(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


@contextmanager
def loading(what: str, name: Name) -> Iterator[None]:
    """Quietens transformers' load report, whose findings we report in our own words."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    # Only the bar for reading weights is hidden. A download's bar belongs to the hub client.
    vars(logging)["_tqdm_active"] = False
    try:
        # Weights made in inference mode could never take part in a gradient.
        with torch.inference_mode(False):
            yield
    except MemoryError:
        raise
    except Exception as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:300]
        raise ValueError(
            f"Could not load the {what} {os.fspath(name)!r}: it was not found, or is not one. "
            "Check the name or the folder and your connection; a private model needs "
            f"`hf auth login`. The cause: {cause}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        vars(logging)["_tqdm_active"] = bars


def load_model(auto_class: Any, what: str, name: Name, device: Any) -> tuple[Any, list[str]]:
    """The model on its device, and the names of the weights that its checkpoint lacks."""
    chosen = choose_device(device)
    with loading(what, name):
        model, report = auto_class.from_pretrained(_expanded(name), output_loading_info=True)
    with torch.inference_mode(False):
        return model.to(chosen), sorted(report["missing_keys"])


def find_tokenizer(tokenizer: Any, model: Any, mend: str) -> Any:
    """The given tokenizer, the one of that name, or else the model's own."""
    if tokenizer is None:
        tokenizer = model.name_or_path
        if not tokenizer:
            raise ValueError(f"The model has no name to find its tokenizer by. {mend}")
    if is_name(tokenizer):
        name = tokenizer
        with loading("tokenizer", name):
            tokenizer = AutoTokenizer.from_pretrained(_expanded(name))
        # From a folder with no tokenizer, transformers builds one that knows no word.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise ValueError(f"{os.fspath(name)!r} holds no tokenizer. {mend}")
    if not hasattr(tokenizer, "model_max_length"):
        raise TypeError(
            f"The tokenizer is of type {type(tokenizer).__name__}. Pass a transformers "
            "tokenizer, or its name."
        )
    rows = getattr(model.get_input_embeddings(), "num_embeddings", None)
    if rows is not None and tokenizer.vocab_size > rows:
        raise ValueError(
            f"The tokenizer has {tokenizer.vocab_size:,} tokens and the model {rows:,}. Pass the "
            "tokenizer that the model was trained with."
        )
    return tokenizer


def _expanded(name: Name) -> str:
    return os.path.expanduser(name)
