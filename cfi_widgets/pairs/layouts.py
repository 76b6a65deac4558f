"""A file's table, and what the names of its columns mean. Nothing here looks at a text."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

Row = tuple[int, list[Any]]
"""Its line in the file, or its number where there are no lines, and its cells."""
Columns = tuple[int, ...]
"""One column for a text, or two for a pair of segments."""
Name = str | tuple[str, str]

PLAIN = ("",)
BEFORE = ("original", "orig")
AFTER = (
    *("counterfactual", "counterfactuals", "cf", "edited", "revised", "perturbed", "contrast"),
    *("adversarial", "adv", "gen"),
)
NOUNS = ("text", "sentence", "input", "review")
SEGMENTS = (
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("texta", "textb"),
)
SHARED_IDS = ("pairid", "batchid")
POINTERS = ("originalid", "origid", "parentid", "sourceid")
ID = re.compile(r"(?i:(?:^|[\W_])(?:id|idx|index|uid|uuid|guid))$|[a-z](?:Id|ID)$")
INDEXES = ("column1", "unnamed0", "indexlevel0")
INDEX = "__index_level_0__"
"""What Parquet calls the index of a frame. The keys of a JSON file get the same name."""

# Each name of a text is a mark, a noun, or the two in either order.
_TEXTS = {
    key: (marks, noun)
    for marks in (PLAIN, BEFORE, AFTER)
    for mark in marks
    for noun in ("", *NOUNS, *(half for halves in SEGMENTS for half in halves))
    for key in (mark + noun, noun + mark)
    if key
}


@dataclass
class Table:
    columns: list[str]
    rows: list[Row] = field(default_factory=list)
    blank_lines: list[int] = field(default_factory=list)
    dropped: dict[str, list[int]] = field(default_factory=dict)
    has_types: bool = False
    """Whether the format tells the number 1 from the text "1"."""
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [n or free_name(f"column_{i}", self.columns) for i, n in enumerate(self.columns, 1)]

    @property
    def keys(self) -> list[str]:
        """`original_` is what our own frames call a column that had to make way for `original`."""
        return ["" if n[:-1] in self.columns and n[-1:] == "_" else key_of(n) for n in self.names]

    def drop(self, line: int, reason: str) -> None:
        self.dropped.setdefault(reason, []).append(line)

    def values(self, column: int) -> list[str]:
        return [id_of(cells[column]) for _, cells in self.rows]

    def is_key(self, column: int) -> bool:
        return len(set(self.values(column)) - {""}) == len(self.rows)

    def is_count(self, column: int) -> bool:
        return self.values(column) == list(map(str, range(len(self.rows))))

    def ids(self) -> dict[str, int]:
        """The columns that may say which row this is, the likeliest first."""
        keys = self.keys
        others = [keys[i] for i, n in enumerate(self.columns) if ID.search(n) and self.is_key(i)]
        order = (*POINTERS, "pairid", "id", "idx", "index", *others, *INDEXES)
        return {k: keys.index(k) for k in order if k in keys and any(self.values(keys.index(k)))}

    def splits(self) -> list[str]:
        column = self.keys.index("split") if "split" in self.keys else None
        return ["" if column is None else key_of(str(cells[column])) for _, cells in self.rows]

    def find(self, name: Name | None) -> list[Columns]:
        """The one text that the user named, if any."""
        names, found = self.names, []
        for part in parts_of(name):
            exact = [i for i, other in enumerate(names) if other == part]
            matches = exact or [i for i, n in enumerate(names) if key_of(n) == key_of(part)]
            if matches[1:]:
                raise ValueError(f"several columns are called {part!r:.60}. Rename one.")
            if not matches:
                close = "".join(
                    f" Did you mean {n!r:.60}?" for n in get_close_matches(part, names, 1)
                )
                raise ValueError(f"it has no column {part!r:.60}, only {listed(names)}.{close}")
            found += matches
        return [tuple(found)] if found else []

    def other_columns(self, used: Container[int]) -> dict[str, int]:
        """A distinct name for each further column that says something."""
        names: dict[str, int] = {}
        for i, name in enumerate(self.names):
            is_empty = not self.columns[i] and not any(self.values(i))
            if i not in used and not is_empty and not (name == INDEX and self.is_count(i)):
                names[free_name(name, [*names, "original", "counterfactual"])] = i
        return names


def key_of(name: str) -> str:
    return "".join(re.findall(r"[^\W_]+", name.casefold()))


def parts_of(name: Name | None) -> Sequence[str]:
    return [name] if isinstance(name, str) else name or ()


def is_header(names: list[str], given: Iterable[Name | None], least: int) -> bool:
    """Whether a row has the names that the user gave, or else `least` names that we know."""
    keys = list(map(key_of, names))
    if wanted := {key_of(part) for name in given for part in parts_of(name)}:
        return wanted <= set(keys)
    ids = set(keys) & {"id", *SHARED_IDS, *POINTERS}
    texts = sum(key in _TEXTS for key in keys) or 2 * len(twins(keys))
    return texts > 0 and texts + len(ids) >= least


def texts_among(keys: list[str], *marks: tuple[str, ...]) -> list[Columns]:
    """Each text whose name has one of these kinds of mark."""
    nouns = {i: _TEXTS[key][1] for i, key in enumerate(keys) if _TEXTS.get(key, [()])[0] in marks}
    if {"counterfactual", "revised"} <= set(keys):  # As in our own frames.
        nouns.pop(keys.index("revised"), None)
    pairs: list[Columns] = [
        (i, j) for i in nouns for j in nouns if (nouns[i], nouns[j]) in SEGMENTS
    ]
    return pairs + [(i,) for i in nouns if not any(i in pair for pair in pairs)]


def twins(keys: list[str]) -> list[Columns]:
    """Columns named alike but for their marks, as `original_story` and `contrast_story` are."""

    def stems(key: str, marks: tuple[str, ...]) -> set[str]:
        ends = {stem for m in marks for stem in (key.removeprefix(m), key.removesuffix(m))} - {key}
        return {stem for stem in ends if not re.search("label|class|pred|score|id$", stem)}

    old, new = [stems(key, BEFORE) | {key} for key in keys], [stems(key, AFTER) for key in keys]
    return [(i, j) for j, b in enumerate(new) if b for i, a in enumerate(old) if a & b - {""}]


def counterpart(keys: list[str], original: Columns, edited: Columns) -> Columns:
    """The columns of the counterfactual, or none if by their names they are another text's.

    Where one segment of two was revised, the other is the original's.
    """
    nouns = [_TEXTS[key][1] if key in _TEXTS else key for key in keys]
    old, new = [nouns[i] for i in original], [nouns[i] for i in edited]
    if len(old) == 2 and len(new) == 1 and new[0] in old:
        return (edited[0], original[1]) if new[0] == old[0] else (original[0], edited[0])
    return edited if old == new or {*old, *new} <= {"", *NOUNS} else ()


def listed(names: Iterable[str]) -> str:
    """As many of the names as a message has room for."""
    names = [name[:60] for name in names]
    count = next((n for n in range(len(names)) if len(repr(names[: n + 1])) > 450), None)
    return repr(names) if count is None else f"{names[:count]} and {len(names) - count:,} more"


def free_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip()) or cell != cell


def id_of(cell: Any) -> str:
    """A column of ids with a gap in it is often saved as floats."""
    return "" if is_blank(cell) else str(cell).strip().removesuffix(".0")
