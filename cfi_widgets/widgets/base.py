"""What all widgets share: a bundle, the editor's traits, and a reply to every request."""

import threading
from pathlib import Path
from typing import Any, Protocol

import anywidget
import traitlets

from cfi_widgets.views.serialising import as_json
from cfi_widgets.widgets.messages import Message, Reply

_THEMES = ("auto", "light", "dark")


class Showable(Protocol):
    def to_html(self) -> str: ...


def bundle(name: str) -> str:
    """The module that is built from `js/src/<name>/widget.ts`."""
    return (Path(__file__).parent / "static" / f"{name}.js").read_text(encoding="utf-8")


class RequestWidget(anywidget.AnyWidget):
    """A new kind sets `_esm = bundle(...)`, and gives `_shown`, `_perform` and `_result`."""

    theme = traitlets.Enum(_THEMES, default_value="auto").tag(sync=True)
    _view = traitlets.Dict().tag(sync=True)
    _activity = traitlets.Dict().tag(sync=True)
    # Layout, sorting and selection: the browser's own, kept here to survive a reload.
    _display = traitlets.Dict().tag(sync=True)

    def __init__(self, theme: str) -> None:
        self._lock = threading.RLock()
        super().__init__(theme=check_theme(theme), **as_json(self._shown()))
        self.on_msg(self._answer)

    def _shown(self) -> dict[str, object]:
        """What the browser should show now: a payload for each trait."""
        raise NotImplementedError

    def _perform(self, message: Message) -> str | None:
        """Carry out a request. What it returns goes into the reply."""
        raise NotImplementedError

    def _result(self) -> Showable:
        raise NotImplementedError

    def _publish(self) -> None:
        with self.hold_sync():
            for name, value in as_json(self._shown()).items():
                setattr(self, name, value)

    def _answer(self, _widget: object, message: object, _buffers: object) -> None:
        # Some hosts drop what other threads send, and ipywidgets hides a handler's exception.
        # So all work happens here, and every request gets a reply.
        if not isinstance(message, dict) or "op" not in message:
            return
        reply: Reply = {"id": message.get("id")}
        try:
            with self._lock:
                try:
                    reply["content"] = self._perform(message)
                finally:
                    self._publish()
        except (ValueError, MemoryError) as error:
            reply["error"] = str(error)
        except (Exception, KeyboardInterrupt) as error:
            reply["error"] = f"{type(error).__name__}: {error}"
        self.send(reply)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Add static HTML, which shows where there is no kernel or no widget support."""
        formats = super()._repr_mimebundle_(**kwargs)
        if formats is not None:
            result = self._result()
            formats[0].update({"text/html": result.to_html(), "text/plain": repr(result)})
        return formats

    # ipywidgets 7 defines this, and IPython would prefer it to the method above.
    _ipython_display_ = None


def check_theme(theme: str) -> str:
    if theme not in _THEMES:
        raise ValueError(f"theme is {theme!r}. Pass one of {list(_THEMES)}.")
    return theme
