"""Write a result in the form that a file's suffix asks for."""

import os
from collections.abc import Callable
from pathlib import Path

from cfi_widgets.results.storage import write_atomically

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
