"""Hand rows to a `concurrent.futures` executor or a Dask client."""

import uuid
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, Generic, TypeVar

import cloudpickle

from cfi_widgets.caching import cached_property
from cfi_widgets.runs import worker as remote
from cfi_widgets.runs.pools import DaskPool, Pool
from cfi_widgets.runs.rows import Failure, RowWorker

T = TypeVar("T")
R = TypeVar("R")

_CHUNKS_A_WORKER = 2
_KILLER = Failure(
    "The worker process died on this row, as when memory runs out or native code crashes.", True
)


def check_executor(executor: object) -> None:
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise TypeError(
            f"executor is {executor!r}. Pass a concurrent.futures executor or a Dask client."
        )


class Workers(Generic[T, R]):
    """An executor's workers, for one run. The models travel only to one that has none."""

    def __init__(self, executor: Any, worker: RowWorker[T, R]) -> None:
        self._worker = worker
        self._key = uuid.uuid4().hex
        is_dask = hasattr(executor, "get_executor")
        self._pool = DaskPool(executor, self._key) if is_dask else Pool(executor)
        for classifier in worker.setup.classifiers:
            self._pool.check_can_run(classifier)
        self._flying: set[Future[Any]] = set()
        remote.share(self._key, worker)

    def close(self) -> None:
        for future in self._flying:
            future.cancel()
        remote.forget(self._key)
        self._pool.close()

    def run(self, tasks: list[tuple[int, T]]) -> Iterator[tuple[int, R | Failure]]:
        size = self._worker.work.together(self._worker.setup)
        chunks = deque(tasks[start : start + size] for start in range(0, len(tasks), size))
        while chunks:
            suspects: list[tuple[int, T]] = []
            yield from self._until_a_death(chunks, suspects)
            # A death takes innocent rows with it, so each is tried with no other under way.
            for task in suspects:
                guilty: list[tuple[int, T]] = []
                yield from self._until_a_death(deque([[task]]), guilty)
                yield from ((position, _KILLER) for position, _ in guilty)

    def _until_a_death(
        self, chunks: deque[list[tuple[int, T]]], suspects: list[tuple[int, T]]
    ) -> Iterator[tuple[int, R | Failure]]:
        """Does chunks until none is left or a worker dies. Rows that died go to `suspects`."""
        flying: dict[Future[Any], list[tuple[int, T]]] = {}

        def submit(chunk: list[tuple[int, T]], recipe: bytes | None) -> None:
            future = self._pool.submit(self._key, chunk, recipe)
            flying[future] = chunk
            self._flying.add(future)

        while flying or (chunks and not suspects):
            most = _CHUNKS_A_WORKER * self._pool.size()
            while chunks and not suspects and len(flying) < most:
                submit(chunks.popleft(), None)
            done = wait(flying, return_when=FIRST_COMPLETED).done
            # An error comes last, so that the rows that finished beside it are kept.
            for future in sorted(done, key=lambda future: future.exception() is not None):
                chunk = flying.pop(future)
                self._flying.discard(future)
                if self._pool.is_death(future.exception()):
                    suspects += chunk
                elif (outcomes := future.result()) is None:
                    submit(chunk, self._pool.deliver(self._recipe))
                else:
                    yield from outcomes

    @cached_property
    def _recipe(self) -> bytes:
        try:
            return bytes(cloudpickle.dumps(self._worker))
        except Exception as error:
            raise ValueError(
                f"The model cannot be sent to the workers ({error}). Pass it by name or folder, "
                "or use a ThreadPoolExecutor."
            ) from error
