"""Append each finished row to a file, and resume from it."""

import json
import os
from pathlib import Path

import numpy as np

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.corpus_file import Header, header_line, read_rows, row_line
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.records import checked
from cfi_widgets.results.storage import CHECKPOINT, read_header, reporting_damage, write_atomically


class Checkpoint:
    def __init__(
        self,
        path: str | os.PathLike[str],
        empty: Corpus,
        inputs: str,
        probes: dict[str, list[float]],
        tolerance: float,
    ) -> None:
        """`inputs` is a digest of the texts, and `probes` is what the model makes of a few."""
        self.path = Path(path).expanduser()
        self.finished: dict[int, Explanation | str] = {}
        line = header_line(empty, CHECKPOINT, inputs=inputs, probes=probes)
        data = self.path.read_bytes() if self.path.is_file() else b""
        if b"\n" not in data and line.encode().startswith(data):
            write_atomically(self.path, line)
            return
        first_line = read_header(data, path)
        if first_line["format"] != CHECKPOINT:
            raise ValueError(
                f"{path} was made with save() and is no checkpoint, and is left as it is. Name "
                "another file."
            )
        with reporting_damage(path):
            header = checked(first_line, Header)
        if difference := _difference(header, checked(json.loads(line), Header), tolerance):
            raise ValueError(
                f"{path} was made with {difference}, and is left as it is. Repeat the call that "
                "made it, or name another checkpoint."
            )
        for content, outcome in read_rows(header, data, path):
            if not content.retry:
                self.finished[content.position] = outcome
        if not data.endswith(b"\n"):
            os.truncate(self.path, data.rindex(b"\n") + 1)

    def add(self, position: int, outcome: Explanation | str, *, retry: bool = False) -> None:
        with self.path.open("ab") as file:
            file.write(row_line(position, outcome, **({"retry": True} if retry else {})).encode())


def _difference(old: Header, new: Header, tolerance: float) -> str:
    if (old.inputs, old.rows) != (new.inputs, new.rows):
        return "other inputs (texts, rows or targets)"
    if old.metadata != new.metadata:
        return "other metadata"
    for key, now in new.settings.items():
        if (then := old.settings.get(key)) != now:
            return f"other settings ({key} was {then!r}, and is now {now!r})"
    for key, then in old.probes.items():
        now = new.probes.get(key, then)
        if len(then) != len(now) or not np.allclose(then, now, rtol=tolerance, atol=tolerance):
            return "another model, or other weights (its outputs differ)"
    return ""
