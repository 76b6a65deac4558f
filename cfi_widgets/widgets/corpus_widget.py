"""The widget for a corpus: its traits and its messages."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import traitlets

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.views.corpus.navigator import CorpusQuery
from cfi_widgets.widgets.base import RequestWidget
from cfi_widgets.widgets.callbacks import Callbacks
from cfi_widgets.widgets.operations import perform
from cfi_widgets.widgets.session import Session
from cfi_widgets.widgets.view import editor_traits


class Selection(NamedTuple):
    pair: dict[str, Any] | None
    """The chosen line of the g-CFI table."""
    rows: list[Hashable]
    """The rows of the texts behind it."""
    explanation: Explanation | None
    """The text that is open in the editor, with its draft."""


class CorpusWidget(RequestWidget):
    """Shows g-CFI. From `Explainer.show` its texts can be edited; built directly, they cannot."""

    _corpus = traitlets.Dict().tag(sync=True)
    _opened = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        corpus: Corpus,
        *,
        theme: str = "auto",
        _connect: Callable[[Explanation], Callbacks] | None = None,
    ) -> None:
        if not isinstance(corpus, Corpus):
            raise TypeError(
                f"Expected a Corpus, not {type(corpus).__name__}. Pass what explain_corpus() or "
                "load() returned."
            )
        self._browser = CorpusQuery(corpus)
        self._connect = _connect
        self._index: int | None = None
        self._sessions: dict[int, Session] = {}
        """That of the open text, and those that hold a draft."""
        super().__init__(theme)

    @property
    def corpus(self) -> Corpus:
        """The corpus with the edits that were kept."""
        return self._browser.corpus

    @property
    def selection(self) -> Selection:
        with self._lock:
            rows = [self.corpus[index].row for index in self._browser.selected_texts()]
            shown = None if self._index is None else self._sessions[self._index].latest
            return Selection(self._browser.selected_line(), list(dict.fromkeys(rows)), shown)

    def close(self) -> None:
        """Close every view, and let go of the model and the drafts. `corpus` remains."""
        if hasattr(self, "_browser"):
            self._browser, self._connect = CorpusQuery(self.corpus), None
            self._index, self._sessions = None, {}
        super().close()

    def _result(self) -> Corpus:
        return self.corpus

    def _shown(self) -> dict[str, Any]:
        index = self._index
        opened = {}
        if index is not None:
            row = self.corpus[index].row
            is_edited = row in self.corpus.unedited
            opened = {
                "index": index,
                "row": str(row),
                "draft": self._is_draft(index),
                "edited": is_edited,
            }
        editor = editor_traits(None if index is None else self._sessions[index])
        return {"_corpus": self._browser.view, "_opened": opened, **editor}

    def _perform(self, request: dict[str, Any]) -> object:
        match request["op"]:
            case "query":
                self._browser.change(request["changes"])
            case "csv":
                return self._browser.csv()
            case "flow":
                return self._browser.flow()
            case "open":
                self._open(request["index"])
            case _ if self._index is None:
                if request["op"] != "advance":
                    raise ValueError("No text is open. Choose one first.")
            case "keep":
                self._keep(self._index)
            case "revert":
                self._revert(self._index)
            case _:
                return perform(self._sessions[self._index], request)
        return None

    def _is_draft(self, index: int) -> bool:
        return not self._sessions[index].state.explanation.explains_the_same(self.corpus[index])

    def _open(self, index: int | None) -> None:
        sessions = {i: s for i, s in self._sessions.items() if i == index or self._is_draft(i)}
        if index is not None and index not in sessions:
            explanation = self.corpus[index]
            callbacks = self._connect(explanation) if self._connect else None
            sessions[index] = Session(explanation, callbacks)
        self._index, self._sessions = index, sessions

    def _keep(self, index: int) -> None:
        session, target = self._sessions[index], self.corpus.settings.get("target")
        if target not in (None, session.state.explanation.target):
            raise ValueError(
                f"Every row of this corpus has the target {target}. Choose it again first."
            )
        if self._is_draft(index) and not session.state.explanation.edits:
            raise ValueError("A text with no edit is no counterfactual. Change a word, or revert.")
        for method in self.corpus.settings["methods"]:
            session.add_method(method)
        session.score_now()
        if self._is_draft(index):
            self._browser.show(self.corpus.with_explanation(index, session.latest))

    def _revert(self, index: int) -> None:
        first = self.corpus.unedited.get(self.corpus[index].row, self.corpus[index])
        self._browser.show(self.corpus.with_explanation(index, first))
        self._sessions[index] = Session(first, self._sessions[index].callbacks)
