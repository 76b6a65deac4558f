"""Drive many jobs at once, so that their requests share batches."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from cfi_widgets.jobs.driver import Run
from cfi_widgets.jobs.requests import Job, Request
from cfi_widgets.jobs.retries import with_retries

K = TypeVar("K")
T = TypeVar("T")


def finish_together(
    jobs: Iterable[tuple[K, Job[T]]], width: int
) -> Iterator[tuple[K, T | Exception]]:
    """Each job's result or error as it ends, with up to `width` jobs under way."""
    waiting = iter(jobs)
    runs: dict[K, Run[T]] = {}
    turns_waited: Counter[K] = Counter()
    while True:
        runs.update((key, Run(job)) for key, job in islice(waiting, width - len(runs)))
        if not runs:
            return
        errors: dict[K, Exception] = {}
        by_work: dict[object, dict[K, Request]] = {}
        for key, run in runs.items():
            try:
                if request := run.pending():
                    by_work.setdefault(request.work, {})[key] = request
            except Exception as error:
                errors[key] = error
        turns_waited.update(runs.keys())
        if by_work:
            # One kind of work a turn, so that the jobs which it frees join the others' batches.
            requests = max(by_work.values(), key=lambda asked: sum(turns_waited[k] for k in asked))
            for key, answers in zip(requests, _answers(list(requests.values())), strict=True):
                del turns_waited[key]
                try:
                    if isinstance(answers, Exception):
                        raise answers
                    runs[key].receive(answers)
                except Exception as error:
                    errors[key] = error
        for key in [key for key, run in runs.items() if run.done or key in errors]:
            run = runs.pop(key)
            del turns_waited[key]
            yield key, errors.get(key) or run.result


def _answers(requests: list[Request]) -> list[Sequence[Any] | Exception]:
    work = requests[0].work
    if len(requests) > 1:
        # If this fails each request goes alone, since one text's fault must not fail the others.
        with suppress(Exception):
            answers = iter(work([item for request in requests for item in request.items]))
            return [list(islice(answers, len(request.items))) for request in requests]
    return [_patiently(request) for request in requests]


def _patiently(request: Request) -> Sequence[Any] | Exception:
    try:
        return with_retries(request.work, request.items)
    except Exception as error:
        return error
