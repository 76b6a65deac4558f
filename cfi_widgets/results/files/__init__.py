"""The files that results are saved as. `docs/file-format.md` describes them.

Each kind of result has a module here with `save` and `load`.
"""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from cfi_widgets.results.files.storage import FORMATS, read_header

if TYPE_CHECKING:
    from cfi_widgets.results.audit.result import Audit
    from cfi_widgets.results.comparison import Comparison
    from cfi_widgets.results.corpus import Corpus
    from cfi_widgets.results.diagnosis import Diagnosis
    from cfi_widgets.results.explanation import Explanation

    Saved = Explanation | Corpus | Audit | Diagnosis | Comparison


def load(path: str | os.PathLike[str]) -> Saved:
    """Read a result from a file. It needs no model.

    Args:
        path: A file that `save` wrote, or the checkpoint of a run, finished or not.

    Returns:
        The result that the file holds, such as an `Explanation`, a `Corpus` or an `Audit`.

    Example:
        >>> corpus.save("corpus.jsonl")
        >>> load("corpus.jsonl").global_cfi()
    """
    data = Path(path).expanduser().read_bytes()
    header = read_header(data, path)
    # Only now, since all but an explanation need pandas.
    module = import_module(f"{__name__}.{FORMATS[str(header['format'])]}")
    result: Saved = module.load(header, data, path)
    return result
