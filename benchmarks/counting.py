"""Count a model's passes, and choose how many rows of a corpus share them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from cfi_widgets.models import batching
from cfi_widgets.runs import work

_FREE_BYTES = 16 * 10**9


@contextmanager
def counting(*models) -> Iterator[list[int]]:
    """Gives a list that gets the number of sequences in each call of one of the models."""
    sizes: list[int] = []
    with ExitStack() as hooks:
        for model in models:
            table = model.get_input_embeddings()
            hook = table.register_forward_pre_hook(lambda _, args: sizes.append(len(args[0])))
            hooks.enter_context(hook)
        yield sizes


@contextmanager
def in_shared_batches() -> Iterator[None]:
    """A CPU is given the batches of a GPU with 16 GB free. A GPU keeps its own."""
    with (
        patch.dict(work.ROWS_TOGETHER, cpu=work.ROWS_TOGETHER["gpu"]),
        patch.object(batching, "_TOKENS_ON_CPU", _FREE_BYTES // batching._BYTES_A_TOKEN),
    ):
        yield


@contextmanager
def one_text_at_a_time() -> Iterator[None]:
    """Each row has batches as large as a GPU's, all to itself."""
    with in_shared_batches(), patch.dict(work.ROWS_TOGETHER, cpu=1, gpu=1):
        yield
