"""How jobs ask for passes. A job never calls a model: it yields requests and is sent answers."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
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


Job = Generator[Request, list[Any], T]


def ask(
    work: Callable[[Sequence[Item]], Sequence[T]],
    items: Sequence[Item],
    stage: str,
    provisional: Sequence[float] | None = None,
) -> Job[list[T]]:
    if not items:
        return []
    return (yield Request(work, items, stage, provisional))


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
