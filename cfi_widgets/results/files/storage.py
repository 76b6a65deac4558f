"""What all our files share: a versioned header, lines of JSON for rows, and safe writing."""

from __future__ import annotations

import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from cfi_widgets.results.values import to_json

T = TypeVar("T")

EXPLANATION, CORPUS, CHECKPOINT = (
    f"cfi_widgets.{k}" for k in ("explanation", "corpus", "checkpoint")
)
AUDIT, AUDIT_CHECKPOINT = "cfi_widgets.audit", "cfi_widgets.audit_checkpoint"
DIAGNOSIS, DIAGNOSIS_CHECKPOINT = "cfi_widgets.diagnosis", "cfi_widgets.diagnosis_checkpoint"
COMPARISON = "cfi_widgets.comparison"
FORMATS = {
    EXPLANATION: "explanation",
    CORPUS: "corpus",
    CHECKPOINT: "corpus",
    COMPARISON: "comparison",
    AUDIT: "audit",
    AUDIT_CHECKPOINT: "audit",
    DIAGNOSIS: "diagnosis",
    DIAGNOSIS_CHECKPOINT: "diagnosis",
}
"""The module of this folder that reads each."""
VERSION = 3
_CHECKPOINT_START = re.compile(rb'"format":\s*"(cfi_widgets\.\w*checkpoint)"')


def checked(content: object, shape: type[T]) -> T:
    """Raises a ValueError that names the first field that does not have the shape."""
    try:
        return msgspec.convert(content, shape)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`$.", "`")) from None


def read_header(data: bytes, path: str | os.PathLike[str]) -> dict[str, object]:
    """The first JSON value of one of our files, whose format and version we know."""
    try:
        text = data.decode(json.detect_encoding(data), "surrogateescape")
        header, end = json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or is not a file that cfi_widgets wrote: it is not valid JSON "
            f"({error}). Restore it from a copy, or explain the texts again."
        ) from None
    if not isinstance(header, dict) or str(header.get("format")) not in FORMATS:
        raise ValueError(f"{path} is not a cfi_widgets file. For a file of texts, use read_pairs.")
    version = header.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} was saved by a newer cfi_widgets, in format version {version}; this one "
            f"reads up to version {VERSION}. Upgrade cfi_widgets to open it."
        )
    with reporting_damage(path):
        if type(version) is not int or version < 1:
            raise ValueError(f"its format version is {version!r}")
        if header["format"] == EXPLANATION and text.lstrip()[end:].strip():
            raise ValueError("something follows its end")
        # Bytes that are no text were let through above for the sake of a checkpoint's cut line.
        text.lstrip()[:end].encode()
    return header


@contextmanager
def reporting_damage(path: str | os.PathLike[str], place: str = "") -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged{place}: {error}. Restore it from a copy, or "
            "explain the texts again."
        ) from None


def is_checkpoint_format(name: str) -> bool:
    return name.endswith("checkpoint")


def checkpoint_format(path: str | os.PathLike[str]) -> str | None:
    """The format of the checkpoint that lies there, if one does."""
    target = Path(path).expanduser()
    if not target.is_file():
        return None
    with target.open("rb") as file:
        match = _CHECKPOINT_START.search(file.read(200))
    return match[1].decode() if match else None


@contextmanager
def sole_writer(path: str | os.PathLike[str]) -> Iterator[None]:
    """Holds a lock on a hidden file beside this one, since the file itself may be replaced."""
    from filelock import FileLock, Timeout

    target = _writable(path)
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ValueError(
            f"Another run is writing to {path}. Wait for it, stop it, or name another file."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _writable(path: str | os.PathLike[str]) -> Path:
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder {target.parent} does not exist. Create it first.")
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    return target


def write_atomically(
    path: str | os.PathLike[str], text: str, *, over_checkpoint: bool = False
) -> None:
    target = _writable(path)
    if not over_checkpoint and checkpoint_format(target):
        raise ValueError(
            f"{path} is the checkpoint of a run, whose rows this would destroy. Name another "
            "file, or delete that one first."
        )
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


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
