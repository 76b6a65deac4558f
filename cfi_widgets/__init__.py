"""See which edits of a counterfactual made a text classifier change its mind."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.files import load
from cfi_widgets.warn import (
    CFIWarning,
    ConvergenceWarning,
    DataWarning,
    ModelWarning,
    TruncationWarning,
)

if TYPE_CHECKING:
    from cfi_widgets.classifiers.prompted.definition import Prompted
    from cfi_widgets.explainer import Explainer
    from cfi_widgets.generators.llm import LLMRewriter
    from cfi_widgets.generators.rewriter.generator import Rewriter
    from cfi_widgets.generators.tigtec.generator import TIGTEC
    from cfi_widgets.pairs.read import read_pairs
    from cfi_widgets.results.audit.result import Audit
    from cfi_widgets.results.comparison import compare
    from cfi_widgets.results.corpus import Corpus
    from cfi_widgets.results.diagnosis import Diagnosis
    from cfi_widgets.widgets.corpus import CorpusWidget
    from cfi_widgets.widgets.explanation import ExplanationWidget

__all__ = [
    "TIGTEC",
    "Audit",
    "CFIWarning",
    "ConvergenceWarning",
    "Corpus",
    "CorpusWidget",
    "DataWarning",
    "Diagnosis",
    "Explainer",
    "Explanation",
    "ExplanationWidget",
    "LLMRewriter",
    "ModelWarning",
    "Prompted",
    "Rewriter",
    "TruncationWarning",
    "compare",
    "load",
    "read_pairs",
]

# These import torch, pandas or ipywidgets, which a reader of saved results should not wait for.
_LAZY = {
    "Audit": "cfi_widgets.results.audit.result",
    "Corpus": "cfi_widgets.results.corpus",
    "CorpusWidget": "cfi_widgets.widgets.corpus",
    "Diagnosis": "cfi_widgets.results.diagnosis",
    "compare": "cfi_widgets.results.comparison",
    "read_pairs": "cfi_widgets.pairs.read",
    "Explainer": "cfi_widgets.explainer",
    "ExplanationWidget": "cfi_widgets.widgets.explanation",
    "LLMRewriter": "cfi_widgets.generators.llm",
    "Prompted": "cfi_widgets.classifiers.prompted.definition",
    "Rewriter": "cfi_widgets.generators.rewriter.generator",
    "TIGTEC": "cfi_widgets.generators.tigtec.generator",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
