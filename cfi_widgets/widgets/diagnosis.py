"""The widget for a diagnosis: its traits and its messages."""

import traitlets

from cfi_widgets.results.diagnosis import Diagnosis
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.phrases import without
from cfi_widgets.views.diagnosis import payload
from cfi_widgets.views.diagnosis.export import diagnosis_svg, diagnosis_view, listed_cases
from cfi_widgets.views.export import as_json, bundle, to_csv
from cfi_widgets.views.messages import Message, parse
from cfi_widgets.widgets.base import RequestWidget
from cfi_widgets.widgets.editor.operations import editor_traits, perform
from cfi_widgets.widgets.editor.requests import EditorRequest
from cfi_widgets.widgets.editor.session import Session
from cfi_widgets.widgets.engine import Engine


class DiagnosisWidget(RequestWidget):
    """Shows a diagnosis. A cause opens its texts, and a text opens in the editor."""

    _esm = bundle("diagnosis")
    _diagnosis = traitlets.Dict().tag(sync=True)
    _picked = traitlets.Dict().tag(sync=True)

    def __init__(self, diagnosis: Diagnosis, *, theme: str = "auto", engine: Engine | None) -> None:
        self.diagnosis = diagnosis
        self._engine = engine
        self._cases = listed_cases(diagnosis)
        self._choice = payload.Picked(case=None, unticked=[])
        self._session: Session | None = None
        self._edited: dict[int, Session] = {}
        """A text that the user has edited opens again as it was left."""
        super().__init__(theme)
        # It is large and never changes, so it stays out of what each request publishes.
        self._diagnosis = as_json(diagnosis_view(diagnosis))

    @property
    def phrases(self) -> list[str]:
        """The causes that are ticked, for `Diagnosis.neutralize`."""
        causes = enumerate(self.diagnosis.confirmed)
        return [cause.phrase for i, cause in causes if i not in self._choice["unticked"]]

    @property
    def explanation(self) -> Explanation | None:
        """That of the text which is open in the editor."""
        with self._lock:
            return self._session.latest if self._session else None

    def close(self) -> None:
        """Close every view, and let go of the model. `diagnosis` remains."""
        self._engine, self._session, self._edited = None, None, {}
        super().close()

    def _result(self) -> Diagnosis:
        return self.diagnosis

    def _shown(self) -> dict[str, object]:
        return {"_picked": self._choice, **editor_traits(self._session)}

    def _perform(self, message: Message) -> str | None:
        match request := parse(message, payload.DiagnosisRequest | EditorRequest):
            case payload.OpenCase(case):
                self._session = None if case is None else self._open(case)
                self._choice["case"] = case
            case payload.Untick(causes):
                self._choice["unticked"] = causes
            case payload.CausesFigure():
                return diagnosis_svg(self.diagnosis)
            case payload.ErrorsTable():
                return to_csv(self.diagnosis.errors)
            case _:
                return perform(self._session, request)
        return None

    def _open(self, case: int) -> Session | None:
        self._edited = {i: s for i, s in self._edited.items() if s.state is not s.history.first}
        if self._engine and case not in self._edited:
            position, _, deletion = self._cases[case]
            row = self.diagnosis.tried[position]
            # Of several labels, the one that the model gets wrong with or without the deletion.
            said = (*row.wrong, *row.answers[deletion].wrong)[0]
            target = next((t for t in row.truth if said == f"not {t}" or t == f"not {said}"), None)
            pair = row.text, without(row.text, deletion)
            self._edited[case] = Session.of_pair(self._engine, *pair, target or row.truth[0])
        return self._edited.get(case)
