"""A corpus as a file of rows. `docs/file-format.md` describes it."""

import os
from functools import partial
from typing import NamedTuple

import msgspec

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.files.explanation import Record, from_record, to_record
from cfi_widgets.results.files.storage import (
    CHECKPOINT,
    CORPUS,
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
from cfi_widgets.results.themes import Theme
from cfi_widgets.results.values import NOT_REACHED, from_json
from cfi_widgets.warn import DataWarning


class _Settings(msgspec.Struct):
    """Those that a reader cannot do without."""

    labels: list[str]
    methods: list[str]
    labelled_rows: bool


class _OfCorpus(msgspec.Struct):
    """What a corpus asks of its header beyond other files of rows."""

    settings: _Settings
    themes: tuple[Theme, ...] | None = None


class _ExplainedLine(RowLine):
    explanation: Record | None = None
    unedited: Record | None = None


class _Row(NamedTuple):
    outcome: Explanation | str
    unedited: Explanation | None = None


def save(corpus: Corpus, path: str | os.PathLike[str]) -> None:
    write_rows(path, to_lines(corpus), CHECKPOINT, partial(_ends_the_run, corpus, path))


def to_lines(corpus: Corpus) -> list[str]:
    header = header_of(CORPUS, corpus.settings, corpus.rows, corpus.metadata_columns)
    themes = {} if corpus.themes is None else {"themes": corpus.themes}
    lines = [json_line(msgspec.to_builtins(header) | msgspec.to_builtins(themes))]
    for position, (row, outcome) in enumerate(zip(corpus.rows, corpus.outcomes, strict=True)):
        line = {"failure": outcome} if isinstance(outcome, str) else explanation_fields(outcome)
        if row in corpus.unedited:
            line = {**line, "unedited": to_record(corpus.unedited[row])}
        lines.append(json_line({"position": position, **line}))
    return lines


def _ends_the_run(
    corpus: Corpus, path: str | os.PathLike[str], first_line: object, data: bytes
) -> bool:
    run, _ = _read(first_line, data, path)
    outcomes = tuple(map(corpus.unedited.get, corpus.rows, corpus.outcomes))
    return (run.rows, run.outcomes) == (corpus.rows, outcomes) and NOT_REACHED not in outcomes


def explanation_fields(explanation: Explanation) -> dict[str, object]:
    return {"explanation": to_record(explanation)}


def read_explanation(content: object, header: Header) -> Explanation:
    return _explanation(checked(content, _ExplainedLine).explanation, header)


def _explanation(record: Record | None, header: Header) -> Explanation:
    if record is None:
        raise ValueError("it has neither an explanation nor a failure")
    explanation, settings = from_record(record), header.settings
    has_labels = {explanation.source, explanation.target} <= set(settings["labels"])
    if not has_labels or not set(settings["methods"]) <= set(explanation.scores):
        raise ValueError("its labels or methods are not those of the header")
    return explanation


def _row(header: Header, content: object) -> tuple[int, _Row]:
    line = checked_line(content, _ExplainedLine, header)
    outcome = _explanation(line.explanation, header) if line.failure is None else line.failure
    return line.position, _Row(outcome, from_record(line.unedited) if line.unedited else None)


def load(first_line: object, data: bytes, path: str | os.PathLike[str]) -> Corpus:
    corpus, note = _read(first_line, data, path)
    if note:
        DataWarning.warn(note)
    return corpus


def _read(first_line: object, data: bytes, path: str | os.PathLike[str]) -> tuple[Corpus, str]:
    """The corpus, and what its reader must be told."""
    with reporting_damage(path):
        header = checked(first_line, Header)
        themes = checked(first_line, _OfCorpus).themes
        rows = from_json(header.rows)
        metadata = {name: from_json(values) for name, values in header.metadata.items()}
    found, damaged = read_rows(header, data, path, partial(_row, header))
    notes = [damage_note(path, damaged)] if damaged else []
    if len(found) < len(rows):
        notes.append(
            f"{path} is an unfinished run: {len(found):,} of {len(rows):,} rows are done, and "
            "the others are listed in failures. Repeat the explain_corpus call to finish it."
        )
    corpus = Corpus(
        settings=header.settings,
        rows=rows,
        outcomes=tuple(found.get(i, _Row(NOT_REACHED)).outcome for i in range(len(rows))),
        metadata_columns=metadata,
        unedited={rows[i]: row.unedited for i, row in found.items() if row.unedited},
        themes=themes,
    )
    return corpus, " ".join(notes)
