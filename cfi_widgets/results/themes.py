"""Edits grouped by meaning. `engine/themes.py` finds the groups.

A theme holds words, not places in a corpus. So it stays valid in any selection of the rows, and a
text that is edited later joins the themes that already hold its pairs of words.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cfi_widgets.arrays import Ints
from cfi_widgets.results.edit_table import Wording

Pair = tuple[str, str]


@dataclass(frozen=True)
class Theme:
    name_a: str
    name_b: str
    """Each side is named by its weightiest phrases."""
    pairs: tuple[Pair, ...]
    """Case-folded phrases, in the order of the names. An edit belongs in either direction."""


def in_themes(words: Wording, themes: Sequence[Theme]) -> tuple[Wording, Ints]:
    """Each edit as the names of its theme's sides, and a number for its theme.

    An edit that no theme holds is a theme of its own.
    """
    places = {pair: 2 * i for i, theme in enumerate(themes) for pair in theme.pairs}
    names = [name for theme in themes for name in (theme.name_a, theme.name_b)]
    found = []
    for a, b in pairs_of(words):
        if (b, a) in places:
            found.append(places[b, a] + 1)
            continue
        if (a, b) not in places:
            places[a, b] = len(names)
            names += a, b
        found.append(places[a, b])
    old = np.array(found, dtype=np.int64)
    # A theme's two names stand side by side, so the last bit leads from one to the other.
    return Wording(names, old, old ^ 1), old // 2


def titles_of(themed: Wording) -> list[str]:
    """The name of each theme that `in_themes` numbered."""
    names = themed.phrases
    return [f"{a or '∅'} ↔ {b or '∅'}" for a, b in zip(names[::2], names[1::2], strict=True)]


def pairs_of(words: Wording) -> list[Pair]:
    phrases = np.array(words.phrases, dtype=object)
    return list(zip(phrases[words.old].tolist(), phrases[words.new].tolist(), strict=True))


def narrowed(themes: Sequence[Theme], words: Wording) -> tuple[Theme, ...]:
    """The themes of these edits alone, under the same names."""
    used = set(pairs_of(words))
    kept = (
        replace(theme, pairs=tuple(p for p in theme.pairs if p in used or p[::-1] in used))
        for theme in themes
    )
    return tuple(theme for theme in kept if theme.pairs)
