"""Append each finished row to a file that has one writer, and resume from it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Generic, Protocol, TypeVar

import msgspec

from cfi_widgets.results.records import checked
from cfi_widgets.results.row_file import (
    Header,
    RowLine,
    checked_line,
    damage_note,
    json_line,
    read_lines,
)
from cfi_widgets.results.storage import (
    is_checkpoint_format,
    read_header,
    reporting_damage,
    sole_writer,
    write_atomically,
)
from cfi_widgets.runs.probes import Probes
from cfi_widgets.runs.rows import Failure, Work
from cfi_widgets.warn import warn_user

R = TypeVar("R")

# The same rows may come as a list on one day and as a Series on the next.
_WITHOUT_EFFECT_ON_ROWS = ("labelled_rows",)


class Identity(Protocol):
    """What tells a run from another, by its first `size` rows."""

    def digest(self, size: int) -> str: ...

    def has_models_of(self, probes: Probes, size: int) -> bool: ...


class _CheckpointLine(RowLine):
    retry: bool = False


class Checkpoint(Generic[R]):
    def __init__(self, file: BinaryIO, work: Work[Any, R], finished: dict[int, R | str]) -> None:
        self.finished = finished
        self._file = file
        self._work = work

    def add(self, position: int, outcome: R | Failure) -> None:
        fields: dict[str, object] = {"position": position}
        if isinstance(outcome, Failure):
            fields |= {"failure": outcome.reason} | ({"retry": True} if outcome.is_fault else {})
        else:
            fields |= self._work.fields(outcome)
        self._file.write(json_line(fields).encode())
        self._file.flush()


@contextmanager
def open_checkpoint(
    path: str | os.PathLike[str],
    header: Header,
    work: Work[Any, R],
    run: Identity,
) -> Iterator[Checkpoint[R]]:
    target = Path(path).expanduser().resolve()
    with sole_writer(target):
        data = target.read_bytes() if target.is_file() else b""
        lines = [json_line(header)]
        finished: dict[int, R | str] = {}
        if b"\n" in data or not lines[0].encode().startswith(data):
            old = _header_of_the_same_run(data, path, header, run)
            if len(old.rows) == len(header.rows):
                lines = [json_line(msgspec.structs.replace(old, settings=header.settings))]
            damaged = []
            for number, text, row in read_lines(old, data, path, partial(_row, work, old)):
                if row is None:
                    damaged.append(number)
                    continue
                lines.append(f"{text.rstrip()}\n")
                if not row[0].retry:
                    finished[row[0].position] = row[1]
            if damaged:
                warn_user(f"{damage_note(path, damaged)} They are done again.")
        if (whole := "".join(lines)).encode() != data:
            write_atomically(target, whole, over_checkpoint=True)
        del data, lines, whole
        # An open file is never mixed up with one that takes its name meanwhile.
        with target.open("ab") as file:
            yield Checkpoint(file, work, finished)
            if not target.exists() or not os.path.samestat(target.stat(), os.fstat(file.fileno())):
                warn_user(
                    f"{path} was moved, deleted or replaced during the run, and does not hold its "
                    "rows. The result is whole: save it."
                )


def _header_of_the_same_run(
    data: bytes, path: str | os.PathLike[str], new: Header, run: Identity
) -> Header:
    first_line = read_header(data, path)
    kind = str(first_line["format"])
    cause = "another kind of run" if is_checkpoint_format(kind) else "save() and is no checkpoint"
    if kind == new.format:
        with reporting_damage(path):
            old = checked(first_line, Header)
        if not (cause := _difference(old, new, run)):
            return old
    raise ValueError(
        f"{path} was made with {cause}, and is left as it is. Repeat the call that made it, or "
        "name another checkpoint."
    )


def _difference(old: Header, new: Header, run: Identity) -> str:
    """A run with more rows at its end is the same run."""
    size = len(old.rows)
    if old.rows != new.rows[:size] or old.inputs != run.digest(size):
        return "other inputs (texts, rows or targets)"
    if old.metadata != {name: values[:size] for name, values in new.metadata.items()}:
        return "other metadata"
    for key in new.settings | old.settings:
        then, now = old.settings.get(key), new.settings.get(key)
        if then != now and key not in _WITHOUT_EFFECT_ON_ROWS:
            return f"other settings ({key} was {then!r}, and is now {now!r})"
    for key, then in old.judge.items():
        if then != (now := new.judge.get(key)):
            return f"other settings (the judge's {key} was {then!r}, and is now {now!r})"
    if not run.has_models_of(old.probes, size):
        return "another model, or other weights (its outputs differ)"
    return ""


def _row(work: Work[Any, R], header: Header, content: object) -> tuple[_CheckpointLine, R | str]:
    line = checked_line(content, _CheckpointLine, header)
    return line, work.result(content, header) if line.failure is None else line.failure
