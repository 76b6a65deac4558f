"""What both widgets share: the bundle, the editor's traits, and a reply to every request."""

import threading
from pathlib import Path
from typing import Any

import anywidget
import traitlets

_THEMES = ("auto", "light", "dark")


class RequestWidget(anywidget.AnyWidget):
    _esm = (Path(__file__).parent / "static" / "widget.js").read_text(encoding="utf-8")

    theme = traitlets.Enum(_THEMES, default_value="auto").tag(sync=True)
    _view = traitlets.Dict().tag(sync=True)
    _activity = traitlets.Dict().tag(sync=True)
    # Layout, sorting and selection: the browser's own, kept here to survive a reload.
    _display = traitlets.Dict().tag(sync=True)

    def __init__(self, theme: str) -> None:
        self._lock = threading.RLock()
        super().__init__(theme=check_theme(theme), **self._shown())
        self.on_msg(self._answer)

    def _shown(self) -> dict[str, Any]:
        """What the browser should show now."""
        raise NotImplementedError

    def _perform(self, request: dict[str, Any]) -> object:
        """Carry out a request. What it returns goes into the reply."""
        raise NotImplementedError

    def _result(self) -> Any:
        raise NotImplementedError

    def _publish(self) -> None:
        with self.hold_sync():
            for name, value in self._shown().items():
                setattr(self, name, value)

    def _answer(self, _widget: object, request: dict[str, Any], _buffers: object) -> None:
        # Some hosts drop what other threads send, and ipywidgets hides a handler's exception.
        # So all work happens here, and every request gets a reply.
        if not isinstance(request, dict) or "op" not in request:
            return
        reply = {"id": request.get("id")}
        try:
            with self._lock:
                try:
                    reply["content"] = self._perform(request)
                finally:
                    self._publish()
        except (ValueError, MemoryError) as error:
            reply["error"] = str(error)
        except (Exception, KeyboardInterrupt) as error:
            reply["error"] = f"{type(error).__name__}: {error}"
        self.send(reply)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Add static HTML, which shows where there is no kernel or no widget support."""
        bundle = super()._repr_mimebundle_(**kwargs)
        if bundle is not None:
            result = self._result()
            bundle[0].update({"text/html": result.to_html(), "text/plain": repr(result)})
        return bundle

    # ipywidgets 7 defines this, and IPython would prefer it to the bundle above.
    _ipython_display_ = None


def check_theme(theme: str) -> str:
    if theme not in _THEMES:
        raise ValueError(f"theme is {theme!r}. Pass one of {list(_THEMES)}.")
    return theme
