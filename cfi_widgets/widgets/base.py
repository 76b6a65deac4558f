"""What all widgets share: a bundle, a reply to every request, and a copy for saved notebooks."""

import threading
from collections.abc import Callable
from typing import Any, Protocol
from uuid import uuid4

import anywidget
import traitlets
from IPython.display import display, update_display

from cfi_widgets.jobs.progress import in_notebook
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.segments import Segments
from cfi_widgets.views.export import as_json
from cfi_widgets.views.messages import Message, Reply
from cfi_widgets.widgets.editor.session import Session
from cfi_widgets.widgets.engine import Engine

_CAPTION = "The last result, as saved with the notebook. Run the cell to work on it."
_THEMES = ("auto", "light", "dark")


class Showable(Protocol):
    def to_html(self) -> str: ...


class RequestWidget(anywidget.AnyWidget):
    """A new kind sets `_esm = bundle(...)`, and gives `_shown`, `_perform` and `_result`."""

    theme = traitlets.Enum(_THEMES, default_value="auto").tag(sync=True)
    _view = traitlets.Dict().tag(sync=True)
    _activity = traitlets.Dict().tag(sync=True)
    # Layout, sorting and selection: the browser's own, kept here to survive a reload.
    _display = traitlets.Dict().tag(sync=True)
    # The request that was last begun. It tells slow work from a kernel that is gone.
    _heard = traitlets.Unicode().tag(sync=True)
    _id = traitlets.Unicode().tag(sync=True)
    # The static copy below each view, which a live view hides. It has an output of its own, since
    # an update would draw the widget anew. After a reload, the browser writes it there itself.
    _copy = traitlets.Dict().tag(sync=True)

    def __init__(self, theme: str) -> None:
        self._lock = threading.RLock()
        self._copied: Showable | None = None
        name = uuid4().hex
        traits = {"theme": check_theme(theme), "model_id": name, "_id": name}
        super().__init__(**traits, **as_json(self._shown()))
        self.on_msg(self._answer)

    def _shown(self) -> dict[str, object]:
        """What the browser should show now: a payload for each trait."""
        raise NotImplementedError

    def _perform(self, message: Message) -> str | None:
        """Carry out a request. What it returns goes into the reply."""
        raise NotImplementedError

    def _result(self) -> Showable:
        """What a saved notebook shows. It is the same object until it changes."""
        raise NotImplementedError

    def _publish(self) -> None:
        with self.hold_sync():
            for name, value in as_json(self._shown()).items():
                setattr(self, name, value)
        if self._copied is not None and self._copied is not self._result():
            self._send_copy(update_display)

    def _send_copy(self, send: Callable[..., object]) -> None:
        """Its version lets a view see whether the updates arrive."""
        self._copied = result = self._result()
        name, version = f"cfi-copy-{self._id}", self._copy.get("version", -1) + 1
        body = f"{result.to_html()}<small>{_CAPTION}</small>"
        html = f'<div class="{name} cfi-version-{version}">{body}</div>'
        data = {"text/html": html, "text/plain": repr(result)}
        send(data, raw=True, display_id=name)
        self._copy = {"version": version, "data": data}

    def _answer(self, _widget: object, message: object, _buffers: object) -> None:
        # Some hosts drop what other threads send, and ipywidgets hides a handler's exception.
        # So all work happens here, and every request gets a reply.
        if not isinstance(message, dict) or "op" not in message:
            return
        reply: Reply = {"id": message.get("id")}
        self._heard = str(reply["id"])
        try:
            with self._lock:
                try:
                    reply["content"] = self._perform(message)
                finally:
                    self._publish()
        except (ValueError, MemoryError) as error:
            reply["error"] = str(error)
        except KeyboardInterrupt:
            reply["error"] = ""  # It was not carried out, and the user knows why.
        except Exception as error:
            reply["error"] = f"{type(error).__name__}: {error}"
        self.send(reply)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """Add static HTML, which shows where there is no kernel or no widget support."""
        formats = super()._repr_mimebundle_(**kwargs)
        if formats is not None:
            result = self._result()
            formats[0].update({"text/html": result.to_html(), "text/plain": repr(result)})
        return formats

    @property
    def _ipython_display_(self) -> Callable[[], None] | None:
        """IPython prefers this to the method above, unless it is None."""
        return self._display_with_copy if in_notebook() and self.comm is not None else None

    @_ipython_display_.setter
    def _ipython_display_(self, _none: None) -> None:
        """ipywidgets 7, which Colab has, assigns None in `close`."""

    def _display_with_copy(self) -> None:
        if formats := super()._repr_mimebundle_():
            # Any text here would go out of date, and nbconvert would show it above the copy.
            data, metadata = {**formats[0], "text/plain": ""}, formats[1]
            display(data, metadata=metadata, raw=True)
        self._send_copy(display)


Pair = tuple[Segments, Segments, str]
"""An original, a counterfactual and a target."""


class ReportWidget(RequestWidget):
    """A report whose texts open in the editor, one at a time."""

    def __init__(self, theme: str, engine: Engine | None) -> None:
        self._engine = engine
        self._session: Session | None = None
        self._edited: dict[Pair, Session] = {}
        """A text that the user has edited opens again as it was left."""
        super().__init__(theme)

    @property
    def explanation(self) -> Explanation | None:
        """That of the text which is open in the editor. Editing it leaves the report as it is."""
        with self._lock:
            return self._session.latest if self._session else None

    def close(self) -> None:
        """Close every view, and let go of the model. The report remains."""
        self._engine, self._session, self._edited = None, None, {}
        super().close()

    def _open(self, pair: Pair | None) -> None:
        self._edited = {p: s for p, s in self._edited.items() if s.state is not s.history.first}
        if pair and self._engine and pair not in self._edited:
            self._edited[pair] = Session.of_pair(self._engine, *pair)
        self._session = self._edited.get(pair) if pair else None


def check_theme(theme: str) -> str:
    if theme not in _THEMES:
        raise ValueError(f"theme is {theme!r}. Pass one of {list(_THEMES)}.")
    return theme
