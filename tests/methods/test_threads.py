"""Our arithmetic runs on one thread. The user's model, and their own code, keep theirs."""

import threading

import pytest
import scipy.linalg  # noqa: F401  (Its pool must be loaded to be seen.)
from threadpoolctl import ThreadpoolController

from cfi_widgets.jobs.driver import finish, on_one_thread
from cfi_widgets.jobs.requests import ask


@pytest.fixture
def sizes():
    pools = ThreadpoolController().select(threading_layer="pthreads")
    if not pools.info():
        pytest.skip("This NumPy has no pool of its own.")
    with pools.limit(limits=3):
        yield lambda: {pool["num_threads"] for pool in pools.info()}


def test_a_job_has_one_thread_and_its_passes_have_all(sizes):
    def job():
        before = sizes()
        (in_pass,) = yield from ask(lambda _: [sizes()], ["a text"], "Scoring")
        return before, in_pass, sizes()

    assert finish(job()) == ({1}, {3}, {1})
    assert sizes() == {3}


def test_a_job_that_fails_gives_the_threads_back(sizes):
    def job():
        yield from ask(list, ["a text"], "Scoring")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        finish(job())
    assert sizes() == {3}


def test_jobs_that_overlap_give_the_threads_back(sizes):
    entered, first_has_left = threading.Event(), threading.Event()

    def second():
        with on_one_thread():
            entered.set()
            first_has_left.wait()

    thread = threading.Thread(target=second)
    with on_one_thread():
        thread.start()
        entered.wait()
    first_has_left.set()
    thread.join()
    assert sizes() == {3}
