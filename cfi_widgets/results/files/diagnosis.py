"""A diagnosis as a file of rows. `docs/file-format.md` describes it."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Annotated

import msgspec

from cfi_widgets.results.causes import Answer, Cause, Tried
from cfi_widgets.results.diagnosis import Diagnosis, concluded
from cfi_widgets.results.files import storage
from cfi_widgets.results.files.storage import DIAGNOSIS, DIAGNOSIS_CHECKPOINT, Header, checked
from cfi_widgets.results.values import NOT_REACHED, from_json
from cfi_widgets.text.phrases import Deletion
from cfi_widgets.warn import DataWarning


class _Labels(msgspec.Struct):
    labels: list[str]


class _Conclusions(msgspec.Struct):
    """A saved header has them, so that the file says the same whatever a later search would."""

    confirmed: tuple[Cause, ...]
    skipped: int
    finished: bool


class _TriedLine(msgspec.Struct):
    text: tuple[str, ...]
    truth: tuple[str, ...]
    answers: list[tuple[Deletion, tuple[str, ...], Annotated[float, msgspec.Meta(ge=0, le=1)]]]
    found: Deletion | None
    passes: int
    warnings: tuple[str, ...]


def tried_fields(row: Tried) -> Mapping[str, object]:
    return row._asdict() | {"answers": [(d, *answer) for d, answer in row.answers.items()]}


def read_tried(content: object, header: Header) -> Tried:
    line = checked(content, _TriedLine)
    answers = {deletion: Answer(wrong, p) for deletion, wrong, p in line.answers}
    if not line.truth or len(line.text) not in (1, 2) or not {(), line.found or ()} <= set(answers):
        raise ValueError("it lacks its text, its truth or an answer")
    for segment, start, end in (place for deletion in answers for place in deletion):
        if not (0 <= segment < len(line.text) and 0 <= start < end <= len(line.text[segment])):
            raise ValueError("a deletion does not fit its text")
    return Tried(line.text, line.truth, answers, line.found, line.passes, line.warnings)


def save(diagnosis: Diagnosis, path: str | os.PathLike[str]) -> None:
    columns = diagnosis.metadata_columns
    header = storage.header_of(DIAGNOSIS, diagnosis.settings, diagnosis.rows, columns)
    conclusions = {name: getattr(diagnosis, name) for name in _Conclusions.__struct_fields__}
    lines = [storage.json_line(msgspec.to_builtins(header) | conclusions)]
    for position, outcome in enumerate(diagnosis.outcomes):
        fields = {"failure": outcome} if isinstance(outcome, str) else tried_fields(outcome)
        lines.append(storage.json_line({"position": position, **fields}))

    def ends_the_run(first_line: object, data: bytes) -> bool:
        return (
            diagnosis.finished and _read(first_line, data, path)[0].outcomes == diagnosis.outcomes
        )

    storage.write_rows(path, lines, DIAGNOSIS_CHECKPOINT, ends_the_run)


def load(first_line: object, data: bytes, path: str | os.PathLike[str]) -> Diagnosis:
    diagnosis, damaged = _read(first_line, data, path)
    if damaged:
        DataWarning.warn(storage.damage_note(path, damaged))
    if not diagnosis.finished:
        DataWarning.warn(f"{path} is an unfinished diagnosis. Repeat the call to finish it.")
    return diagnosis


def _read(first: object, data: bytes, path: str | os.PathLike[str]) -> tuple[Diagnosis, list[int]]:
    """The diagnosis, and the numbers of a checkpoint's damaged lines."""
    with storage.reporting_damage(path):
        header = checked(first, Header)
        checked(header.settings, _Labels)
        rows = from_json(header.rows)
        metadata = {name: from_json(values) for name, values in header.metadata.items()}
    found, damaged = storage.read_rows(header, data, path, partial(_row, header))
    outcomes = tuple(found.get(position, NOT_REACHED) for position in range(len(rows)))
    if header.format == DIAGNOSIS_CHECKPOINT:
        return concluded(header.settings, rows, outcomes, metadata, {}), damaged
    with storage.reporting_damage(path):
        try:
            saved = msgspec.structs.asdict(msgspec.convert(first, _Conclusions, str_keys=True))
        except msgspec.ValidationError as error:
            raise ValueError(error) from None
        diagnosis = Diagnosis(
            settings=header.settings,
            rows=rows,
            outcomes=outcomes,
            metadata_columns=metadata,
            **saved,
        )
        tried = diagnosis.tried
        for cause in diagnosis.confirmed:
            held = {p for p, d in cause.deletions.items() if p in tried and d in tried[p].answers}
            is_whole = {*cause.fixed, *cause.broken, *cause.deletions} <= held
            if not (is_whole and cause.fixed and all(tried[p].wrong for p in cause.fixed)):
                raise ValueError(f"the cause {cause.phrase!r} does not fit its rows")
    return diagnosis, damaged


def _row(header: Header, content: object) -> tuple[int, Tried | str]:
    line = storage.checked_line(content, storage.RowLine, header)
    return line.position, read_tried(content, header) if line.failure is None else line.failure
