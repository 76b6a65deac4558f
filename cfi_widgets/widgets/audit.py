"""The widget for an audit: its traits and its messages."""

from dataclasses import replace

import traitlets

from cfi_widgets.results.audit.result import Audit
from cfi_widgets.views.audit import payload
from cfi_widgets.views.audit.export import audit_svg
from cfi_widgets.views.audit.view import SwappedText, audit_view, texts_of
from cfi_widgets.views.export import bundle, to_csv
from cfi_widgets.views.messages import Message, parse
from cfi_widgets.widgets.base import ReportWidget
from cfi_widgets.widgets.editor.operations import editor_traits, perform
from cfi_widgets.widgets.editor.requests import EditorRequest
from cfi_widgets.widgets.engine import Engine


class AuditWidget(ReportWidget):
    """Shows an audit's findings. A term opens its texts, and a text opens in the editor."""

    _esm = bundle("audit")
    _audit = traitlets.Dict().tag(sync=True)
    _chosen = traitlets.Dict().tag(sync=True)

    def __init__(self, audit: Audit, *, theme: str = "auto", engine: Engine | None) -> None:
        self.audit = audit
        """As it is shown: without the texts that were dismissed."""
        self._plot = audit_view(audit)
        self._choice = payload.Chosen(term=None, listed=None, text=None)
        super().__init__(theme, engine)

    def _result(self) -> Audit:
        return self.audit

    def _shown(self) -> dict[str, object]:
        return {"_audit": self._plot, "_chosen": self._choice, **editor_traits(self._session)}

    def _perform(self, message: Message) -> str | None:
        match request := parse(message, payload.AuditRequest | EditorRequest):
            case payload.Choose(term, text):
                self._choose(term, text)
            case payload.Dismiss(text):
                restored = replace(self.audit, dismissed=frozenset())
                self.audit = SwappedText(self.audit, text).dismissed() if text else restored
                self._plot = audit_view(self.audit)
                self._choose(self._choice["term"], None)
            case payload.EffectsFigure():
                return audit_svg(self.audit)
            case payload.EffectsTable():
                return to_csv(self.audit.effects)
            case _:
                return perform(self._session, request)
        return None

    def _choose(self, term: payload.TermKey | None, text: payload.TextKey | None) -> None:
        listed = None if term is None else texts_of(self.audit, *term)
        self._open(SwappedText(self.audit, text).pair if text else None)
        self._choice = payload.Chosen(term=term, listed=listed, text=text)
