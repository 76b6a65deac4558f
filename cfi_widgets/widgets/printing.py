"""Record what callbacks print. While the browser's request is answered, no cell would show it."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any


class _Recorder:
    """Passes everything on, since a cell may be printing at the same time in another thread."""

    def __init__(self, record: list[str]) -> None:
        self._record, self._stream, self._thread = record, sys.stdout, threading.get_ident()

    def write(self, text: str) -> int:
        if threading.get_ident() == self._thread:
            self._record.append(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def printing_to(record: list[str]) -> Iterator[None]:
    with redirect_stdout(_Recorder(record)):
        yield
