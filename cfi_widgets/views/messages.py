"""The form of every request that the browser sends, and of the reply."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NotRequired, TypedDict

import msgspec

Message = Mapping[str, object]


class Request(msgspec.Struct, tag_field="op", tag=str.lower):
    """A kind of request is a subclass. Its `op` is its name in lower case, unless it sets `tag`."""


class Reply(TypedDict):
    id: object
    content: NotRequired[str | None]
    error: NotRequired[str]


class SomeFieldsOf(NamedTuple):
    """In `Annotated`, marks a dictionary that TypeScript should know as `Partial<shape>`."""

    shape: type


def parse(message: Message, requests: object) -> Any:
    """The message as one of a union of requests."""
    try:
        return msgspec.convert(message, requests)
    except msgspec.ValidationError as error:
        raise ValueError(f"Unknown request {message['op']!r}: {error}. Reload the page.") from None
