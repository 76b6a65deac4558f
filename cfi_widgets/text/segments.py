"""Users' texts, checked and held as tuples of one or two segments."""

from collections.abc import Iterable, Mapping, Sequence

Text = str | tuple[str, str]
Segments = tuple[str, ...]
Place = tuple[int, int, int]
"""A word's segment, start and end."""

MAX_CHARACTERS = 100_000


def as_segments(text: object, name: str) -> Segments:
    """Check a user's text. `name` is what error messages call it."""
    if not isinstance(text, tuple):
        return (_checked(text, name),)
    if len(text) != 2:
        raise ValueError(
            f"{name} is a tuple of {len(text)}. Pass a string, or a tuple of two for a model "
            "that reads a pair."
        )
    return tuple(_checked(part, f"{name} (segment {i + 1})") for i, part in enumerate(text))


def as_counterfactual(
    text: object, original: Segments, name: str = "The counterfactual"
) -> Segments:
    if isinstance(text, list):
        raise TypeError(
            f"{name} is a list of {len(text)} candidates. Pass one text, give each candidate a row "
            "of its own, or have the closest that flips chosen with generator=function."
        )
    segments = as_segments(text, name)
    if len(segments) != len(original):
        raise ValueError(
            f"{name} has {len(segments)} segment(s) and the original has {len(original)}. "
            "Pass two strings, or two tuples of two."
        )
    return segments


def as_text(segments: Sequence[str]) -> Text:
    return segments[0] if len(segments) == 1 else (segments[0], segments[1])


def as_text_list(texts: object, name: str) -> list[object]:
    """A user's collection of texts, each still to be checked."""
    # Iterating over a table or a mapping would give its column names.
    is_table = isinstance(texts, Mapping) or hasattr(texts, "columns")
    if isinstance(texts, str | bytes) or is_table or not isinstance(texts, Iterable):
        raise TypeError(
            f"{name} is of type {type(texts).__name__}. Pass a list of texts, or one column "
            "of a table."
        )
    return list(texts)


def with_segment(segments: Segments, index: int, text: str) -> Segments:
    return (*segments[:index], text, *segments[index + 1 :])


def _checked(text: object, name: str) -> str:
    if not isinstance(text, str):
        is_nan = isinstance(text, float) and text != text
        if text is None or is_nan or type(text).__name__ in ("NAType", "NaTType"):
            shown = "NaN" if is_nan else text
            raise ValueError(f"{name} is missing ({shown}). Pass a string, or drop that row.")
        raise TypeError(
            f"{name} is of type {type(text).__name__}. Pass a string, or a tuple of two for a "
            "model that reads a pair."
        )
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            f"{name} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Pass the part that the model reads."
        )
    if not text.strip():
        raise ValueError(f"{name} is empty. Give it at least one word.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"{name} holds half of a surrogate pair at character {error.start}. Remove it, or "
            "read its file with the right encoding."
        ) from None
    return str(text)
