"""Tell the user of trouble: warnings that have kinds and point at the user's line, and errors."""

import inspect
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

# Our context managers run under contextlib's frames.
_OURS = ("cfi_widgets.", "contextlib")


class CFIWarning(UserWarning):
    """Every warning of this package is one, so that a filter can tell ours from others.

    Example:
        >>> warnings.filterwarnings("ignore", category=CFIWarning)
    """

    @classmethod
    def about(cls, topic: str, message: str) -> "Caveat":
        """For a result to keep. A method's warnings have its name as their topic."""
        return Caveat(message, cls, topic)

    @classmethod
    def warn(cls, message: str) -> None:
        frame, level = inspect.currentframe(), 1
        while frame and frame.f_globals.get("__name__", "").startswith(_OURS):
            frame, level = frame.f_back, level + 1
        warnings.warn(message, cls, stacklevel=level)


class TruncationWarning(CFIWarning):
    """A text is longer than a model reads.

    Example:
        >>> warnings.filterwarnings("ignore", category=TruncationWarning)
    """


class ConvergenceWarning(CFIWarning):
    """A method or a search ended before it had its answer.

    Example:
        >>> warnings.filterwarnings("ignore", category=ConvergenceWarning)
    """


class ModelWarning(CFIWarning):
    """The model, or the way that it is read, makes the results doubtful or slow.

    Example:
        >>> warnings.filterwarnings("error", category=ModelWarning)
    """


class DataWarning(CFIWarning):
    """Some texts, rows or lines of a file could not be used as they are.

    Example:
        >>> warnings.filterwarnings("error", category=DataWarning)
    """


_CATEGORIES = {kind.__name__: kind for kind in CFIWarning.__subclasses__()}


class Caveat(str):
    """A warning that a result keeps. Users read it as text, and our code goes by its kind."""

    category: type[CFIWarning]
    topic: str

    def __new__(cls, message: str, category: type[CFIWarning], topic: str) -> Self:
        caveat = super().__new__(cls, message)
        caveat.category, caveat.topic = category, topic
        return caveat

    def __reduce__(self) -> tuple[Any, ...]:
        return Caveat, (str(self), self.category, self.topic)

    @classmethod
    def of_kind(cls, kind: str, message: str) -> Self:
        name, _, topic = kind.partition(":")
        return cls(message, _CATEGORIES.get(name, CFIWarning), topic)

    @property
    def kind(self) -> str:
        """As files have it."""
        return f"{self.category.__name__}:{self.topic}"

    def warn(self) -> None:
        self.category.warn(str(self))


def reason_of(error: BaseException) -> str:
    """A ValueError's message is a whole sentence. Another's may mean nothing without its type."""
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


@dataclass(frozen=True)
class Alike:
    """The rows that got one kind of warning or of failure."""

    example: str
    rows: list[int]
    """Their places among the rows that were given."""


def by_kind(rows: Iterable[Iterable[str]]) -> list[Alike]:
    """From each row's messages to their kinds, the commonest first, so that each is told once."""
    kinds: dict[str, Alike] = {}
    for row, messages in enumerate(rows):
        for message in messages:
            kind = message.kind if isinstance(message, Caveat) else gist_of(message)
            alike = kinds.setdefault(kind, Alike(message, []))
            if alike.rows[-1:] != [row]:
                alike.rows.append(row)
    return sorted(kinds.values(), key=lambda alike: -len(alike.rows))


# An apostrophe within a word opens no quote.
_PARTICULARS = re.compile(r"""(?<!\w)(?:'.*?'|".*?"|“.*?”)(?!\w)|[-−+]?\d[\d,.]*(?:e[-+]?\d+)?""")


@lru_cache(maxsize=256)
def gist_of(message: str) -> str:
    """Stands for the kind of a message that has none, such as an error of the user's model.

    It is the words, less the numbers and quoted parts that differ from row to row.
    """
    return " ".join(re.findall(r"\w+", _PARTICULARS.sub("", message)))
