"""What the files of an audit and a diagnosis share."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from cfi_widgets.results.files import storage
from cfi_widgets.results.report import Report
from cfi_widgets.results.values import NOT_REACHED
from cfi_widgets.warn import Caveat, CFIWarning, DataWarning, gist_of

R = TypeVar("R", bound=Report[Any])
Path = str | os.PathLike[str]
Read = Callable[[object, bytes, Path], tuple[R, list[int]]]
"""From a file's first line and bytes to its report, and the numbers of damaged lines."""


class _Warned(msgspec.Struct):
    warnings: tuple[str, ...] = ()
    warning_kinds: tuple[str, ...] = ()


def warning_fields(warnings: Sequence[Caveat]) -> dict[str, object]:
    kinds = {"warning_kinds": tuple(caveat.kind for caveat in warnings)} if warnings else {}
    return {"warnings": tuple(warnings), **kinds}


def read_warnings(content: object) -> tuple[Caveat, ...]:
    warnings, kinds = msgspec.structs.astuple(storage.checked(content, _Warned))
    if len(kinds) == len(warnings):
        return tuple(map(Caveat.of_kind, kinds, warnings))
    return tuple(CFIWarning.about(gist_of(message), message) for message in warnings)


def save_report(
    read: Read[R],
    report: R,
    path: Path,
    metadata: Mapping[str, Sequence[object]],
    rows: Iterable[Mapping[str, object]],
    **more: object,
) -> None:
    """`rows` has each line's fields, and `more` goes into the header."""
    kind = f"cfi_widgets.{report.kind}"
    header = storage.header_of(kind, report.settings, report.rows, metadata)
    lines = [storage.json_line(msgspec.to_builtins(header) | more)]
    lines += [storage.json_line({"position": p, **fields}) for p, fields in enumerate(rows)]

    def ends_the_run(first_line: object, data: bytes) -> bool:
        run, _ = read(first_line, data, path)
        return run.finished and (run.rows, run.outcomes) == (report.rows, report.outcomes)

    storage.write_rows(path, lines, f"{kind}_checkpoint", ends_the_run)


def load_report(read: Read[R], first_line: object, data: bytes, path: Path) -> R:
    report, damaged = read(first_line, data, path)
    if damaged:
        DataWarning.warn(storage.damage_note(path, damaged))
    if not report.finished:
        waiting = report.outcomes.count(NOT_REACHED)
        rows = f": {waiting:,} of {len(report.rows):,} rows are still to do" if waiting else ""
        DataWarning.warn(f"{path} is an unfinished {report.kind}{rows}. Repeat the call to finish.")
    return report


def earlier_run(read: Read[R], path: Path | None, checkpoint_format: str) -> R | None:
    """What a checkpoint holds. If something else lies there, opening it for the run says so."""
    if path is not None and storage.checkpoint_format(path) == checkpoint_format:
        with suppress(ValueError), open(os.path.expanduser(path), "rb") as file:
            data = file.read()
            return read(storage.read_header(data, path), data, path)[0]
    return None
