"""Count a model's passes, and give a CPU the batches and the rounds of a GPU."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any, NamedTuple
from unittest.mock import patch

import torch

from cfi_widgets.classifiers.transformer.classifier import TransformerClassifier
from cfi_widgets.models import batching
from cfi_widgets.runs import work

_FREE_BYTES = 16 * 10**9


class Call(NamedTuple):
    model: Any
    rows: int
    length: int
    with_gradients: bool


@contextmanager
def counting(*models) -> Iterator[list[Call]]:
    """Gives a list that gets each call of one of the models."""
    calls: list[Call] = []
    with ExitStack() as hooks:
        for model in models:

            def record(_module, arguments, model=model):
                calls.append(Call(model, *arguments[0].shape, torch.is_grad_enabled()))

            hooks.enter_context(model.get_input_embeddings().register_forward_pre_hook(record))
        yield calls


def models_of(explainer) -> list:
    """The classifier, the masked model and the encoder."""
    classifier, helpers = explainer._classifier, explainer._engine.generator.models
    return [
        classifier.model,
        helpers.masked_model(classifier.device).model,
        helpers.encoder(classifier.device)._source[0].auto_model,
    ]


@contextmanager
def in_shared_batches() -> Iterator[None]:
    """A CPU is given the batches of a GPU with 16 GB free. A GPU keeps its own."""
    with (
        patch.dict(work.ROWS_TOGETHER, cpu=work.ROWS_TOGETHER["gpu"]),
        patch.dict(work.GROUPS, cpu=work.GROUPS["cuda"]),
        patch.object(batching, "_TOKENS_ON_CPU", _FREE_BYTES // batching._BYTES_A_TOKEN),
    ):
        yield


@contextmanager
def one_text_at_a_time() -> Iterator[None]:
    """Each row has batches as large as a GPU's, all to itself."""
    with (
        in_shared_batches(),
        patch.dict(work.ROWS_TOGETHER, cpu=1, gpu=1),
        patch.dict(work.GROUPS, clear=True),
    ):
        yield


@contextmanager
def in_wide_calls(free_tokens: int = 4_000) -> Iterator[None]:
    """A CPU is treated as a GPU on which so many tokens cost no more than one."""
    with in_shared_batches(), patch.object(TransformerClassifier, "free_tokens", free_tokens):
        yield


def at_least(passes: int):
    """Inside this, IG-CFI does not stop before so many passes."""
    return patch.object(import_module("cfi_widgets.methods.ig"), "_LEAST_PASSES", passes)
