"""The widget for a diagnosis: its traits and its messages."""

import traitlets

from cfi_widgets.results.diagnosis import Diagnosis
from cfi_widgets.text.phrases import without
from cfi_widgets.views.diagnosis import payload
from cfi_widgets.views.diagnosis.export import diagnosis_svg, diagnosis_view, listed_cases
from cfi_widgets.views.export import as_json, bundle, to_csv
from cfi_widgets.views.messages import Message, parse
from cfi_widgets.widgets.base import Pair, ReportWidget
from cfi_widgets.widgets.editor.operations import editor_traits, perform
from cfi_widgets.widgets.editor.requests import EditorRequest
from cfi_widgets.widgets.engine import Engine


class DiagnosisWidget(ReportWidget):
    """Shows a diagnosis. A cause opens its texts, and a text opens in the editor."""

    _esm = bundle("diagnosis")
    _diagnosis = traitlets.Dict().tag(sync=True)
    _picked = traitlets.Dict().tag(sync=True)

    def __init__(self, diagnosis: Diagnosis, *, theme: str = "auto", engine: Engine | None) -> None:
        self.diagnosis = diagnosis
        self._cases = listed_cases(diagnosis)
        self._choice = payload.Picked(case=None, unticked=[])
        super().__init__(theme, engine)
        # It is large and never changes, so it stays out of what each request publishes.
        self._diagnosis = as_json(diagnosis_view(diagnosis))

    @property
    def phrases(self) -> list[str]:
        """The causes that are ticked, for `Diagnosis.neutralize`."""
        causes = enumerate(self.diagnosis.confirmed)
        return [cause.phrase for i, cause in causes if i not in self._choice["unticked"]]

    def _result(self) -> Diagnosis:
        return self.diagnosis

    def _shown(self) -> dict[str, object]:
        return {"_picked": self._choice, **editor_traits(self._session)}

    def _perform(self, message: Message) -> str | None:
        match request := parse(message, payload.DiagnosisRequest | EditorRequest):
            case payload.OpenCase(case):
                self._open(None if case is None else self._pair(case))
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

    def _pair(self, case: int) -> Pair:
        position, _, deletion = self._cases[case]
        row = self.diagnosis.tried[position]
        # Of several labels, the one that the model gets wrong with or without the deletion.
        said = (*row.wrong, *row.answers[deletion].wrong)[0]
        target = next((t for t in row.truth if f"not {t}" == said or f"not {said}" == t), None)
        return row.text, without(row.text, deletion), target or row.truth[0]
