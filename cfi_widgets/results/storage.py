"""Save results as versioned JSON, and load them. `docs/file-format.md` describes the files."""

from __future__ import annotations

import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.records import Record, checked, from_record, to_record

if TYPE_CHECKING:
    from cfi_widgets.results.audit.result import Audit
    from cfi_widgets.results.corpus import Corpus

EXPLANATION, CORPUS, CHECKPOINT = (
    f"cfi_widgets.{k}" for k in ("explanation", "corpus", "checkpoint")
)
AUDIT, AUDIT_CHECKPOINT = "cfi_widgets.audit", "cfi_widgets.audit_checkpoint"
_FORMATS = (EXPLANATION, CORPUS, CHECKPOINT, AUDIT, AUDIT_CHECKPOINT)
VERSION = 2
_CHECKPOINT_START = re.compile(rb'"format":\s*"(cfi_widgets\.\w*checkpoint)"')


class _ExplanationFile(msgspec.Struct):
    explanation: Record


def save(explanation: Explanation, path: str | os.PathLike[str]) -> None:
    content = {"format": EXPLANATION, "version": VERSION, "explanation": to_record(explanation)}
    write_atomically(path, json.dumps(content, ensure_ascii=False, allow_nan=False, indent=1))


def load(path: str | os.PathLike[str]) -> Explanation | Corpus | Audit:
    """Read a result from a file. It needs no model.

    Args:
        path: A file that `save` wrote, or the checkpoint of a run, finished or not.

    Returns:
        The `Explanation`, `Corpus` or `Audit` that the file holds.

    Example:
        >>> corpus.save("corpus.jsonl")
        >>> load("corpus.jsonl").global_cfi()
    """
    data = Path(path).expanduser().read_bytes()
    header = read_header(data, path)
    if header["format"] == EXPLANATION:
        with reporting_damage(path):
            return from_record(checked(header, _ExplanationFile).explanation)
    if header["format"] in (AUDIT, AUDIT_CHECKPOINT):
        from cfi_widgets.results.audit.file import load_audit

        return load_audit(header, data, path)
    from cfi_widgets.results.corpus_file import load_corpus

    return load_corpus(header, data, path)


def read_header(data: bytes, path: str | os.PathLike[str]) -> dict[str, object]:
    """The first JSON value of one of our files, whose format and version we know."""
    try:
        text = data.decode(json.detect_encoding(data), "surrogateescape")
        header, end = json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or is not a file that cfi_widgets wrote: it is not valid JSON "
            f"({error}). Restore it from a copy, or explain the texts again."
        ) from None
    if not isinstance(header, dict) or header.get("format") not in _FORMATS:
        raise ValueError(f"{path} is not a cfi_widgets file. For a file of texts, use read_pairs.")
    version = header.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"{path} was saved by a newer cfi_widgets, in format version {version}; this one "
            f"reads up to version {VERSION}. Upgrade cfi_widgets to open it."
        )
    with reporting_damage(path):
        if type(version) is not int or version < 1:
            raise ValueError(f"its format version is {version!r}")
        if header["format"] == EXPLANATION and text.lstrip()[end:].strip():
            raise ValueError("something follows its end")
        # Bytes that are no text were let through above for the sake of a checkpoint's cut line.
        text.lstrip()[:end].encode()
    return header


@contextmanager
def reporting_damage(path: str | os.PathLike[str], place: str = "") -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged{place}: {error}. Restore it from a copy, or "
            "explain the texts again."
        ) from None


def is_checkpoint_format(name: str) -> bool:
    return name.endswith("checkpoint")


def checkpoint_format(path: str | os.PathLike[str]) -> str | None:
    """The format of the checkpoint that lies there, if one does."""
    target = Path(path).expanduser()
    if not target.is_file():
        return None
    with target.open("rb") as file:
        match = _CHECKPOINT_START.search(file.read(200))
    return match[1].decode() if match else None


@contextmanager
def sole_writer(path: str | os.PathLike[str]) -> Iterator[None]:
    """Holds a lock on a hidden file beside this one, since the file itself may be replaced."""
    from filelock import FileLock, Timeout

    target = _writable(path)
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ValueError(
            f"Another run is writing to {path}. Wait for it, stop it, or name another file."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _writable(path: str | os.PathLike[str]) -> Path:
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder {target.parent} does not exist. Create it first.")
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    return target


def write_atomically(
    path: str | os.PathLike[str], text: str, *, over_checkpoint: bool = False
) -> None:
    target = _writable(path)
    if not over_checkpoint and checkpoint_format(target):
        raise ValueError(
            f"{path} is the checkpoint of a run, whose rows this would destroy. Name another "
            "file, or delete that one first."
        )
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
