"""A progress bar that is plain text in a notebook too: a saved widget would reopen broken."""

import os
import sys
from typing import Any

from tqdm import tqdm


def progress_bar(*, show: bool = True, **options: Any) -> tqdm:
    """The options are tqdm's."""
    if not show or os.environ.get("TQDM_DISABLE", "").lower() not in ("", "0", "false"):
        return tqdm(disable=True, **options)
    return tqdm(file=_Line() if in_notebook() else None, **options)


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class Output:
    """One output of the running cell, which is replaced each time."""

    def __init__(self) -> None:
        self._handle: Any = None

    def show(self, bundle: dict[str, str]) -> None:
        """From media types to content."""
        from IPython.display import display

        if self._handle is None:
            self._handle = display(bundle, raw=True, display_id=True)
        else:
            self._handle.update(bundle, raw=True)

    def clear(self) -> None:
        if self._handle is not None:
            # Some frontends ignore an update that has no content.
            self.show({"text/html": "", "text/plain": ""})


class _Line:
    """The file that tqdm writes to. It wipes its line with a return and spaces."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._output = Output()

    def write(self, text: str) -> None:
        if text.strip():
            self._output.show({"text/plain": text.strip()})
        elif text.startswith("\r"):
            self._output.clear()

    def flush(self) -> None:
        pass
