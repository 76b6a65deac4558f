"""A static copy of a widget's result, which a saved notebook keeps when the widget is gone."""

from typing import Protocol

from IPython.display import display, update_display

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
