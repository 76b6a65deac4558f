"""Drive many jobs at once, so that their requests share batches, and retry those that fail."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from cfi_widgets.jobs.driver import Run, on_one_thread
from cfi_widgets.jobs.requests import Job, Request, may_defer

T = TypeVar("T")
Item = TypeVar("Item")

# Short, since a text that the model can never read waits through them all.
_PAUSES = (0.0, 0.0, 0.05, 0.2)
# Many items take many calls of the model, of which one would fail at every try.
_ITEMS_A_RETRY = 64


def with_retries(work: Callable[[Sequence[Item]], Sequence[T]], items: Sequence[Item]) -> list[T]:
    with suppress(Exception):
        return list(work(items))
    parts = (items[i : i + _ITEMS_A_RETRY] for i in range(0, len(items), _ITEMS_A_RETRY))
    return [answer for part in parts for answer in _retried(work, part)]


def _retried(work: Callable[[Sequence[Item]], Sequence[T]], items: Sequence[Item]) -> Sequence[T]:
    for pause in _PAUSES[:-1]:
        time.sleep(pause)
        with suppress(Exception):
            return work(items)
    time.sleep(_PAUSES[-1])
    return work(items)


K = TypeVar("K")


def finish_together(
    jobs: Iterable[tuple[K, Job[T]]], width: int, groups: int = 1
) -> Iterator[tuple[K, T | Exception]]:
    """Each job's result or error as it ends. Up to `width` jobs share batches, as a group.

    While a device makes the passes of one group, the other `groups` do their own work.
    """
    waiting = iter(jobs)
    turns = deque(_group(waiting, width, defers=groups > 1) for _ in range(groups))
    while turns:
        group = turns.popleft()
        for ended in group:
            if ended is None:
                turns.append(group)
                break
            yield ended


def _group(
    waiting: Iterator[tuple[K, Job[T]]], width: int, *, defers: bool
) -> Iterator[tuple[K, T | Exception] | None]:
    """Gives None when it has started passes, and would have to wait for them."""
    runs: dict[K, Run[T]] = {}
    turns_waited: Counter[K] = Counter()
    while True:
        for key, job in islice(waiting, width - len(runs)):
            runs[key] = Run(job, among_others=True)
        if not runs:
            return
        errors: dict[K, Exception] = {}
        with on_one_thread():
            asked = _asking_for_passes(runs, errors)
        # A job that has ended makes room for another before the next passes.
        if asked and not _ended(runs, errors):
            turns_waited.update(runs.keys())
            # One kind of work a turn, so that the jobs which it frees join the others' batches.
            requests = max(asked, key=lambda alike: sum(turns_waited[key] for key in alike))
            for key in requests:
                del turns_waited[key]
            started = _start(requests, defers=defers)
            yield None
            answers = _answers(requests, started)
            with on_one_thread():
                _hand_over(answers, runs, errors)
        for key in _ended(runs, errors):
            run = runs.pop(key)
            del turns_waited[key]
            yield key, errors.get(key) or run.result


def _ended(runs: dict[K, Run[T]], errors: dict[K, Exception]) -> list[K]:
    return [key for key, run in runs.items() if run.done or key in errors]


def _asking_for_passes(runs: dict[K, Run[T]], errors: dict[K, Exception]) -> list[dict[K, Request]]:
    """The requests by their work, once all the arithmetic that comes before them is done."""
    by_work: dict[object, dict[K, Request]] = {}
    to_ask = list(runs)
    while to_ask:
        arithmetic: dict[object, dict[K, Request]] = {}
        for key in to_ask:
            try:
                if request := runs[key].pending():
                    kind = arithmetic if request.is_arithmetic else by_work
                    kind.setdefault(request.work, {})[key] = request
            except Exception as error:
                errors[key] = error
        for requests in arithmetic.values():
            _hand_over(_answers(requests, _start(requests)), runs, errors)
        to_ask = [key for requests in arithmetic.values() for key in requests if key not in errors]
    return list(by_work.values())


def _hand_over(
    answers: dict[K, Sequence[Any] | Exception], runs: dict[K, Run[T]], errors: dict[K, Exception]
) -> None:
    for key, answer in answers.items():
        try:
            if isinstance(answer, Exception):
                raise answer
            runs[key].receive(answer)
        except Exception as error:
            errors[key] = error


def _start(requests: dict[K, Request], *, defers: bool = False) -> Sequence[Any] | None:
    """The answers to all the requests in one call, or None if each is to go alone."""
    if len(requests) == 1:
        return None
    work, before = next(iter(requests.values())).work, may_defer.set(defers)
    try:
        return work([item for request in requests.values() for item in request.items])
    except Exception:  # One text's fault must not fail the others.
        return None
    finally:
        may_defer.reset(before)


def _answers(
    requests: dict[K, Request], started: Sequence[Any] | None
) -> dict[K, Sequence[Any] | Exception]:
    if started is not None:
        with suppress(Exception):
            answers = iter(started)
            return {key: [*islice(answers, len(asked.items))] for key, asked in requests.items()}
    return {key: _patiently(request) for key, request in requests.items()}


def _patiently(request: Request) -> Sequence[Any] | Exception:
    try:
        return with_retries(request.work, request.items)
    except Exception as error:
        return error
