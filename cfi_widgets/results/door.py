"""The one door from a result to its views and its file.

Those import the results, so each is imported only when it is called, by the result's `kind`. That
also keeps pandas away from a reader of one explanation.
"""

import os
from importlib import import_module


def to_html(kind: str, result: object) -> str:
    html: str = import_module(f"cfi_widgets.views.{kind}.export").to_html(result)
    return html


def export(kind: str, result: object, path: str | os.PathLike[str], **options: object) -> None:
    import_module(f"cfi_widgets.views.{kind}.export").export(result, path, **options)


def save(kind: str, result: object, path: str | os.PathLike[str]) -> None:
    import_module(f"cfi_widgets.results.files.{kind}").save(result, path)
