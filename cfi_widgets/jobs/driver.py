"""Make the passes that a job asks for: all at once, or a slice of time at a go."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib import import_module
from typing import Any, Generic, TypeVar

from threadpoolctl import ThreadpoolController

from cfi_widgets.jobs.progress import progress_bar
from cfi_widgets.jobs.requests import ARE_OTHERS, Job, Request


@cache
def _pools() -> list[Any]:
    import_module("scipy.linalg")  # Only libraries that are loaded are found.
    # A pool of another kind may be OpenMP's, which torch shares.
    return list(ThreadpoolController().select(threading_layer="pthreads").lib_controllers)


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For the arithmetic between a job's passes, whose matrices are small.

    NumPy and SciPy each bring a pool of threads that spin after every product, and so take the
    cores from each other and from the model. The passes keep all their threads.
    """
    # The size is the whole process's. A job on another thread must not take our 1 for the user's.
    sizes = [(pool, size) for pool in _pools() if (size := pool.num_threads) > 1]
    try:
        for pool, _ in sizes:
            pool.set_num_threads(1)
        yield
    finally:
        for pool, size in sizes:
            pool.set_num_threads(size)


T = TypeVar("T")

# The fewest and the most items that are answered in one call.
_CHUNK, _WIDE_CHUNK = (1, 128), (32, 4_096)
_QUIET_SECONDS = 3.0


class Run(Generic[T]):
    """A job under way. Dropping it cancels the job, which holds no lock between batches."""

    result: T

    def __init__(self, job: Job[T], *, among_others: bool = False) -> None:
        """A driver of many jobs answers their arithmetic too, and keeps them all on one thread."""
        self.done = False
        self.stage = ""
        self.passes = 0
        self._job = job
        self._among_others = among_others
        self._request: Request | None = None
        self._answers: list[Any] = []
        self._seconds_an_item: dict[str, float] = {}

    @property
    def provisional(self) -> Sequence[float] | None:
        return self._request.provisional if self._request else None

    def advance(self, seconds: float) -> None:
        """Work until the job is done or the time is up, in batches sized to fit it."""
        deadline, reported = time.monotonic() + seconds, self._request
        while (request := self.pending()) and (request is reported or not request.is_slow):
            self.step(seconds)
            if time.monotonic() >= deadline:
                break

    def step(self, seconds: float | None = None) -> None:
        """Answer one batch. With no time given its size is fixed, so results repeat exactly."""
        self._fetch()
        if self._request is None:
            return
        kind = getattr(self._request.work, "__qualname__", "")
        least, size = _WIDE_CHUNK if self._request.is_wide else _CHUNK
        if seconds is not None:
            fitting = int(seconds / self._seconds_an_item.get(kind, seconds / 2))
            size = least if self._request.is_slow else max(least, min(size, fitting))
        items = self._request.items[len(self._answers) :][:size]
        start = time.monotonic()
        answers = self._request.work(items)
        self._seconds_an_item[kind] = max(1e-9, (time.monotonic() - start) / len(items))
        self.receive(answers)

    def pending(self) -> Request | None:
        """The next request, for a driver that answers it whole."""
        self._fetch()
        return self._request

    def receive(self, answers: Sequence[Any]) -> None:
        self._answers += answers
        self.passes += len(answers)
        self._fetch()

    def _fetch(self) -> None:
        if self.done or (self._request and len(self._answers) < len(self._request.items)):
            return
        try:
            with nullcontext() if self._among_others else on_one_thread():
                request = self._job.send(self._answers) if self._request else next(self._job)
                while (answers := self._own_answers(request)) is not None:
                    request = self._job.send(answers)
            self._request, self._answers, self.stage = request, [], request.stage
        except StopIteration as stop:
            self.result, self.done, self._request = stop.value, True, None

    def _own_answers(self, request: Request) -> list[Any] | None:
        if request is ARE_OTHERS:
            return [self._among_others]
        is_ours = request.is_arithmetic and not self._among_others
        return list(request.work(request.items)) if is_ours else None


def finish(job: Job[T]) -> T:
    """Run a job to its end, with a progress bar once it has taken a few seconds."""
    run, start, bar = Run(job), time.monotonic(), None
    try:
        while request := run.pending():
            if bar is None and (request.is_slow or time.monotonic() - start > _QUIET_SECONDS):
                bar = progress_bar(unit=" passes", initial=run.passes, leave=False)
            if bar is not None:
                bar.set_description_str(run.stage, refresh=request.is_slow)
                bar.update(run.passes - bar.n)
            run.step()
    finally:
        if bar is not None:
            bar.close()
    return run.result
