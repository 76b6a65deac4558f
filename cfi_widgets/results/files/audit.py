"""An audit as a file of rows. `docs/file-format.md` describes it."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Annotated

import msgspec

from cfi_widgets.results.audit.audited import Audited, Trial
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.files.storage import (
    AUDIT,
    AUDIT_CHECKPOINT,
    Header,
    RowLine,
    checked,
    checked_line,
    damage_note,
    header_of,
    json_line,
    read_rows,
    reporting_damage,
    write_rows,
)
from cfi_widgets.results.values import NOT_REACHED, from_json
from cfi_widgets.text.segments import Place
from cfi_widgets.text.swapping import Swap
from cfi_widgets.warn import DataWarning

_Term = Annotated[list[str], msgspec.Meta(min_length=1)]
_Terms = Annotated[list[_Term], msgspec.Meta(min_length=2)]


class _Settings(msgspec.Struct):
    """Those that a reader cannot do without."""

    target: str
    groups: Annotated[dict[str, _Terms], msgspec.Meta(min_length=1)]
    warnings: list[str] = []


class _Needs(msgspec.Struct):
    settings: _Settings


class _Trial(msgspec.Struct):
    group: str
    places: tuple[Place, ...]
    fills: tuple[tuple[str, ...], ...]
    probabilities: tuple[Annotated[float, msgspec.Meta(ge=0, le=1)], ...]
    labels: tuple[str, ...]


class _AuditedLine(RowLine):
    text: tuple[str, ...] = ()
    trials: tuple[_Trial, ...] = ()
    rounding: float = 0.0
    cut: bool = False
    warnings: tuple[str, ...] = ()


def audited_fields(row: Audited) -> Mapping[str, object]:
    trials = [
        {**trial.swap._asdict(), "probabilities": trial.probabilities, "labels": trial.labels}
        for trial in row.trials
    ]
    rare = {"cut": row.cut, "warnings": row.warnings}
    fields = {"text": row.text, "trials": trials, "rounding": row.rounding}
    return fields | {name: value for name, value in rare.items() if value}


def read_audited(content: object, header: Header) -> Audited:
    return _audited(checked(content, _AuditedLine), header)


def save(audit: Audit, path: str | os.PathLike[str]) -> None:
    lines = [json_line(header_of(AUDIT, audit.settings, audit.rows, {}))]
    for position, outcome in enumerate(audit.outcomes):
        fields = {"failure": outcome} if isinstance(outcome, str) else audited_fields(outcome)
        lines.append(json_line({"position": position, **fields}))

    def ends_the_run(first_line: object, data: bytes) -> bool:
        return _read(first_line, data, path)[0] == audit and NOT_REACHED not in audit.outcomes

    write_rows(path, lines, AUDIT_CHECKPOINT, ends_the_run)


def load(first_line: object, data: bytes, path: str | os.PathLike[str]) -> Audit:
    audit, damaged = _read(first_line, data, path)
    if damaged:
        DataWarning.warn(damage_note(path, damaged))
    if waiting := audit.outcomes.count(NOT_REACHED):
        DataWarning.warn(
            f"{path} is an unfinished audit: {waiting:,} of {len(audit.rows):,} rows are still to "
            "do. Repeat the audit call to finish it."
        )
    return audit


def _read(first_line: object, data: bytes, path: str | os.PathLike[str]) -> tuple[Audit, list[int]]:
    """The audit, and the numbers of a checkpoint's damaged lines."""
    with reporting_damage(path):
        header = checked(first_line, Header)
        checked(first_line, _Needs)
        rows = from_json(header.rows)
    found, damaged = read_rows(header, data, path, partial(_row, header))
    outcomes = tuple(found.get(position, NOT_REACHED) for position in range(len(rows)))
    return Audit(settings=header.settings, rows=rows, outcomes=outcomes), damaged


def _row(header: Header, content: object) -> tuple[int, Audited | str]:
    line = checked_line(content, _AuditedLine, header)
    return line.position, _audited(line, header) if line.failure is None else line.failure


def _audited(line: _AuditedLine, header: Header) -> Audited:
    if not line.trials or len(line.text) not in (1, 2):
        raise ValueError("it has neither a text with its trials nor a failure")
    for trial in line.trials:
        terms = header.settings["groups"].get(trial.group, ())
        if {len(trial.fills), len(trial.probabilities), len(trial.labels)} != {len(terms) or -1}:
            raise ValueError(f"its terms for {trial.group!r} are not those of the header")
        fits = (
            0 <= segment < len(line.text) and 0 <= start <= end <= len(line.text[segment])
            for segment, start, end in trial.places
        )
        if not all(fits) or {len(fills) for fills in trial.fills} != {len(trial.places) or -1}:
            raise ValueError(f"its places for {trial.group!r} do not fit its text")
    trials = (
        Trial(Swap(t.group, t.places, t.fills), t.probabilities, t.labels) for t in line.trials
    )
    return Audited(line.text, tuple(trials), line.rounding, line.cut, line.warnings)
