"""Save results as versioned JSON, and load them."""

import json
import os
import shutil
import uuid
from pathlib import Path

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.records import from_record, to_record

FORMAT = "cfi_widgets.explanation"
VERSION = 1


def save(explanation: Explanation, path: str | os.PathLike[str]) -> None:
    content = {"format": FORMAT, "version": VERSION, "explanation": to_record(explanation)}
    write_atomically(path, json.dumps(content, ensure_ascii=False, allow_nan=False, indent=1))


def load(path: str | os.PathLike[str]) -> Explanation:
    """Read what `Explanation.save` wrote. It needs no model."""
    data = Path(path).expanduser().read_bytes()
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or is not a file that save() wrote: it is not valid JSON "
            f"({error}). Restore it from a copy, or explain the texts again."
        ) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError(f"{path} is not a cfi_widgets file. Pass one that save() wrote.")
    version = content.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} was saved by a newer cfi_widgets, in format version {version}; this one "
            f"reads up to version {VERSION}. Upgrade cfi_widgets to open it."
        )
    try:
        if version != VERSION:
            raise ValueError(f"its format version is {version!r}")
        return from_record(content.get("explanation"))
    except ValueError as error:
        raise ValueError(
            f"{path} is damaged: {error}. Restore it from a copy, or explain the texts again."
        ) from None


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder {target.parent} does not exist. Create it first.")
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
