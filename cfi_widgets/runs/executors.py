"""Hand rows to a `concurrent.futures` executor or a Dask client."""

import os
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache, partial
from itertools import islice
from typing import Any

import cloudpickle
import torch

from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.runs.inputs import Task
from cfi_widgets.runs.rows import Outcome, RowExplainer, rows_together

_CHUNKS_A_WORKER = 2
_WORKERS_IF_UNKNOWN = 8

# In each process, the explainer of each run, with the id of the process that made it.
_explainers: dict[str, tuple[RowExplainer, int]] = {}
_loading = threading.Lock()


def explain_remotely(
    executor: Any, explainer: RowExplainer, load: Callable[[], Classifier], tasks: list[Task]
) -> Iterator[Outcome]:
    """`load` makes the classifier again. It travels only to a worker that says it has none."""
    submit = executor.get_executor(pure=False).submit if _is_dask(executor) else executor.submit
    key, size = uuid.uuid4().hex, rows_together(explainer.classifier)
    chunks = (tasks[start : start + size] for start in range(0, len(tasks), size))
    settings = explainer.generator, explainer.options, explainer.methods
    recipe = cache(partial(_pickled, (load, *settings)))
    flying: dict[Future[list[Outcome] | None], list[Task]] = {}
    _explainers[key] = explainer, os.getpid()  # Threads and forks use the model that is here.
    try:
        while True:
            room = max(0, _CHUNKS_A_WORKER * _workers(executor) - len(flying))
            flying.update((submit(_work, key, c, None), c) for c in islice(chunks, room))
            if not flying:
                return
            for future in wait(flying, return_when=FIRST_COMPLETED).done:
                chunk, outcomes = flying.pop(future), future.result()
                if outcomes is None:
                    flying[submit(_work, key, chunk, recipe())] = chunk
                else:
                    yield from outcomes
    finally:
        for future in flying:
            future.cancel()
        _explainers.pop(key, None)


def check_executor(executor: object) -> None:
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise TypeError(
            f"executor is {executor!r}. Pass a concurrent.futures executor or a Dask client."
        )


def _is_dask(executor: object) -> bool:
    return hasattr(executor, "get_executor")


def _workers(executor: Any) -> int:
    if _is_dask(executor):
        return max(1, int(sum(executor.nthreads().values())))
    return int(getattr(executor, "_max_workers", _WORKERS_IF_UNKNOWN))


def _pickled(recipe: object) -> bytes:
    try:
        return bytes(cloudpickle.dumps(recipe))
    except Exception as error:
        raise ValueError(
            f"The model cannot be sent to the workers ({error}). Pass it by name or folder, or "
            "use a ThreadPoolExecutor."
        ) from error


def _work(key: str, tasks: list[Task], recipe: bytes | None) -> list[Outcome] | None:
    with _loading:
        if key not in _explainers:
            if recipe is None:
                return None
            _explainers.clear()  # A worker keeps one run's models.
            load, *settings = cloudpickle.loads(recipe)
            _explainers[key] = RowExplainer(load(), *settings), os.getpid()
        explainer, process = _explainers[key]
    if process != os.getpid():
        # A fork has none of its parent's OpenMP threads, and would wait for them for ever.
        torch.set_num_threads(1)
    return list(explainer.explain(tasks))
