"""Tell from a header which columns hold the texts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

Columns = tuple[int, ...]
"""One column for a text, or two for a pair of segments."""
Name = str | tuple[str, str]

_BEFORE = {"original", "orig", "ori", "source", "src", "factual", "before", "clean", "old"}
AFTER = {
    *("counterfactual", "cf", "counter", "gen", "generated", "edited", "edit", "perturbed"),
    *("revised", "adversarial", "adv", "new", "modified", "after", "contrast", "rewritten"),
}
_NOUNS = {"text", "input", "sentence", "sent", "review", "content", "comment", "tweet", "example"}
_COMPOUNDS = {"body", *(f"{noun}text" for noun in _NOUNS)}
SEGMENTS = (
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("texta", "textb"),
    ("question", "sentence"),
    ("question", "answer"),
    ("question", "passage"),
)
# Alone, these name where a row came from as often as they name a text.
VAGUE = {"source", "src", "new", "old", "clean", "edit", "edited", "generated", "modified"}
_LABEL = re.compile("label|class|pred|sentiment|answer|output|target|score|id$")
_POINTER = re.compile(
    "(original|orig|source|src|factual|parent|base|seed)[a-z]*?(id|idx|index)|parent"
    "|(counterfactual|cf|contrast|edit|revision)of|(derived|edited)from"
)


@dataclass(frozen=True)
class SideBySide:
    original: Columns
    counterfactual: Columns
    separately: bool = False
    """Each revised segment is a counterfactual of its own, as CEval writes them."""


@dataclass(frozen=True)
class Stacked:
    text: Columns
    ids: tuple[int, ...]
    """The columns that might say which rows belong together."""
    is_named: bool


@dataclass(frozen=True)
class Wanted:
    """The columns that the user named."""

    original: Name | None
    counterfactual: Name | None
    text: Name | None
    pair_id: str | None

    def __post_init__(self) -> None:
        for argument, name in vars(self).items():
            parts = name if isinstance(name, tuple | list) and len(name) == 2 else [name]
            if name is not None and not all(isinstance(part, str) for part in parts):
                raise TypeError(f"{argument} is {name!r}. Pass a column's name, or a tuple of two.")


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return re.findall(r"[^\W_]+", spaced)


def key_of(name: str) -> str:
    return "".join(words_of(name))


def recognise(header: Sequence[str], wanted: Wanted) -> SideBySide | Stacked | None:
    keys = _keys(header)
    plain = _texts_among(dict(enumerate(keys)))
    if not wanted.text and not wanted.pair_id:
        after = named(wanted.counterfactual, header) if wanted.counterfactual else None
        before = named(wanted.original, header) if wanted.original else None
        edited = _marked(keys, AFTER) if after is None else [after]
        originals = _marked(keys, _BEFORE, plain) if before is None else [before]
        if len(edited) == len(originals) == 1 and edited[0] and originals[0]:
            return _side_by_side(originals[0], edited[0], keys, is_named=after is not None)
        if edited or wanted.original or wanted.counterfactual:
            return None
    texts = [named(wanted.text, header)] if wanted.text else plain
    ids = tuple(i for i, name in enumerate(header) if is_id(name))
    ids = named(wanted.pair_id, header) if wanted.pair_id else ids
    return (
        Stacked(texts[0], ids, bool(wanted.pair_id))
        if len(texts) == 1 and texts[0] and ids
        else None
    )


def text_columns(header: Sequence[str], wanted: Wanted) -> Columns:
    layout = recognise(header, wanted)
    if isinstance(layout, SideBySide):
        return layout.original + layout.counterfactual
    return layout.text if layout else ()


def one_side(header: Sequence[str], name: Name | None = None, *, edited: bool = False) -> Columns:
    """The text of a file or an object that holds only one side of a pair."""
    if name:
        return named(name, header)
    keys = _keys(header)
    found = _marked(keys, AFTER if edited else _BEFORE, _texts_among(dict(enumerate(keys))))
    return found[0] if len(found) == 1 and keys[found[0][0]] not in VAGUE else ()


def twins(header: Sequence[str]) -> list[SideBySide]:
    """Columns named alike but for their role, as `original_story` and `contrast_story` are."""
    keys = _keys(header)
    stems = [_without(key, _BEFORE) for key in keys]
    return [
        SideBySide((stems.index(stem) if stem in stems else keys.index(stem),), (i,))
        for i, key in enumerate(keys)
        if (stem := _without(key, AFTER)) and stem in stems + keys and not _LABEL.search(stem)
    ]


def _keys(header: Sequence[str]) -> list[str]:
    """`original_` is what our own frames call a column that had to make way for `original`."""
    return ["" if n.endswith("_") and n.rstrip("_") in header else key_of(n) for n in header]


def _side_by_side(
    original: Columns, edited: Columns, keys: list[str], *, is_named: bool
) -> SideBySide | None:
    if original == edited:
        return None
    if len(original) == 2 and len(edited) == 1:
        # Only one segment was revised, and the column's name says which.
        for half, other in (original, original[::-1]):
            if _without(keys[edited[0]], AFTER) == (_without(keys[half], _BEFORE) or keys[half]):
                both = (edited[0], other) if half == original[0] else (other, edited[0])
                return SideBySide(original, both)
        return SideBySide(original, edited)
    is_ceval = (
        len(edited) == 2 and not is_named and _without(keys[edited[0]], {"gen"}) in dict(SEGMENTS)
    )
    return SideBySide(original, edited, is_ceval)


def named(name: Name, header: Sequence[str]) -> Columns:
    """The columns of these names, or none if one is absent or stands twice."""
    columns = []
    for part in (name,) if isinstance(name, str) else name:
        exact = [i for i, other in enumerate(header) if other == part]
        matches = exact or [i for i, other in enumerate(header) if key_of(other) == key_of(part)]
        if len(matches) != 1:
            return ()
        columns += matches
    return tuple(columns)


def _without(key: str, roles: set[str]) -> str | None:
    """What is left of a name that starts or ends with one of the roles."""
    for role in sorted(roles, key=lambda role: (-len(role), role)):
        if key.startswith(role) or key.endswith(role):
            return key.removeprefix(role) if key.startswith(role) else key.removesuffix(role)
    return None


def _marked(keys: list[str], roles: set[str], plain: Sequence[Columns] = ()) -> list[Columns]:
    """The likeliest texts of a role. More than one means that we cannot tell."""
    rests = {i: rest for i, key in enumerate(keys) if (rest := _without(key, roles)) is not None}
    bare = [i for i, rest in rests.items() if not rest]
    segments = {name for pair in SEGMENTS for name in pair}
    tiers: list[Sequence[Columns]] = [
        [(i,) for i in bare if keys[i] in ("original", "counterfactual")],
        [*_texts_among(rests), *((i,) for i in bare if keys[i] not in VAGUE)],
        [(i,) for i, rest in rests.items() if rest in segments],
        plain,
        [(i,) for i in bare],
    ]
    return list(next((tier for tier in tiers if tier), []))


def _texts_among(names: dict[int, str]) -> list[Columns]:
    columns = {name: i for i, name in names.items()}
    pairs: list[Columns] = [(columns[a], columns[b]) for a, b in SEGMENTS if {a, b} <= set(columns)]
    nouns: list[Columns] = [(i,) for i, name in names.items() if name in _NOUNS]
    return pairs or nouns or [(i,) for i, name in names.items() if name in _COMPOUNDS]


def is_id(name: str) -> bool:
    last = "".join(words_of(name)[-1:])
    is_plain = last in ("id", "idx", "uid", "guid", "uuid", "pair", "group")
    return is_plain or key_of(name) in ("batchid", "pairid") or is_pointer(name)


def is_pointer(name: str) -> bool:
    """Whether it may hold the id of the row that this one was made from."""
    return bool(_POINTER.fullmatch(key_of(name)))
