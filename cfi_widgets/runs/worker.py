"""What runs in an executor's worker: it gets a run's models once, and does chunks of rows."""

import multiprocessing
import os
import pickle
import threading
import traceback
from dataclasses import replace
from typing import Any

import cloudpickle
import torch

from cfi_widgets.runs.rows import RowWorker


class _Process:
    def __init__(self) -> None:
        self.workers: dict[str, RowWorker[Any, Any]] = {}
        self.inherited: dict[str, RowWorker[Any, Any]] = {}
        """The parent's, in a fork. Their locks may be held for ever."""
        self.recipes: dict[str, bytes] = {}
        self.is_fork = False
        self.loading = threading.Lock()

    def start_fork(self) -> None:
        self.inherited, self.workers = self.workers, {}
        self.is_fork, self.loading = True, threading.Lock()


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.start_fork)


def share(key: str, worker: RowWorker[Any, Any]) -> None:
    """Threads of this process use this worker, and forks of it load theirs from its sources."""
    _process.workers[key] = worker


def keep_recipe(key: str, recipe: bytes) -> None:
    _process.recipes[key] = recipe


def forget(key: str) -> None:
    _process.workers.pop(key, None)
    _process.recipes.pop(key, None)


def do_rows(key: str, tasks: list[tuple[int, Any]], recipe: bytes | None) -> list[Any] | None:
    """The outcomes, or None if this process needs the recipe: the run's pickled worker."""
    try:
        return _do_rows(key, tasks, recipe)
    except Exception as error:
        if multiprocessing.parent_process() is None or _survives_pickling(error):
            raise
        # A pool reports an error that it cannot unpickle as a dead worker, and the cause is lost.
        stand_in = RuntimeError(f"A worker raised {type(error).__name__}: {error}")
        stand_in.add_note(traceback.format_exc())
    raise stand_in  # Outside the handler, since Dask's tblib pickles an error's context too.


def _survives_pickling(error: Exception) -> bool:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return False
    return True


def _do_rows(key: str, tasks: list[tuple[int, Any]], recipe: bytes | None) -> list[Any] | None:
    with _process.loading:
        if _process.is_fork:
            # A fork has none of its parent's OpenMP threads, and would wait for them for ever.
            torch.set_num_threads(1)
        if key not in _process.workers:
            recipe, parents = recipe or _process.recipes.get(key), _process.inherited.get(key)
            if parents is None and recipe is None:
                return None
            _process.workers.clear()  # A worker keeps one run's models.
            _process.workers[key] = (
                replace(parents, setup=parents.setup.reloaded())
                if parents
                else cloudpickle.loads(recipe)
            )
        worker = _process.workers[key]
    return list(worker.run(tasks))
