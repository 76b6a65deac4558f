"""Append each finished row to a file, and resume from it."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.corpus_file import header_line, read_rows, row_line
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.storage import CHECKPOINT, read_header, write_atomically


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
        header = read_header(data, path)
        if difference := _difference(header, json.loads(line), tolerance):
            raise ValueError(
                f"{path} was made with {difference}, and is left as it is. Repeat the call that "
                "made it, or name another checkpoint."
            )
        for content, outcome in read_rows(header, data, path):
            if not content.get("retry"):
                self.finished[content["position"]] = outcome
        if not data.endswith(b"\n"):
            os.truncate(self.path, data.rindex(b"\n") + 1)

    def add(self, position: int, outcome: Explanation | str, *, retry: bool = False) -> None:
        with self.path.open("ab") as file:
            file.write(row_line(position, outcome, **({"retry": True} if retry else {})).encode())


def _difference(old: dict[str, Any], new: dict[str, Any], tolerance: float) -> str:
    if old["format"] != CHECKPOINT:
        return "save() and is no checkpoint"
    if any(old.get(key) != new[key] for key in ("inputs", "rows")):
        return "other inputs (texts, rows or targets)"
    if old.get("metadata") != new["metadata"]:
        return "other metadata"
    for key, now in new["settings"].items():
        if (then := old.get("settings", {}).get(key)) != now:
            return f"other settings ({key} was {then!r}, and is now {now!r})"
    for key, then in old.get("probes", {}).items():
        now = new["probes"].get(key, then)
        if len(then) != len(now) or not np.allclose(then, now, rtol=tolerance, atol=tolerance):
            return "another model, or other weights (its outputs differ)"
    return ""
