"""Give each kind of result its live widget."""

from cfi_widgets.jobs.driver import finish
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.comparison import Comparison
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.runs.audit_run import check_same_model
from cfi_widgets.runs.default_methods import choose_methods
from cfi_widgets.runs.delivery import Delivery
from cfi_widgets.runs.finder import explain_pair
from cfi_widgets.runs.options import Options
from cfi_widgets.runs.setup import Setup
from cfi_widgets.text.segments import Segments
from cfi_widgets.widgets.audit_widget import AuditWidget
from cfi_widgets.widgets.callbacks import Callbacks
from cfi_widgets.widgets.comparison_widget import ComparisonWidget
from cfi_widgets.widgets.corpus_widget import CorpusWidget, editable_corpus
from cfi_widgets.widgets.explanation_widget import ExplanationWidget, editable_explanation
from cfi_widgets.wiring import callbacks_for

Result = Explanation | Corpus | Audit | Comparison
Widget = ExplanationWidget | CorpusWidget | AuditWidget | ComparisonWidget


def widget_for(
    result: Result, delivery: Delivery, theme: str, *, just_made: bool = False
) -> Widget:
    def connect(explanation: Explanation) -> Callbacks:
        return callbacks_for(delivery.setup, delivery.scorer_of(explanation, just_made=just_made))

    if isinstance(result, Explanation):
        return editable_explanation(result, connect(result), theme)
    if isinstance(result, Audit):
        return _audit_widget(result, delivery.setup, theme)
    if isinstance(result, Comparison):
        return ComparisonWidget(result, theme=theme)
    if result:
        delivery.scorer_of(result[0])  # Another model's corpus is refused now, not at a click.
    return editable_corpus(result, connect, theme)


def _audit_widget(audit: Audit, setup: Setup, theme: str) -> AuditWidget:
    def explain(
        original: Segments, variant: Segments, target: str = audit.target
    ) -> tuple[Explanation, Callbacks]:
        scorer = setup.scorer(Options())
        methods = choose_methods(None, setup.classifier, has_steps=False)
        job = explain_pair(scorer, original, variant, target, methods)
        return finish(scorer.billed(job)), callbacks_for(setup, scorer)

    check_same_model(audit, setup.classifier)
    return AuditWidget(audit, theme=theme, explain=explain)
