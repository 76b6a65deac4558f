"""Counts and lists as a sentence has them."""

from collections.abc import Sequence

_MOST_LISTED = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_LISTED + 1:
        names = [*names[:_MOST_LISTED], f"{len(names) - _MOST_LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
