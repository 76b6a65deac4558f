"""Warnings that point at the user's own line, from however deep in the package."""

import inspect
import warnings

# Our context managers run under contextlib's frames.
_OURS = ("cfi_widgets.", "contextlib")


def warn_user(message: str) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(_OURS):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
