"""A comparison as a header, followed by the lines that each corpus would have in its own file."""

import json
import os
import re
from typing import Any

import msgspec

from cfi_widgets.results.comparison import Comparison, compare
from cfi_widgets.results.files import corpus, storage
from cfi_widgets.results.global_cfi import Grouping
from cfi_widgets.results.values import from_json, plain, to_json

_CORPUS_HEADER = re.compile(r'\s*\{\s*"format":\s*"cfi_widgets\.corpus"')


class _ComparisonHeader(msgspec.Struct):
    format: str
    version: int
    names: list[Any]
    options: Grouping


def save(comparison: Comparison, path: str | os.PathLike[str]) -> None:
    compared = comparison.corpora
    names = to_json(plain(compared.names))
    header = _ComparisonHeader(storage.COMPARISON, storage.VERSION, names, compared.grouping)
    lines = [line for part in compared.as_given.values() for line in corpus.to_lines(part)]
    storage.write_atomically(path, storage.json_line(header) + "".join(lines))


def load(first_line: object, data: bytes, path: str | os.PathLike[str]) -> Comparison:
    with storage.reporting_damage(path):
        header = storage.checked(first_line, _ComparisonHeader)
        lines = data.decode(json.detect_encoding(data)).split("\n")
        starts = [i for i, line in enumerate(lines) if _CORPUS_HEADER.match(line)]
        if len(starts) != len(header.names):
            raise ValueError(f"it has {len(starts)} of its {len(header.names)} corpora")
    corpora = {}
    for name, start, end in zip(header.names, starts, [*starts[1:], None], strict=True):
        # With blank lines for those before it, so that a damaged line is reported by its number.
        own = "\n".join([lines[start], *[""] * start, *lines[start + 1 : end]]).encode()
        corpora[from_json(name)] = corpus.load(storage.read_header(own, path), own, path)
    return compare(corpora, **vars(header.options))
