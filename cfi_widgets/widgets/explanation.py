"""The widget for one explanation: its traits, its messages, and its preview."""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from contextvars import copy_context
from typing import Any, Self

import traitlets
from IPython.display import display

from cfi_widgets.jobs.progress import in_notebook
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.segments import Text
from cfi_widgets.views.explanation.view import Draft, editor_view
from cfi_widgets.views.export import as_json, bundle
from cfi_widgets.views.messages import Message, parse
from cfi_widgets.widgets.base import RequestWidget
from cfi_widgets.widgets.editor.operations import editor_traits, perform
from cfi_widgets.widgets.editor.requests import Activity, EditorRequest, Task
from cfi_widgets.widgets.editor.session import Session
from cfi_widgets.widgets.engine import Engine

_LONGEST_PRINT = 10_000
_QUIET_SECONDS = 0.4


class ExplanationWidget(RequestWidget):
    """The editor: one explanation in a notebook.

    `Explainer.show` returns one that re-scores the text as you edit it. One that you build
    yourself has no model, and is read-only.

    Args:
        explanation: What `Explainer.explain` or `load` returned.
        theme: "light", "dark", or "auto" to follow the page. It can be set later too.

    Example:
        >>> explanation.save("explanation.json")
        >>> ExplanationWidget(load("explanation.json"))
    """

    _esm = bundle("editor")
    _printed = traitlets.Unicode().tag(sync=True)

    def __init__(
        self, explanation: Explanation, *, theme: str = "auto", _engine: Engine | None = None
    ) -> None:
        if not isinstance(explanation, Explanation):
            raise TypeError(
                f"Expected an Explanation, not {type(explanation).__name__}. For texts, use "
                "Explainer().show(original, counterfactual)."
            )
        self._session = Session(explanation, _engine)
        self._announced = _scoring_of(explanation)
        self._listeners: list[Callable[[Explanation], object]] = []
        super().__init__(theme)

    @property
    def explanation(self) -> Explanation:
        """The latest fully scored result. It gains `findings` once the editor has them."""
        return self._session.latest

    @property
    def counterfactual(self) -> Text:
        """The text that is shown. Setting it returns once the new text is scored."""
        return self._session.state.explanation.counterfactual

    @counterfactual.setter
    def counterfactual(self, text: Text) -> None:
        with self._lock:
            self._session.rewrite(text)
            super()._publish()
            self._session.score_now()
            super()._publish()
            self._announce()

    def on_rescore(
        self, callback: Callable[[Explanation], object], *, remove: bool = False
    ) -> None:
        """Call `callback` once with each new fully scored explanation.

        What it prints after an edit in the browser shows at the foot of the widget.

        Args:
            callback: A function of one `Explanation`.
            remove: Stop calling it instead.

        Example:
            >>> widget.on_rescore(lambda explanation: print(explanation.scores))
        """
        if not callable(callback):
            raise TypeError(f"{callback!r} is not callable. Pass a function of one explanation.")
        self._listeners = [other for other in self._listeners if other != callback]
        if not remove:
            self._listeners.append(callback)

    def close(self) -> None:
        """Close every view, and let go of the model and the history. `explanation` remains."""
        if hasattr(self, "_session"):
            self._session, self._listeners = Session(self.explanation, None), []
        super().close()

    def _result(self) -> Explanation:
        return self.explanation

    def _shown(self) -> dict[str, object]:
        return editor_traits(self._session)

    def _perform(self, message: Message) -> str | None:
        return perform(self._session, parse(message, EditorRequest))

    def _publish(self) -> None:
        super()._publish()
        if self._announced == _scoring_of(self.explanation):
            return
        printed: list[str] = []
        try:
            with redirect_stdout(_Recorder(printed)):
                self._announce()
        finally:
            self._printed = "".join(printed)[-_LONGEST_PRINT:]

    def _announce(self) -> None:
        explanation = self.explanation
        if self._announced == _scoring_of(explanation):
            return
        self._announced, self._printed = _scoring_of(explanation), ""
        errors = []
        for listener in self._listeners:
            try:
                listener(explanation)
            except Exception as error:
                errors.append(error)
        if errors:
            raise RuntimeError(f"An on_rescore callback failed: {errors[0]!r}") from errors[0]


def _scoring_of(explanation: Explanation) -> object:
    """What makes a result new to a listener. Findings and verdicts do not."""
    return explanation.diff, explanation.target, explanation.settings["output"], explanation.scores


class _Recorder:
    """Passes everything on, since a cell may be printing at the same time in another thread."""

    def __init__(self, record: list[str]) -> None:
        self._record, self._stream, self._thread = record, sys.stdout, threading.get_ident()

    def write(self, text: str) -> int:
        if threading.get_ident() == self._thread:
            self._record.append(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class Preview:
    """A read-only editor that stands in the cell while a slow `show` is still scoring.

    `show` itself returns only with final scores, so its errors and warnings come from the call,
    and the model is not used later, when it may have changed.
    """

    def __init__(self, theme: str) -> None:
        self._theme = theme
        self._latest: tuple[Draft, str] | None = None
        self._widget: ExplanationWidget | None = None
        self._is_due = False
        self._lock = threading.Lock()
        # One pass may take long, so a timer ends the wait. The context tells Jupyter the cell.
        self._timer = threading.Timer(_QUIET_SECONDS, copy_context().run, [self._fall_due])

    def __enter__(self) -> Self:
        if in_notebook():
            self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        with self._lock:
            self._latest = None
            if self._widget:
                self._output.update({"text/html": "", "text/plain": ""}, raw=True)
                self._widget.close()

    def watch(self, job: Job[Any], so_far: Explanation, methods: Sequence[str]) -> Job[Any]:
        columns = tuple(dict.fromkeys([*so_far.scores, *methods]))
        next_one = [method for method in methods if method not in so_far.scores][:1]
        try:
            request = next(job)
            while True:
                estimate = request.provisional
                scores = {} if estimate is None else dict.fromkeys(next_one, estimate)
                self._latest = Draft(so_far.diff, columns, so_far, scores), request.stage
                self._draw()
                request = job.send((yield request))
        except StopIteration as stop:
            return stop.value

    def _fall_due(self) -> None:
        self._is_due = True
        self._draw()

    def _draw(self) -> None:
        with self._lock:
            if not (self._is_due and self._latest):
                return
            draft, stage = self._latest
            widget = self._widget or ExplanationWidget(draft.earlier, theme=self._theme)
            task = Task(stage=stage, passes=0, asked=False)
            with widget.hold_sync():
                widget._view = as_json(editor_view(draft.earlier, draft))
                widget._activity = as_json(Activity(working=False, task=task))
            if not self._widget:
                data, metadata = widget._repr_mimebundle_()
                self._output = display(data, metadata=metadata, raw=True, display_id=True)
                self._widget = widget
