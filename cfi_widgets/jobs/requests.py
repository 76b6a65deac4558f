"""How jobs ask for passes. A job never calls a model: it yields requests and is sent answers."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Request:
    work: Callable[[Sequence[Any]], Sequence[Any]]
    """Answers any slice of the items, each on its own, so the driver may cut or merge batches."""
    items: Sequence[Any]
    stage: str
    """What progress reports call this work."""
    provisional: Sequence[float] | None = None
    """The scores that the job would give if it had to stop now."""
    is_arithmetic: bool = False
    """It makes no pass, and is asked for only since it costs less for many jobs at once."""
    is_wide: bool = False
    """A call costs about the same for dozens of items as for one, as on a GPU."""
    is_slow: bool = False
    """One item may take many seconds, so progress reports name the stage before it starts."""


Job = Generator[Request, list[Any], T]

ARE_OTHERS = Request(list, (), "")
"""A question for the driver itself: whether other jobs are there to fill a batch."""

may_defer = ContextVar("may_defer", default=False)
"""Set by a driver that has other things to do while a device works. Work may then be `Deferred`."""


class Deferred(Sequence[T]):
    """Answers that a device is still working on. Reading them waits for it."""

    def __init__(self, fetch: Callable[[], Sequence[T]]) -> None:
        self._fetch = cache(fetch)

    def __len__(self) -> int:
        return len(self._fetch())

    def __getitem__(self, index: Any) -> Any:
        return self._fetch()[index]

    def __iter__(self) -> Iterator[T]:
        # The inherited one would take an IndexError in `fetch` for the end.
        return iter(self._fetch())


def ask(
    work: Callable[[Sequence[Item]], Sequence[T]],
    items: Sequence[Item],
    stage: str,
    provisional: Sequence[float] | None = None,
    *,
    is_wide: bool = False,
    is_slow: bool = False,
) -> Job[list[T]]:
    if not items:
        return []
    return (yield Request(work, items, stage, provisional, is_wide=is_wide, is_slow=is_slow))


def is_alone() -> Job[bool]:
    (are_others,) = yield ARE_OTHERS
    return not are_others


def computed(work: Callable[[Sequence[Item]], Sequence[T]], item: Item) -> Job[T]:
    """Ask for arithmetic. Progress reports do not show it."""
    answers: list[T] = yield Request(work, [item], "", is_arithmetic=True)
    return answers[0]


def recorded(job: Job[T], work: Callable[..., Any]) -> Job[tuple[T, list[Any]]]:
    """The job's result, and the items that it asked of `work`."""
    items: list[Any] = []
    try:
        request = next(job)
        while True:
            items += request.items if request.work == work else ()
            request = job.send((yield request))
    except StopIteration as stop:
        return stop.value, items


def counted(job: Job[T], work: Callable[..., Any]) -> Job[tuple[T, int]]:
    result, items = yield from recorded(job, work)
    return result, len(items)
