"""A corpus as JSON Lines: a header, then a line for each row. Checkpoints have the same form."""

import json
import os
import warnings
from collections.abc import Iterator
from typing import Any

import msgspec

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.records import Record, checked, from_record, to_record
from cfi_widgets.results.storage import CORPUS, VERSION, reporting_damage, write_atomically
from cfi_widgets.results.values import from_json, to_json

NOT_REACHED = "The run has not reached this row."


class _Settings(msgspec.Struct):
    """Those that a reader cannot do without."""

    labels: list[str]
    methods: list[str]
    labelled_rows: bool


class Header(msgspec.Struct):
    format: str
    settings: dict[str, Any]
    rows: list[Any]
    metadata: dict[str, list[Any]]
    inputs: str = ""
    probes: dict[str, list[float]] = {}

    def __post_init__(self) -> None:
        checked(self.settings, _Settings)
        if any(len(values) != len(self.rows) for values in self.metadata.values()):
            raise ValueError("its metadata does not fit its rows")


class Line(msgspec.Struct):
    position: int
    explanation: Record | None = None
    failure: str | None = None
    unedited: Record | None = None
    retry: bool = False


def header_line(corpus: Corpus, kind: str, **extra: object) -> str:
    header = {
        "format": kind,
        "version": VERSION,
        "settings": corpus.settings,
        **extra,
        "rows": to_json(corpus.rows),
        "metadata": {name: to_json(values) for name, values in corpus.metadata_columns.items()},
    }
    return _line(header)


def row_line(position: int, outcome: Explanation | str, **extra: object) -> str:
    content = (
        {"failure": outcome} if isinstance(outcome, str) else {"explanation": to_record(outcome)}
    )
    return _line({"position": position, **content, **extra})


def _line(content: object) -> str:
    # ASCII alone, so that a line cut anywhere is still text.
    return json.dumps(content, allow_nan=False, separators=(",", ":")) + "\n"


def save_corpus(corpus: Corpus, path: str | os.PathLike[str]) -> None:
    lines = [header_line(corpus, CORPUS)]
    for position, (row, outcome) in enumerate(zip(corpus.rows, corpus.outcomes, strict=True)):
        extra = {"unedited": to_record(corpus.unedited[row])} if row in corpus.unedited else {}
        lines.append(row_line(position, outcome, **extra))
    write_atomically(path, "".join(lines))


def read_rows(
    header: Header, data: bytes, path: str | os.PathLike[str]
) -> Iterator[tuple[Line, Explanation | str]]:
    """Each line with its outcome. A checkpoint's last line counts only if it was finished."""
    lines = data.decode(json.detect_encoding(data), "replace").lstrip().split("\n")
    for number, text in enumerate(lines[1 : None if header.format == CORPUS else -1], 2):
        if text.strip():
            with reporting_damage(path, f" at line {number}"):
                line = checked(json.loads(text), Line)
                outcome = _outcome(line, header)
            yield line, outcome


def _outcome(line: Line, header: Header) -> Explanation | str:
    if not 0 <= line.position < len(header.rows):
        raise ValueError(f"there is no position {line.position}")
    if line.failure is not None:
        return line.failure
    if line.explanation is None:
        raise ValueError("it has neither an explanation nor a failure")
    explanation, settings = from_record(line.explanation), header.settings
    has_labels = {explanation.source, explanation.target} <= set(settings["labels"])
    if not has_labels or not set(settings["methods"]) <= set(explanation.scores):
        raise ValueError("its labels or methods are not those of the header")
    return explanation


def load_corpus(first_line: object, data: bytes, path: str | os.PathLike[str]) -> Corpus:
    with reporting_damage(path):
        header = checked(first_line, Header)
    outcomes, unedited = {}, {}
    for line, outcome in read_rows(header, data, path):
        outcomes[line.position] = outcome
        if line.unedited:
            unedited[line.position] = line.unedited
    with reporting_damage(path):
        rows = from_json(header.rows)
        if len(outcomes) < len(rows) and header.format == CORPUS:
            raise ValueError(f"it ends after {len(outcomes)} of its {len(rows)} rows")
        corpus = Corpus(
            settings=header.settings,
            rows=rows,
            outcomes=tuple(outcomes.get(i, NOT_REACHED) for i in range(len(rows))),
            metadata_columns={name: from_json(values) for name, values in header.metadata.items()},
            unedited={rows[position]: from_record(old) for position, old in unedited.items()},
        )
    if len(outcomes) < len(rows):
        warnings.warn(
            f"{path} is an unfinished run: {len(outcomes):,} of {len(rows):,} rows are done, and "
            "the others are listed in failures. Repeat the explain_corpus call to finish it.",
            stacklevel=3,
        )
    return corpus
