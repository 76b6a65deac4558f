"""Hand rows to a `concurrent.futures` executor or a Dask client, and outlive a worker that dies."""

import uuid
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Generic, TypeVar

import cloudpickle

from cfi_widgets.caching import cached_property
from cfi_widgets.engine.engine import Engine
from cfi_widgets.runs.work import Failure, Work
from cfi_widgets.runs.worker import SharedRun, do_rows, forget, keep_recipe, share
from cfi_widgets.text.segments import Segments

_WORKERS_IF_UNKNOWN = 8


class Pool:
    """A `concurrent.futures` executor. It has no public way to tell how it was made."""

    def __init__(self, executor: Any) -> None:
        self._users = self._executor = executor

    def size(self) -> int:
        return int(getattr(self._users, "_max_workers", _WORKERS_IF_UNKNOWN))

    def submit(self, *arguments: Any) -> "Future[Any]":
        try:
            future: Future[Any] = self._executor.submit(do_rows, *arguments)
            return future
        except BrokenProcessPool as error:
            if not self.is_death(error):
                raise
        # One death ends a process pool for good, so the run goes on in another like it.
        self.close()
        old = self._users
        self._executor = ProcessPoolExecutor(
            old._max_workers, old._mp_context, old._initializer, old._initargs
        )
        return self.submit(*arguments)

    def deliver(self, recipe: bytes) -> bytes | None:
        """See that workers get the recipe. What it returns goes with the chunk."""
        return recipe

    def is_death(self, error: BaseException | None) -> bool:
        return isinstance(error, BrokenProcessPool) and isinstance(self._users, ProcessPoolExecutor)

    def close(self) -> None:
        if self._executor is not self._users:
            self._executor.shutdown(wait=False, cancel_futures=True)


class DaskPool(Pool):
    def __init__(self, client: Any, key: str) -> None:
        super().__init__(client.get_executor(pure=False))
        self._client = client
        self._key = key
        self._has_plugin = False

    def size(self) -> int:
        return max(1, int(sum(self._client.nthreads().values())))

    def deliver(self, recipe: bytes) -> None:
        """The scheduler hands a plugin to each worker once, and to those that start later."""
        from distributed import WorkerPlugin

        key = self._key

        class Recipe(WorkerPlugin):
            def setup(self, worker: Any) -> None:
                keep_recipe(key, recipe)

            def teardown(self, worker: Any) -> None:
                forget(key)

        if not self._has_plugin:
            self._client.register_plugin(Recipe(), name=key)
            self._has_plugin = True

    def is_death(self, error: BaseException | None) -> bool:
        from distributed import KilledWorker

        return isinstance(error, KilledWorker)

    def close(self) -> None:
        if self._has_plugin and self._client.status == "running":
            self._client.unregister_worker_plugin(self._key)


def _check_can_travel(engine: Engine, executor: Any) -> None:
    """To the processes of a pool or of Dask."""
    classifiers = [classifier for classifier in (engine.classifier, engine.judge) if classifier]
    # A fork would share the client's sockets, and a pickle would hold its key.
    if engine.generator.is_served or any(classifier.is_served for classifier in classifiers):
        raise ValueError(
            "A served model needs no other process: its requests already run concurrently. Leave "
            "executor out, or use a ThreadPoolExecutor."
        )
    if not isinstance(executor, ProcessPoolExecutor):
        return
    state = vars(executor)
    will_fork = state["_mp_context"].get_start_method() == "fork" and not state["_processes"]
    for device in (classifier.device for classifier in classifiers):
        if will_fork and device not in (None, "cpu"):
            raise ValueError(
                f"The model is on {device}, which a forked process cannot use. Leave executor out, "
                "or pass ProcessPoolExecutor(mp_context=multiprocessing.get_context('spawn'))."
            )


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

    def __init__(
        self,
        executor: Any,
        engine: Engine,
        work: Work[T, R, Any],
        readable: Mapping[str, Sequence[Segments]],
    ) -> None:
        self._run = SharedRun(engine, work, readable)
        self._key = uuid.uuid4().hex
        is_dask = hasattr(executor, "get_executor")
        self._pool = DaskPool(executor, self._key) if is_dask else Pool(executor)
        if is_dask or isinstance(executor, ProcessPoolExecutor):
            _check_can_travel(engine, executor)
        self._flying: set[Future[Any]] = set()
        share(self._key, self._run)

    def close(self) -> None:
        for future in self._flying:
            future.cancel()
        forget(self._key)
        self._pool.close()

    def outcomes(self, tasks: list[tuple[int, T]]) -> Iterator[tuple[int, R | Failure]]:
        size = self._run.work.together(self._run.engine)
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
            return bytes(cloudpickle.dumps(self._run))
        except Exception as error:
            raise ValueError(
                f"The model cannot be sent to the workers ({error}). Pass it by name or folder, "
                "or use a ThreadPoolExecutor."
            ) from error
