"""Group the warnings or failures of many rows, so that each kind is told once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

# Numbers and quoted parts differ from row to row. An apostrophe within a word opens no quote.
_PARTICULARS = re.compile(r"""(?<!\w)(?:'.*?'|".*?"|“.*?”)(?!\w)|[-−+]?\d[\d,.]*(?:e[-+]?\d+)?""")


@dataclass(frozen=True)
class Kind:
    example: str
    """The first message of this kind."""
    rows: list[int]
    """The places, among the rows that were given, of those that got one."""


def by_kind(rows: Iterable[Iterable[str]]) -> list[Kind]:
    """From each row's messages to their kinds, the commonest first."""
    kinds: dict[str, Kind] = {}
    for row, messages in enumerate(rows):
        for message in messages:
            kind = kinds.setdefault(_kind_of(message), Kind(message, []))
            if kind.rows[-1:] != [row]:
                kind.rows.append(row)
    return sorted(kinds.values(), key=lambda kind: -len(kind.rows))


@lru_cache(maxsize=256)
def _kind_of(message: str) -> str:
    """Its words, less the particulars and the punctuation that lists them."""
    return " ".join(re.findall(r"\w+", _PARTICULARS.sub("", message)))
