"""The files that a result is exported as: an offline page, a figure, or CSV with no formula."""

import base64
import csv
import gzip
import hashlib
import json
import os
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from cfi_widgets.results.files.storage import write_atomically

if TYPE_CHECKING:
    import pandas as pd

_Make = Callable[[], str]


def write_by_suffix(path: str | os.PathLike[str], *, html: _Make, svg: _Make, csv: _Make) -> None:
    # The BOM tells Excel that the file is UTF-8.
    makers: dict[str, _Make] = {".html": html, ".svg": svg, ".csv": lambda: "\ufeff" + csv()}
    suffix = Path(path).suffix.lower()
    if suffix not in makers:
        raise ValueError(
            f"Cannot export to {path}. Name an .html, .svg or .csv file, or use save(). For a PNG, "
            "use the widget's button."
        )
    write_atomically(path, makers[suffix]())


def to_csv(frame: "pd.DataFrame") -> str:
    frame = frame.reset_index(drop=frame.index.name is None)
    # Quoting every text keeps a ";" inside one from starting a cell in a European Excel.
    safe = frame.map(_inert).rename(columns=_inert)
    return safe.to_csv(index=False, lineterminator="\r\n", quoting=csv.QUOTE_NONNUMERIC)


def _inert(cell: object) -> object:
    """Spreadsheets run a cell that starts like a formula, and show one with a quote as text."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def as_json(payload: object) -> Any:
    # A warning is a subclass of str, and a user's model or table may have left NumPy's scalars.
    return msgspec.to_builtins(
        payload, enc_hook=lambda v: str(v) if isinstance(v, str) else v.item()
    )


_PAGE = """<!DOCTYPE html>
<html lang="en" data-cfi-page>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<style>
body {{ max-width: 1100px; margin: 16px auto; padding: 0 8px; background: #fff; color: #1f2430 }}
@media (prefers-color-scheme: dark) {{ body {{ background: #111318; color: #f1f3f7 }} }}
</style>
</head>
<body>
<main>{static}</main>
<script id="content" type="text/plain">{content}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def bundle(view: str) -> str:
    """The module that is built from `js/src/<view>/index.ts`, for its widget and its page alike."""
    return (Path(__file__).parent / "static" / f"{view}.js").read_text(encoding="utf-8")


def page(view: str, title: str, static: str, content: object) -> str:
    """The view's bundle draws `content`.

    The HTML of `static` stays where scripts do not run, as in a mail preview.
    """
    script = bundle(view)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    # In base 64, no text of the user's can end the element that holds it.
    data = json.dumps(as_json(content), separators=(",", ":"), allow_nan=False).encode()
    return _PAGE.format(
        policy=f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'",
        title=escape(title),
        static=static,
        content=base64.b64encode(gzip.compress(data, 6, mtime=0)).decode(),
        script=script,
    )
