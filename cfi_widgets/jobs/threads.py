"""Keep the arithmetic between a job's passes on one thread.

Its matrices are small. NumPy and SciPy each bring a pool of threads that spin after every product,
and so take the cores from each other and from the model. The passes keep all their threads.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _pools() -> list[Any]:
    import_module("scipy.linalg")  # Only libraries that are loaded are found.
    # A pool of another kind may be OpenMP's, which torch shares.
    return list(ThreadpoolController().select(threading_layer="pthreads").lib_controllers)


@contextmanager
def on_one_thread() -> Iterator[None]:
    # The size is the whole process's. A job on another thread must not take our 1 for the user's.
    sizes = [(pool, size) for pool in _pools() if (size := pool.num_threads) > 1]
    try:
        for pool, _ in sizes:
            pool.set_num_threads(1)
        yield
    finally:
        for pool, size in sizes:
            pool.set_num_threads(size)
