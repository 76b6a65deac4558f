"""The widget for a corpus: its traits and its messages."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import traitlets

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.views.corpus.entries import LineValues, opened_text
from cfi_widgets.views.corpus.navigator import CorpusNavigator
from cfi_widgets.views.corpus.payload import Opened
from cfi_widgets.widgets.base import RequestWidget, bundle
from cfi_widgets.widgets.callbacks import Callbacks
from cfi_widgets.widgets.corpus_requests import (
    ChangeQuery,
    CorpusRequest,
    FlowFigure,
    Keep,
    LinesTable,
    Open,
    Revert,
)
from cfi_widgets.widgets.editor.operations import NOTHING_OPEN, perform
from cfi_widgets.widgets.editor.requests import EditorRequest
from cfi_widgets.widgets.editor.session import Session
from cfi_widgets.widgets.editor.traits import editor_traits
from cfi_widgets.widgets.messages import Message, parse


class Selection(NamedTuple):
    pair: LineValues | None
    """The chosen line of the g-CFI table."""
    rows: list[Hashable]
    """The rows of the texts behind it."""
    explanation: Explanation | None
    """The text that is open in the editor, with its draft."""


class CorpusWidget(RequestWidget):
    """Shows g-CFI. From `Explainer.show` its texts can be edited; built directly, they cannot."""

    _esm = bundle("corpus")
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
        self._navigator = CorpusNavigator(corpus)
        self._connect = _connect
        self._index: int | None = None
        self._sessions: dict[int, Session] = {}
        """That of the open text, and those that hold a draft."""
        super().__init__(theme)

    @property
    def corpus(self) -> Corpus:
        """The corpus with the edits that were kept."""
        return self._navigator.corpus

    @property
    def selection(self) -> Selection:
        with self._lock:
            rows = [self.corpus[index].row for index in self._navigator.selected_texts()]
            shown = self._session.latest if self._session else None
            return Selection(self._navigator.selected_line(), list(dict.fromkeys(rows)), shown)

    def close(self) -> None:
        """Close every view, and let go of the model and the drafts. `corpus` remains."""
        if hasattr(self, "_navigator"):
            self._navigator, self._connect = CorpusNavigator(self.corpus), None
            self._index, self._sessions = None, {}
        super().close()

    def _result(self) -> Corpus:
        return self.corpus

    def _shown(self) -> dict[str, object]:
        opened: Opened | None = None
        if self._index is not None:
            opened = opened_text(self.corpus, self._index, draft=self._is_draft(self._index))
        return {
            "_corpus": self._navigator.view,
            "_opened": opened or {},
            **editor_traits(self._session),
        }

    def _perform(self, message: Message) -> str | None:
        request: CorpusRequest | EditorRequest = parse(message, CorpusRequest | EditorRequest)
        match request:
            case ChangeQuery(changes):
                self._navigator.change(changes)
            case LinesTable():
                return self._navigator.csv()
            case FlowFigure():
                return self._navigator.flow()
            case Open(index):
                self._open(index)
            case Keep():
                self._keep(self._open_index())
            case Revert():
                self._revert(self._open_index())
            case _:
                return perform(self._session, request)
        return None

    @property
    def _session(self) -> Session | None:
        return None if self._index is None else self._sessions[self._index]

    def _open_index(self) -> int:
        if self._index is None:
            raise ValueError(NOTHING_OPEN)
        return self._index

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
            self._navigator.show(self.corpus.with_explanation(index, session.latest))

    def _revert(self, index: int) -> None:
        first = self.corpus.unedited.get(self.corpus[index].row, self.corpus[index])
        self._navigator.show(self.corpus.with_explanation(index, first))
        self._sessions[index] = Session(first, self._sessions[index].callbacks)
