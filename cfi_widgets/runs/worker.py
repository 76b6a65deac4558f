"""What runs in an executor's worker: it gets a run's models once, and does chunks of rows."""

import copy
import multiprocessing
import os
import pickle
import threading
import traceback
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import cloudpickle
import torch

from cfi_widgets.engine.engine import Engine
from cfi_widgets.runs.work import Work
from cfi_widgets.text.segments import Segments


class SharedRun(NamedTuple):
    """All that a worker needs of a run, but for its tasks."""

    engine: Engine
    work: Work[Any, Any, Any]
    readable: Mapping[str, Sequence[Segments]]


class _Process:
    def __init__(self) -> None:
        self.runs: dict[str, SharedRun] = {}
        self.inherited: dict[str, SharedRun] = {}
        """The parent's, in a fork. Their locks may be held for ever."""
        self.recipes: dict[str, bytes] = {}
        self.is_fork = False
        self.loading = threading.Lock()

    def start_fork(self) -> None:
        self.inherited, self.runs = self.runs, {}
        self.is_fork, self.loading = True, threading.Lock()


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.start_fork)


def share(key: str, run: SharedRun) -> None:
    """Threads of this process use its engine, and forks load theirs from its sources."""
    _process.runs[key] = run


def keep_recipe(key: str, recipe: bytes) -> None:
    _process.recipes[key] = recipe


def forget(key: str) -> None:
    _process.runs.pop(key, None)
    _process.recipes.pop(key, None)


def do_rows(key: str, tasks: list[tuple[int, Any]], recipe: bytes | None) -> list[Any] | None:
    """The outcomes, or None if this process needs the recipe: the pickled run."""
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
        if key not in _process.runs:
            recipe, parents = recipe or _process.recipes.get(key), _process.inherited.get(key)
            if parents is None and recipe is None:
                return None
            _process.runs.clear()  # A worker keeps one run's models.
            _process.runs[key] = (
                parents._replace(engine=copy.copy(parents.engine))
                if parents
                else cloudpickle.loads(recipe)
            )
        engine, work, readable = _process.runs[key]
    return list(work.outcomes(engine, readable, tasks))
