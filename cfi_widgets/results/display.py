"""The one door from results to views.

Views import results, so each view is imported only when it is called. That also keeps pandas away
from a reader of one explanation.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cfi_widgets.results.audit.result import Audit
    from cfi_widgets.results.comparison import Comparison
    from cfi_widgets.results.corpus import Corpus
    from cfi_widgets.results.explanation import Explanation
    from cfi_widgets.results.global_cfi import Grouping


def explanation_html(explanation: Explanation) -> str:
    from cfi_widgets.views.explanation.static_html import explanation_html

    return explanation_html(explanation)


def export_explanation(explanation: Explanation, path: str | os.PathLike[str], method: str) -> None:
    from cfi_widgets.views.explanation.export import export_explanation

    export_explanation(explanation, path, method)


def corpus_html(corpus: Corpus) -> str:
    from cfi_widgets.views.corpus.static_html import corpus_html

    return corpus_html(corpus)


def export_corpus(
    corpus: Corpus, path: str | os.PathLike[str], grouping: Grouping, *, of_edits: bool
) -> None:
    from cfi_widgets.views.corpus.export import export_corpus

    export_corpus(corpus, path, grouping, of_edits=of_edits)


def comparison_html(comparison: Comparison) -> str:
    from cfi_widgets.views.comparison.static_html import comparison_html

    return comparison_html(comparison)


def export_comparison(comparison: Comparison, path: str | os.PathLike[str], table: str) -> None:
    from cfi_widgets.views.comparison.export import export_comparison

    export_comparison(comparison, path, table)


def audit_html(audit: Audit) -> str:
    from cfi_widgets.views.audit.static_html import audit_html

    return audit_html(audit)


def export_audit(audit: Audit, path: str | os.PathLike[str]) -> None:
    from cfi_widgets.views.audit.export import export_audit

    export_audit(audit, path)
