"""See which edits of a counterfactual made a text classifier change its mind."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.files import load

if TYPE_CHECKING:
    from cfi_widgets.explainer import Explainer
    from cfi_widgets.generation.tigtec import TIGTEC
    from cfi_widgets.widgets.explanation import ExplanationWidget

__all__ = ["TIGTEC", "Explainer", "Explanation", "ExplanationWidget", "load"]

# These import torch or ipywidgets, which a reader of saved results should not wait for.
_LAZY = {
    "Explainer": "cfi_widgets.explainer",
    "ExplanationWidget": "cfi_widgets.widgets.explanation",
    "TIGTEC": "cfi_widgets.generation.tigtec",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
