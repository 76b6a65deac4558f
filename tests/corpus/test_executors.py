import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from cfi_widgets import Explainer
from tests import tiny

FORK = multiprocessing.get_context("fork")
TEXTS = [[f"the {word} film {i}" for i in range(30)] for word in ("dull", "very good")]


class Witness:
    """A classifier that notes each time a process loads it, and kills its worker once."""

    def __init__(self, folder):
        self.folder, self.parent = Path(folder), os.getpid()

    def __setstate__(self, state):
        vars(self).update(state)
        with (self.folder / "loads").open("a") as file:
            file.write(f"{os.getpid()}\n")

    def __call__(self, texts):
        is_midway = os.getpid() != self.parent and texts[0].endswith(" 15")
        if is_midway and not (self.folder / "killed").exists():
            (self.folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.02)
        return tiny.lexicon(texts)


def test_dask_survives_a_killed_worker_and_loads_once_a_worker(tmp_path):
    explainer = Explainer(Witness(tmp_path))
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        corpus = explainer.explain_corpus(*TEXTS, executor=client)
    assert (tmp_path / "killed").exists()
    assert corpus == explainer.explain_corpus(*TEXTS)
    loads = (tmp_path / "loads").read_text().split()
    assert 2 <= len(loads) == len(set(loads)) <= 3


@pytest.mark.filterwarnings("ignore:Of .* rows")
@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_pools_give_the_results_of_one_process(bert, kind):
    texts = [side[:6] for side in TEXTS]
    expected = bert.explain_corpus(*texts, max_passes=6)
    with kind(2) as pool:
        for _ in range(2):  # The second time, the workers are there and must be sent the model.
            corpus = bert.explain_corpus(*texts, max_passes=6, executor=pool)
            assert [e.scores["ig"] for e in corpus] == [
                pytest.approx(e.scores["ig"], abs=1e-5) for e in expected
            ]


def test_work_in_flight_is_bounded(lexicon):
    class Counting(ThreadPoolExecutor):
        def submit(self, *arguments):
            futures.append(super().submit(lambda: time.sleep(0.01) or arguments[0](*arguments[1:])))
            unfinished.append(sum(not future.done() for future in futures))
            return futures[-1]

    futures, unfinished = [], []
    with Counting(2) as pool:
        assert len(lexicon.explain_corpus(*TEXTS, executor=pool)) == 30
    assert 2 <= max(unfinished) <= 4


def deadly(texts):
    if multiprocessing.parent_process() and texts[0].endswith(" 17"):
        os.kill(os.getpid(), signal.SIGKILL)
    return tiny.lexicon(texts)


def test_a_row_that_kills_its_worker_is_named_and_skipped():
    with ProcessPoolExecutor(2, FORK) as pool, pytest.warns(UserWarning, match="1 failed"):
        corpus = Explainer(deadly).explain_corpus(*TEXTS, executor=pool)
    assert list(corpus.failures["row"]) == [17]
    assert "worker process died" in corpus.failures["reason"][0]
    assert len(corpus) == 29


@pytest.mark.parametrize(
    ("fail", "message"), [(lambda: 1 / 0, "division"), (lambda: os._exit(1), "Every row.*died")]
)
def test_workers_that_cannot_work_stop_the_run(fail, message):
    explainer = Explainer(lambda t: fail() if multiprocessing.parent_process() else tiny.lexicon(t))
    with ProcessPoolExecutor(1, FORK) as pool, pytest.raises(Exception, match=message):
        explainer.explain_corpus(*TEXTS, executor=pool)


def test_a_fork_does_not_wait_for_a_lock_that_another_thread_held():
    class ForkingAtABadTime(ProcessPoolExecutor):
        def submit(self, *arguments):
            with ThreadPoolExecutor(1) as other:
                other.submit(lock.acquire).result()
                future = super().submit(*arguments)
                other.submit(lock.release).result()
            if not wait([future], timeout=60).done:
                for process in self._processes.values():
                    process.kill()
                pytest.fail("The worker hangs.")
            return future

    explainer = tiny.explainer()
    lock = explainer._classifier.lock
    with ForkingAtABadTime(1, FORK) as pool:
        assert len(explainer.explain_corpus(["dull"], ["good"], executor=pool)) == 1


def test_a_model_on_a_gpu_is_not_handed_to_a_fork(monkeypatch):
    explainer = Explainer(tiny.lexicon)
    monkeypatch.setattr(type(explainer._classifier), "device", "cuda:0")
    with ProcessPoolExecutor(1, FORK) as pool, pytest.raises(ValueError, match="spawn"):
        explainer.explain_corpus(*TEXTS, executor=pool)


class ServiceError(Exception):
    """Like many clients' errors, it cannot be rebuilt from its message."""

    def __init__(self, message, *, status):
        super().__init__(f"{message} ({status})")


class LockedError(Exception):
    def __init__(self, message, *, status):
        super().__init__(f"{message} ({status})")
        self.lock = threading.Lock()


@pytest.mark.parametrize("kind", [ServiceError, LockedError])
def test_an_error_that_cannot_be_pickled_is_named_and_is_no_death(kind):
    def classifier(texts):
        if multiprocessing.parent_process():
            raise kind("No quota", status=429)
        return tiny.lexicon(texts)

    with ProcessPoolExecutor(1, FORK) as pool:
        with pytest.raises(RuntimeError, match=rf"{kind.__name__}: No quota \(429\)"):
            Explainer(classifier).explain_corpus(*TEXTS, executor=pool)
        assert pool.submit(abs, -1).result() == 1
