"""The widget for one explanation: its traits and its messages."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.segments import Text
from cfi_widgets.widgets.callbacks import Callbacks
from cfi_widgets.widgets.operations import perform
from cfi_widgets.widgets.session import Session
from cfi_widgets.widgets.view import activity_of, view_of

_THEMES = ("auto", "light", "dark")


class ExplanationWidget(anywidget.AnyWidget):
    """Shows an explanation. From `Explainer.show` it can be edited; built directly, it cannot."""

    _esm = (Path(__file__).parent / "static" / "widget.js").read_text(encoding="utf-8")

    theme = traitlets.Enum(_THEMES, default_value="auto").tag(sync=True)
    _view = traitlets.Dict().tag(sync=True)
    _activity = traitlets.Dict().tag(sync=True)
    # Layout, sorting and selection: the browser's own, kept here to survive a reload.
    _display = traitlets.Dict().tag(sync=True)

    def __init__(
        self, explanation: Explanation, *, theme: str = "auto", _callbacks: Callbacks | None = None
    ) -> None:
        if not isinstance(explanation, Explanation):
            raise TypeError(
                f"Expected an Explanation, not {type(explanation).__name__}. For texts, use "
                "Explainer().show(original, counterfactual)."
            )
        if theme not in _THEMES:
            raise ValueError(f"theme is {theme!r}. Pass one of {list(_THEMES)}.")
        self._session = session = Session(explanation, _callbacks)
        self._announced = explanation
        self._listeners: list[Callable[[Explanation], object]] = []
        super().__init__(theme=theme, _view=view_of(session), _activity=activity_of(session))
        self.on_msg(self._answer)

    @property
    def explanation(self) -> Explanation:
        """The latest fully scored result."""
        return self._session.latest

    @property
    def counterfactual(self) -> Text:
        """The text that is shown. Setting it returns once the new text is scored."""
        return self._session.state.explanation.counterfactual

    @counterfactual.setter
    def counterfactual(self, text: Text) -> None:
        with self._session.lock:
            self._session.rewrite(text)
            self._publish()
            self._session.score_now()
            self._publish()

    def on_rescore(
        self, callback: Callable[[Explanation], object], *, remove: bool = False
    ) -> None:
        """Call `callback` once with each new fully scored explanation."""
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

    def _answer(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        # Some hosts drop what other threads send, and ipywidgets hides a handler's exception.
        # So all work happens here, and every request gets a reply.
        if not isinstance(request, dict) or "op" not in request:
            return
        reply = {"id": request.get("id")}
        try:
            with self._session.lock:
                try:
                    perform(self._session, request)
                finally:
                    self._publish()
        except (ValueError, MemoryError) as error:
            reply["error"] = str(error)
        except (Exception, KeyboardInterrupt) as error:
            reply["error"] = f"{type(error).__name__}: {error}"
        self.send(reply)

    def _publish(self) -> None:
        with self.hold_sync():
            self._view, self._activity = view_of(self._session), activity_of(self._session)
        if self._announced is self.explanation:
            return
        self._announced = explanation = self.explanation
        errors = []
        for listener in self._listeners:
            try:
                listener(explanation)
            except Exception as error:
                errors.append(error)
        if errors:
            raise RuntimeError(f"An on_rescore callback failed: {errors[0]!r}") from errors[0]

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Add static HTML, which shows where there is no kernel or no widget support."""
        bundle = super()._repr_mimebundle_(**kwargs)
        if bundle is not None:
            bundle[0].update(
                {"text/html": self.explanation.to_html(), "text/plain": repr(self.explanation)}
            )
        return bundle

    # ipywidgets 7 defines this, and IPython would prefer it to the bundle above.
    _ipython_display_ = None
