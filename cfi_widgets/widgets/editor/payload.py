"""What the browser is told of a session's work."""

from typing import TypedDict


class Task(TypedDict):
    stage: str
    passes: int


class Activity(TypedDict):
    working: bool
    task: Task | None
