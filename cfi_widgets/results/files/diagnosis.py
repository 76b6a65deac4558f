"""A diagnosis as a file of rows. `docs/file-format.md` describes it."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated

import msgspec

from cfi_widgets.results.causes import Answer, Cause, Tried
from cfi_widgets.results.diagnosis import Diagnosis, concluded
from cfi_widgets.results.files import report, storage
from cfi_widgets.results.files.storage import DIAGNOSIS_CHECKPOINT, Header, checked
from cfi_widgets.results.values import NOT_REACHED, from_json
from cfi_widgets.text.phrases import Deletion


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


def tried_fields(outcome: Tried) -> Mapping[str, object]:
    answers = [(deletion, *answer) for deletion, answer in outcome.answers.items()]
    return {**outcome._asdict(), "answers": answers, **report.warning_fields(outcome.warnings)}


def read_tried(line: object, header: Header) -> Tried:
    row = checked(line, _TriedLine)
    answers = {deletion: Answer(wrong, p) for deletion, wrong, p in row.answers}
    if not row.truth or len(row.text) not in (1, 2) or not {(), row.found or ()} <= set(answers):
        raise ValueError("it lacks its text, its truth or an answer")
    for segment, start, end in (place for deletion in answers for place in deletion):
        if not (0 <= segment < len(row.text) and 0 <= start < end <= len(row.text[segment])):
            raise ValueError("a deletion does not fit its text")
    warnings = report.read_warnings(line)
    return Tried(row.text, row.truth, answers, row.found, row.passes, warnings)


def save(diagnosis: Diagnosis, path: report.Path) -> None:
    rows = ({"failure": r} if isinstance(r, str) else tried_fields(r) for r in diagnosis.outcomes)
    conclusions = {name: getattr(diagnosis, name) for name in _Conclusions.__struct_fields__}
    report.save_report(read, diagnosis, path, diagnosis.metadata_columns, rows, **conclusions)


def read(first: object, data: bytes, path: report.Path) -> tuple[Diagnosis, list[int]]:
    with storage.reporting_damage(path):
        header = checked(first, Header)
        checked(header.settings, _Labels)
        settings = {**header.settings, "warnings": report.read_warnings(header.settings)}
        rows = from_json(header.rows)
        metadata = {name: from_json(values) for name, values in header.metadata.items()}
    found, damaged = storage.read_rows(header, data, path, partial(_row, header))
    outcomes = tuple(found.get(position, NOT_REACHED) for position in range(len(rows)))
    if header.format == DIAGNOSIS_CHECKPOINT:
        return concluded(settings, rows, outcomes, metadata, {}), damaged
    with storage.reporting_damage(path):
        try:
            saved = msgspec.structs.asdict(msgspec.convert(first, _Conclusions, str_keys=True))
        except msgspec.ValidationError as error:
            raise ValueError(error) from None
        diagnosis = Diagnosis(
            settings=settings, rows=rows, outcomes=outcomes, metadata_columns=metadata, **saved
        )
        tried = diagnosis.tried
        for cause in diagnosis.confirmed:
            held = {p for p, d in cause.deletions.items() if p in tried and d in tried[p].answers}
            is_whole = {*cause.fixed, *cause.broken, *cause.deletions} <= held
            if not (is_whole and cause.fixed and all(tried[p].wrong for p in cause.fixed)):
                raise ValueError(f"the cause {cause.phrase!r} does not fit its rows")
    return diagnosis, damaged


load = partial(report.load_report, read)


def _row(header: Header, content: object) -> tuple[int, Tried | str]:
    line = storage.checked_line(content, storage.RowLine, header)
    return line.position, read_tried(content, header) if line.failure is None else line.failure
