"""JSON Lines with a header, then a line for each row. Checkpoints have this form too."""

import json
import os
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from cfi_widgets.results.records import checked
from cfi_widgets.results.storage import (
    VERSION,
    checkpoint_format,
    is_checkpoint_format,
    read_header,
    reporting_damage,
    sole_writer,
    write_atomically,
)
from cfi_widgets.results.values import to_json

T = TypeVar("T")


class Header(msgspec.Struct, omit_defaults=True, kw_only=True):
    format: str
    version: int
    settings: dict[str, Any]
    inputs: str = ""
    """A checkpoint's digest of the texts."""
    probes: dict[str, list[float]] = {}
    """A checkpoint's record of what the models make of a few texts."""
    judge: dict[str, object] = {}
    """A checkpoint's record of the judge's labels and settings, which its probes do not show."""
    rows: list[Any]
    metadata: dict[str, list[Any]]

    def __post_init__(self) -> None:
        if any(len(values) != len(self.rows) for values in self.metadata.values()):
            raise ValueError("its metadata does not fit its rows")


class RowLine(msgspec.Struct):
    """What every line after the header has. A kind of file adds the fields of its result."""

    position: int
    failure: str | None = None


L = TypeVar("L", bound=RowLine)


def checked_line(content: object, shape: type[L], header: Header) -> L:
    line = checked(content, shape)
    if not 0 <= line.position < len(header.rows):
        raise ValueError(f"there is no position {line.position}")
    return line


def header_of(
    kind: str,
    settings: Mapping[str, object],
    rows: Sequence[Hashable],
    metadata: Mapping[str, Sequence[object]],
) -> Header:
    """Its values are those that reading it from a file would give."""
    return Header(
        format=kind,
        version=VERSION,
        settings=json.loads(json.dumps(settings)),
        rows=to_json(tuple(rows)),
        metadata={name: to_json(tuple(values)) for name, values in metadata.items()},
    )


def json_line(content: object) -> str:
    # ASCII alone, so that a line cut anywhere is still text.
    plain = msgspec.to_builtins(content) if isinstance(content, msgspec.Struct) else content
    return json.dumps(plain, allow_nan=False, separators=(",", ":")) + "\n"


def read_lines(
    header: Header, data: bytes, path: str | os.PathLike[str], parse: Callable[[object], T]
) -> Iterator[tuple[int, str, T | None]]:
    """Each line's number, its text, and what `parse` makes of its JSON.

    Where `parse` raises a ValueError the file is damaged. In a checkpoint that costs only the
    line, which comes as None, and a last line counts only if it was finished.
    """
    is_checkpoint = is_checkpoint_format(header.format)
    lines = data.decode(json.detect_encoding(data), "replace").lstrip().split("\n")
    for number, text in enumerate(lines[1 : -1 if is_checkpoint else None], 2):
        if not text.strip():
            continue
        try:
            with reporting_damage(path, f" at line {number}"):
                if is_checkpoint and "\ufffd" in text:
                    raise ValueError("it holds bytes that are no text")
                content: T | None = parse(json.loads(text))
        except ValueError:
            if not is_checkpoint:
                raise
            content = None
        yield number, text, content


def read_rows(
    header: Header,
    data: bytes,
    path: str | os.PathLike[str],
    parse: Callable[[object], tuple[int, T]],
) -> tuple[dict[int, T], list[int]]:
    """The rows by position, and the numbers of damaged lines. Only a checkpoint may lack rows."""
    lines = [(number, row) for number, _, row in read_lines(header, data, path, parse)]
    rows = dict(row for _, row in lines if row)
    if len(rows) < len(header.rows) and not is_checkpoint_format(header.format):
        with reporting_damage(path):
            raise ValueError(f"it ends after {len(rows)} of its {len(header.rows)} rows")
    return rows, [number for number, row in lines if row is None]


def write_rows(
    path: str | os.PathLike[str],
    lines: Sequence[str],
    own_checkpoint: str,
    ends_the_run: Callable[[object, bytes], bool],
) -> None:
    """A result may take the place of a checkpoint only if it is the end of that very run.

    `ends_the_run` gets the first line and the bytes of a checkpoint of the format `own_checkpoint`.
    """
    if checkpoint_format(path) != own_checkpoint:
        return write_atomically(path, "".join(lines))
    with sole_writer(path):
        data = Path(path).expanduser().read_bytes()
        is_its_end = ends_the_run(read_header(data, path), data)
        write_atomically(path, "".join(lines), over_checkpoint=is_its_end)


def damage_note(path: str | os.PathLike[str], numbers: Sequence[int]) -> str:
    named = ", ".join(map(str, numbers[:5])) + ", …" * (len(numbers) > 5)
    return f"{path} is damaged at line {named}. Each such line costs one row."
