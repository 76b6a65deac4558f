"""The widget for an audit: its traits and its messages."""

from collections.abc import Callable

import traitlets

from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.segments import Segments
from cfi_widgets.views.audit.payload import Chosen
from cfi_widgets.views.audit.plot import audit_view
from cfi_widgets.views.audit.plot_svg import audit_svg
from cfi_widgets.views.audit.texts import Pair, TermOfAudit
from cfi_widgets.views.csv import to_csv
from cfi_widgets.widgets.audit_requests import AuditRequest, Choose, EffectsFigure, EffectsTable
from cfi_widgets.widgets.base import RequestWidget, bundle
from cfi_widgets.widgets.callbacks import Callbacks
from cfi_widgets.widgets.editor.operations import perform
from cfi_widgets.widgets.editor.requests import EditorRequest
from cfi_widgets.widgets.editor.session import Session
from cfi_widgets.widgets.editor.traits import editor_traits
from cfi_widgets.widgets.messages import Message, parse

Explain = Callable[[Segments, Segments, str], tuple[Explanation, Callbacks]]
"""From two variants of a text, and a target, to what an editor of them needs."""


class AuditWidget(RequestWidget):
    """Shows an audit's effects. A term opens its texts, and a text opens in the editor."""

    _esm = bundle("audit")
    _audit = traitlets.Dict().tag(sync=True)
    _chosen = traitlets.Dict().tag(sync=True)

    def __init__(self, audit: Audit, *, theme: str = "auto", explain: Explain | None) -> None:
        self.audit = audit
        self._explain = explain
        self._plot = audit_view(audit)
        self._choice = Chosen(term=None, text=None)
        self._session: Session | None = None
        self._edited: dict[Pair, Session] = {}
        """A text that the user has edited opens again as it was left."""
        super().__init__(theme)

    @property
    def explanation(self) -> Explanation | None:
        """That of the text which is open in the editor. Editing it leaves the audit as it is."""
        with self._lock:
            return self._session.latest if self._session else None

    def close(self) -> None:
        """Close every view, and let go of the model. `audit` remains."""
        self._explain, self._session, self._edited = None, None, {}
        super().close()

    def _result(self) -> Audit:
        return self.audit

    def _shown(self) -> dict[str, object]:
        return {"_audit": self._plot, "_chosen": self._choice, **editor_traits(self._session)}

    def _perform(self, message: Message) -> str | None:
        request: AuditRequest | EditorRequest = parse(message, AuditRequest | EditorRequest)
        match request:
            case Choose(term, text):
                self._choose(term, text)
                return None
            case EffectsFigure():
                return audit_svg(self.audit)
            case EffectsTable():
                return to_csv(self.audit.effects)
            case _:
                return perform(self._session, request)

    def _choose(self, line: int | None, text: int | None) -> None:
        term = None if line is None else TermOfAudit(self.audit, line)
        sessions = self._edited.items()
        self._edited = {pair: s for pair, s in sessions if s.state is not s.history.first}
        session = None
        if term and text is not None and self._explain:
            pair = term.pair(text)
            session = self._edited[pair] = self._edited.get(pair) or Session(*self._explain(*pair))
        self._session = session
        self._choice = Chosen(term=term.texts() if term else None, text=text if term else None)
