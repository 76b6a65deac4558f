"""A corpus as JSON Lines: a header, then a line for each row. Checkpoints have the same form."""

import json
import os
import warnings
from collections.abc import Iterator
from typing import Any

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.records import check_shape, from_record, to_record
from cfi_widgets.results.storage import CORPUS, VERSION, reporting_damage, write_atomically
from cfi_widgets.results.values import from_json, to_json

NOT_REACHED = "The run has not reached this row."

_HEADER = {
    "settings": {"labels": [str], "methods": [str], "labelled_rows": bool},
    "rows": list,
    "metadata": {str: list},
}


def header_line(corpus: Corpus, kind: str, **extra: Any) -> str:
    header = {
        "format": kind,
        "version": VERSION,
        "settings": corpus.settings,
        **extra,
        "rows": to_json(corpus._rows),
        "metadata": {name: to_json(values) for name, values in corpus._metadata.items()},
    }
    return _line(header)


def row_line(position: int, outcome: Explanation | str, **extra: Any) -> str:
    content = (
        {"failure": outcome} if isinstance(outcome, str) else {"explanation": to_record(outcome)}
    )
    return _line({"position": position, **content, **extra})


def _line(content: dict[str, Any]) -> str:
    # ASCII alone, so that a line cut anywhere is still text.
    return json.dumps(content, allow_nan=False, separators=(",", ":")) + "\n"


def save_corpus(corpus: Corpus, path: str | os.PathLike[str]) -> None:
    lines = [header_line(corpus, CORPUS)]
    for position, (row, outcome) in enumerate(zip(corpus._rows, corpus._outcomes, strict=True)):
        extra = {"unedited": to_record(corpus._unedited[row])} if row in corpus._unedited else {}
        lines.append(row_line(position, outcome, **extra))
    write_atomically(path, "".join(lines))


def read_rows(
    header: dict[str, Any], data: bytes, path: str | os.PathLike[str]
) -> Iterator[tuple[dict[str, Any], Explanation | str]]:
    """Each line with its outcome. A checkpoint's last line counts only if it was finished."""
    with reporting_damage(path):
        check_shape(header, _HEADER, "header")
        if any(len(values) != len(header["rows"]) for values in header["metadata"].values()):
            raise ValueError("its metadata does not fit its rows")
    lines = data.decode(json.detect_encoding(data), "replace").lstrip().split("\n")
    for number, text in enumerate(lines[1 : None if header["format"] == CORPUS else -1], 2):
        if text.strip():
            with reporting_damage(path, f" at line {number}"):
                line = json.loads(text)
                outcome = _outcome(line, header)
            yield line, outcome


def _outcome(line: Any, header: dict[str, Any]) -> Explanation | str:
    check_shape(line, {"position": int}, "line")
    if not 0 <= line["position"] < len(header["rows"]):
        raise ValueError(f"there is no position {line['position']}")
    if "failure" in line:
        return str(line["failure"])
    explanation, settings = from_record(line.get("explanation")), header["settings"]
    has_labels = {explanation.source, explanation.target} <= set(settings["labels"])
    if not has_labels or not set(settings["methods"]) <= set(explanation.scores):
        raise ValueError("its labels or methods are not those of the header")
    return explanation


def load_corpus(header: dict[str, Any], data: bytes, path: str | os.PathLike[str]) -> Corpus:
    lines = {line["position"]: (line, outcome) for line, outcome in read_rows(header, data, path)}
    with reporting_damage(path):
        rows = from_json(header["rows"])
        if len(lines) < len(rows) and header["format"] == CORPUS:
            raise ValueError(f"it ends after {len(lines)} of its {len(rows)} rows")
        corpus = Corpus(
            settings=header["settings"],
            _rows=rows,
            _outcomes=tuple(lines[i][1] if i in lines else NOT_REACHED for i in range(len(rows))),
            _metadata={name: from_json(values) for name, values in header["metadata"].items()},
            _unedited={
                rows[position]: from_record(line["unedited"])
                for position, (line, _) in lines.items()
                if "unedited" in line
            },
        )
    if len(lines) < len(rows):
        warnings.warn(
            f"{path} is an unfinished run: {len(lines):,} of {len(rows):,} rows are done, and the "
            "others are listed in failures. Repeat the explain_corpus call to finish it.",
            stacklevel=3,
        )
    return corpus
