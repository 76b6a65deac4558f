"""Tell the user of trouble: warnings that point at their own line, and errors in words."""

import inspect
import warnings

# Our context managers run under contextlib's frames.
_OURS = ("cfi_widgets.", "contextlib")


def warn_user(message: str) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(_OURS):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def reason_of(error: BaseException) -> str:
    """A ValueError's message is a whole sentence. Another's may mean nothing without its type."""
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
