"""What differs between kinds of executor: their size, how models reach them, how they die."""

from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.runs.worker import do_rows, forget, keep_recipe

_WORKERS_IF_UNKNOWN = 8


class Pool:
    """A `concurrent.futures` executor. It has no public way to tell how it was made."""

    def __init__(self, executor: Any) -> None:
        self._users = self._executor = executor

    def size(self) -> int:
        return int(getattr(self._users, "_max_workers", _WORKERS_IF_UNKNOWN))

    def check_can_run(self, classifier: Classifier) -> None:
        if not isinstance(self._users, ProcessPoolExecutor):
            return
        _refuse_if_served(classifier)
        state = vars(self._users)
        will_fork = state["_mp_context"].get_start_method() == "fork" and not state["_processes"]
        if will_fork and classifier.device not in (None, "cpu"):
            raise ValueError(
                f"The model is on {classifier.device}, which a forked process cannot use. Leave "
                "executor out, or pass "
                "ProcessPoolExecutor(mp_context=multiprocessing.get_context('spawn'))."
            )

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

    def check_can_run(self, classifier: Classifier) -> None:
        _refuse_if_served(classifier)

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


def _refuse_if_served(classifier: Classifier) -> None:
    """A fork would share the client's sockets, and a pickle would hold its key."""
    if classifier.concurrency:
        raise ValueError(
            "A served model needs no other process: its requests already run concurrently. Leave "
            "executor out, or use a ThreadPoolExecutor."
        )
