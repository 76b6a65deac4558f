"""What the browser is told of a session's work."""

from typing import TypedDict


class Task(TypedDict):
    stage: str
    passes: int
    asked: bool
    """False for what the editor does by itself, which gives way to any other task."""


class Activity(TypedDict):
    working: bool
    task: Task | None
