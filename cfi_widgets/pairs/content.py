"""What a file holds: its bytes unpacked, and those as text."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path, PurePath
from zipfile import BadZipFile, ZipFile

import chardet

from cfi_widgets.pairs.refusals import listed

MAX_BYTES = 500_000_000
ZIP = b"PK\x03\x04"
_COMPRESSED: dict[bytes, Callable[[Path], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    b"BZh91AY": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
DAMAGED = (BadZipFile, EOFError, OSError, RuntimeError, lzma.LZMAError, zlib.error)
# Unicode, and what Excel saves CSV in. Among all encodings, a rare one often wins by chance.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, 932, 949, 950, *range(1250, 1258))),
    *("ascii", "gb18030"),
]
# A log's terminal colours, or a lone NUL, would make a short file pass for binary data.
_STRAY_CONTROL = re.compile(rb"\x1b|\0(?<=[^\0]{2}\0)(?=[^\0]{2})")


def check_size(size: int, *, at_least: bool = False) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"it holds {'over ' * at_least}{size / 1e6:,.0f} MB, and the limit is "
            f"{MAX_BYTES // 10**6} MB. Split it, or load the two columns yourself."
        )


def unpack(path: Path) -> tuple[bytes, str]:
    """The bytes, and the suffix of the file that they were before any compression."""
    if path.is_dir():
        raise ValueError("it is a folder. Name a file in it.")
    check_size(path.stat().st_size)
    data = path.read_bytes()
    try:
        for magic, opener in _COMPRESSED.items():
            if data.startswith(magic):
                with opener(path) as file:
                    # These formats state no reliable size. Seeking measures it and keeps nothing.
                    check_size(file.seek(MAX_BYTES + 1), at_least=True)
                    file.seek(0)
                    return file.read(), PurePath(path.stem).suffix.lower() or path.suffix.lower()
        if data.startswith(ZIP):
            return _only_member(data)
    except DAMAGED as error:
        raise ValueError(
            f"it is compressed, but is no xlsx workbook or archive that opens ({error!s:.200}). "
            "Fetch it again, or unpack it yourself."
        ) from None
    return data, path.suffix.lower()


def _only_member(data: bytes) -> tuple[bytes, str]:
    with ZipFile(io.BytesIO(data)) as archive:
        if "[Content_Types].xml" in archive.namelist():
            return data, ".xlsx"
        # macOS adds hidden files to each archive.
        files = [i for i in archive.infolist() if not i.is_dir()]
        files = [i for i in files if not PurePath(i.filename).name.startswith(".")]
        if len(files) != 1:
            raise ValueError(
                f"it is an archive of {len(files)} files, {listed([i.filename for i in files])}. "
                "Unpack it and name one. If it is a spreadsheet, save it as xlsx or CSV."
            )
        check_size(files[0].file_size)
        with archive.open(files[0]) as file:
            return file.read(files[0].file_size + 1), PurePath(files[0].filename).suffix.lower()


def decode(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text with Unix line ends, and a note if its encoding is a guess."""
    name = encoding or _detected(data)
    try:
        # A byte that fits no character costs only its row, when the cells are checked.
        text = data.decode(name, "strict" if encoding else "surrogateescape")
    except (UnicodeError, LookupError) as error:
        mend = "Name another encoding, or none." if encoding else "Pass encoding=."
        raise ValueError(f"it is not text in {name:.40} ({error!s:.200}). {mend}") from None
    is_guess = not encoding and not name.startswith(("utf", "ascii"))
    note = f"It is not UTF-8 and was read as {name}; if that is wrong, pass encoding=."
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return text, [note] * is_guess


def _detected(data: bytes) -> str:
    if int(chardet.__version__.partition(".")[0]) < 7:
        raise ImportError(
            f"This session has loaded chardet {chardet.__version__}, and read_pairs needs 7. "
            "Restart it if you have just installed cfi_widgets, or pass encoding=."
        )
    name = chardet.detect(
        _STRAY_CONTROL.sub(b" ", data),
        include_encodings=_ENCODINGS,
        max_bytes=len(data) + 1,
        compat_names=False,
    )["encoding"]
    if name is None:
        raise ValueError(
            "it is not text. Pass a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file. If it is "
            "one, with many control characters in it, pass encoding=."
        )
    return name
