"""Append each finished row to a file that has one writer, and resume from it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar

import msgspec

from cfi_widgets.results.files.storage import (
    Header,
    RowLine,
    checked,
    checked_line,
    checkpoint_format,
    damage_note,
    is_checkpoint_format,
    json_line,
    read_header,
    read_lines,
    reporting_damage,
    sole_writer,
    write_atomically,
)
from cfi_widgets.runs.identity import Identity
from cfi_widgets.runs.work import Failure, Work
from cfi_widgets.warn import DataWarning

R = TypeVar("R")

_OLDEST_THAT_RESUMES = 2


class _CheckpointLine(RowLine):
    retry: bool = False


@dataclass(frozen=True)
class Checkpoint(Generic[R]):
    _file: BinaryIO
    _work: Work[Any, R, Any]
    finished: dict[int, R | str]

    def add(self, position: int, outcome: R | Failure) -> None:
        fields: dict[str, object] = {"position": position}
        if isinstance(outcome, Failure):
            fields |= {"failure": outcome.reason} | ({"retry": True} if outcome.is_fault else {})
        else:
            fields |= self._work.fields(outcome)
        with _appending(self._file.name):
            self._file.write(json_line(fields).encode())


@contextmanager
def open_checkpoint(
    path: str | os.PathLike[str],
    header: Header,
    work: Work[Any, R, Any],
    run: Identity[Any],
) -> Iterator[Checkpoint[R]]:
    target, header = Path(path).expanduser().resolve(), run.stamped(header)
    with sole_writer(target):
        data = target.read_bytes() if target.is_file() else b""
        lines = [json_line(header)]
        finished: dict[int, R | str] = {}
        if b"\n" in data or not lines[0].encode().startswith(data):
            old = _header_of_the_same_run(data, path, header, run)
            if len(old.rows) == len(header.rows):
                today = {"settings": header.settings, "version": header.version}
                lines = [json_line(msgspec.structs.replace(old, **today))]
            damaged = []
            for number, text, row in read_lines(old, data, path, partial(_row, work, old)):
                if row is None:
                    damaged.append(number)
                    continue
                lines.append(f"{text.rstrip()}\n")
                if not row[0].retry:
                    finished[row[0].position] = row[1]
            if damaged:
                DataWarning.warn(f"{damage_note(path, damaged)} They are done again.")
        if (whole := "".join(lines)).encode() != data:
            write_atomically(target, whole, over_checkpoint=True)
        del data, lines, whole
        # An open file is never mixed up with one that takes its name meanwhile.
        with _appending(path):
            file = target.open("ab", buffering=0)
        with file:
            yield Checkpoint(file, work, finished)
            if not target.exists() or not os.path.samestat(target.stat(), os.fstat(file.fileno())):
                DataWarning.warn(
                    f"{path} was moved, deleted or replaced during the run, and does not hold its "
                    "rows. The result is whole: save it."
                )


@contextmanager
def _appending(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(
            error.errno,
            f"Could not append to the checkpoint {path} ({error.strerror}). A mounted bucket or "
            "volume may allow no appending: name a file on a local disk that has room.",
        ) from error


def settings_of(path: str | os.PathLike[str] | None) -> dict[str, Any]:
    """Those of the checkpoint that lies there. If it is damaged, opening it says how."""
    if path is not None and checkpoint_format(path):
        with suppress(ValueError), Path(path).expanduser().open("rb") as file:
            return checked(read_header(file.readline(), path), Header).settings
    return {}


def _header_of_the_same_run(
    data: bytes, path: str | os.PathLike[str], new: Header, run: Identity[Any]
) -> Header:
    first_line = read_header(data, path)
    kind = str(first_line["format"])
    cause = "another kind of run" if is_checkpoint_format(kind) else "save() and is no checkpoint"
    if kind == new.format:
        with reporting_damage(path):
            old = checked(first_line, Header)
        if old.version < _OLDEST_THAT_RESUMES:
            raise ValueError(
                f"{path} is of format version {old.version}, which records too little of its "
                "models to resume, and is left as it is. load() reads its finished rows. Name "
                "another checkpoint for the rest."
            )
        then, now = (header.settings.get("generator", {}) for header in (old, new))
        if then.keys() | {"rules"} == now.keys() and then.get("rules") != now["rules"]:
            raise ValueError(
                f"{path} was begun by another release, whose generator wrote by other rules, and "
                "is left as it is. load() reads its finished rows. Name another checkpoint for "
                "the rest."
            )
        if not (cause := run.difference(old, new)):
            return old
    raise ValueError(
        f"{path} was made with {cause}, and is left as it is. Repeat the call that made it, or "
        "name another checkpoint."
    )


def _row(
    work: Work[Any, R, Any], header: Header, content: object
) -> tuple[_CheckpointLine, R | str]:
    line = checked_line(content, _CheckpointLine, header)
    return line, work.outcome(content, header) if line.failure is None else line.failure
