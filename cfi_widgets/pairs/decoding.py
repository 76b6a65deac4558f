"""Turn a text file's bytes into text, whichever way it was saved."""

import codecs
import re

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 200_000
# What Excel saves CSV in. Among all encodings, a rare one often wins by chance.
_LIKELY = [
    *(f"cp{page}" for page in range(1250, 1258)),
    "cp874",
    "cp932",
    "cp949",
    "cp950",
    "gb18030",
]
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text with Unix line ends, and a note if its encoding had to be guessed."""
    encoding = encoding or _declared(data)
    try:
        text, note = (data.decode(encoding), "") if encoding else _guessed(data)
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"it cannot be read as {encoding} ({error}). Pass encoding=.") from None
    if text[:_SAMPLE].count("\0") > 1 + len(text[:_SAMPLE]) // 1000:
        raise ValueError("it is not text. Pass a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file.")
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n"), note


def _declared(data: bytes) -> str | None:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return encoding
    # With no BOM, UTF-16 still shows by the zero in each character of its header.
    for encoding, zeros in (("utf-16-le", data[1:8:2]), ("utf-16-be", data[0:8:2])):
        if zeros == bytes(4):
            return encoding
    return None


def _guessed(data: bytes) -> tuple[str, str]:
    text = data.decode("utf-8", "surrogateescape")
    strays = _STRAY_BYTES.findall(text)
    if not strays:
        return text, ""
    encoding = "cp1252"
    # Western text has an odd byte here and there. Other scripts have whole words of them.
    if sum(map(len, strays)) > 1.5 * len(strays) and sum(map(len, strays)) > 8:
        from charset_normalizer import from_bytes

        sample = data[:_SAMPLE].rpartition(b"\n")[0] or data
        if best := from_bytes(sample, cp_isolation=_LIKELY).best():
            encoding, text = best.encoding, data.decode(best.encoding, "replace")
    text = _STRAY_BYTES.sub(
        lambda stray: stray[0].encode("utf-8", "surrogateescape").decode("cp1252", "replace"), text
    )
    return text, f"It is not UTF-8 and was read as {encoding}; if that is wrong, pass encoding=."
