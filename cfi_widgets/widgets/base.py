"""What all widgets share: a bundle, a reply to every request, and a copy for saved notebooks."""

import threading
from collections.abc import Callable
from typing import Any, Protocol
from uuid import uuid4

import anywidget
import traitlets
from IPython.display import display, update_display

from cfi_widgets.jobs.progress import in_notebook
from cfi_widgets.views.export import as_json
from cfi_widgets.views.messages import Message, Reply

_CAPTION = "The last result, as saved with the notebook. Run the cell to work on it."


class Showable(Protocol):
    def to_html(self) -> str: ...


class SavedCopy:
    """An output below each view of a widget. A live view hides it by its class, `name`.

    It cannot share the widget's output, since an update would draw the widget anew.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.version = 0
        """It lets a view see whether the updates arrive."""
        self._shown: Showable | None = None

    def add_to_cell(self, result: Showable) -> None:
        self._shown = result
        display(self._formats(result), raw=True, display_id=self.name)

    def keep_current(self, result: Showable) -> None:
        if self._shown is not None and self._shown is not result:
            self._shown, self.version = result, self.version + 1
            update_display(self._formats(result), raw=True, display_id=self.name)

    def _formats(self, result: Showable) -> dict[str, str]:
        classes = f"{self.name} cfi-version-{self.version}"
        html = f'<div class="{classes}">{result.to_html()}<small>{_CAPTION}</small></div>'
        return {"text/html": html, "text/plain": repr(result)}


_THEMES = ("auto", "light", "dark")


class RequestWidget(anywidget.AnyWidget):
    """A new kind sets `_esm = bundle(...)`, and gives `_shown`, `_perform` and `_result`."""

    theme = traitlets.Enum(_THEMES, default_value="auto").tag(sync=True)
    _view = traitlets.Dict().tag(sync=True)
    _activity = traitlets.Dict().tag(sync=True)
    # Layout, sorting and selection: the browser's own, kept here to survive a reload.
    _display = traitlets.Dict().tag(sync=True)
    # The request that was last begun. It tells slow work from a kernel that is gone.
    _heard = traitlets.Unicode().tag(sync=True)
    _copy_class = traitlets.Unicode().tag(sync=True)
    _copy_version = traitlets.Int().tag(sync=True)

    def __init__(self, theme: str) -> None:
        self._lock = threading.RLock()
        self._copy = SavedCopy(f"cfi-copy-{uuid4().hex}")
        traits = {"theme": check_theme(theme), "_copy_class": self._copy.name}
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
        self._copy.keep_current(self._result())
        self._copy_version = self._copy.version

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
        self._copy.add_to_cell(self._result())


def check_theme(theme: str) -> str:
    if theme not in _THEMES:
        raise ValueError(f"theme is {theme!r}. Pass one of {list(_THEMES)}.")
    return theme
