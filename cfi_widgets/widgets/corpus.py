"""The widget for a corpus: its traits and its messages."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import traitlets

from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.text.diff import Diff, cut_into_pieces
from cfi_widgets.views.corpus.entries import MEANINGS, opened_text, row_link
from cfi_widgets.views.corpus.navigator import CorpusNavigator
from cfi_widgets.views.corpus.payload import (
    ChangeQuery,
    CorpusRequest,
    FlowFigure,
    Keep,
    LinesTable,
    Mark,
    Open,
    Opened,
    Revert,
    Reviewed,
    Revisions,
    StartReview,
    Step,
)
from cfi_widgets.views.export import bundle
from cfi_widgets.views.messages import Message, parse
from cfi_widgets.widgets.base import RequestWidget
from cfi_widgets.widgets.editor.history import State
from cfi_widgets.widgets.editor.operations import NOTHING_OPEN, editor_traits, perform
from cfi_widgets.widgets.editor.requests import EditorRequest
from cfi_widgets.widgets.editor.session import Session
from cfi_widgets.widgets.engine import Engine


class Review:
    """Its texts are fixed at the start, since a verdict may take a text out of the filters."""

    def __init__(self, corpus: Corpus, texts: Sequence[int]) -> None:
        if not texts:
            raise ValueError("The filters leave no text to review.")
        self.corpus_before = corpus
        self._texts = texts
        unmarked = (i for i, text in enumerate(texts) if corpus[text].verdict is None)
        self._place = next(unmarked, 0)

    @property
    def index(self) -> int:
        return self._texts[self._place]

    def step(self, by: int) -> None:
        self._place = max(0, min(self._place + by, len(self._texts) - 1))

    def shown(self, corpus: Corpus) -> Reviewed:
        explanation = corpus[self.index]
        return {
            "index": self.index,
            "row": str(explanation.row),
            "place": self._place,
            "total": len(self._texts),
            "marked": sum(corpus[text].verdict is not None for text in self._texts),
            "source": explanation.source,
            "target": explanation.target,
            "verdict": explanation.verdict,
            "judged": MEANINGS[replace(explanation, verdict=None).confirmed],
            "segments": _runs(explanation.diff),
        }


def _runs(diff: Diff) -> list[list[tuple[str | None, str]]]:
    segments: list[list[tuple[str | None, str]]] = [[] for _ in diff.original]
    for piece in cut_into_pieces(diff):
        run = (piece.old, piece.new) if piece.kind == "edit" else (None, piece.new or piece.old)
        segments[piece.segment].append(run)
    return segments


class Selection(NamedTuple):
    pair: dict[Hashable, str | float] | None
    """The chosen line of the g-CFI table."""
    rows: list[Hashable]
    """The rows of the texts behind it."""
    explanation: Explanation | None
    """The text that is open in the editor, with its draft."""


class CorpusWidget(RequestWidget):
    """A corpus in a notebook: its summed scores, and the texts behind each of them.

    `Explainer.show` returns one whose texts can be edited. In one that you build yourself there
    is no model, so texts can be marked but not edited.

    Args:
        corpus: What `Explainer.explain_corpus` or `load` returned.
        theme: "light", "dark", or "auto" to follow the page. It can be set later too.

    Example:
        >>> corpus.save("corpus.jsonl")
        >>> CorpusWidget(load("corpus.jsonl"))
    """

    _esm = bundle("corpus")
    _corpus = traitlets.Dict().tag(sync=True)
    _opened = traitlets.Dict().tag(sync=True)
    _work = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        corpus: Corpus,
        *,
        theme: str = "auto",
        _engine: Engine | None = None,
    ) -> None:
        if not isinstance(corpus, Corpus):
            raise TypeError(
                f"Expected a Corpus, not {type(corpus).__name__}. Pass what explain_corpus() or "
                "load() returned."
            )
        self._navigator = CorpusNavigator(corpus)
        self._given = corpus
        self._review: Review | None = None
        self._engine = _engine
        self._index: int | None = None
        self._sessions: dict[int, Session] = {}
        """That of the open text, and those that hold a draft."""
        super().__init__(theme)

    @property
    def corpus(self) -> Corpus:
        """The corpus with the edits that were kept, and the verdicts that were given."""
        return self._navigator.corpus

    @property
    def selection(self) -> Selection:
        """The chosen line as `pair`, the `rows` behind it, and the open text's `explanation`."""
        with self._lock:
            line, texts = self._navigator.chosen()
            rows = list(dict.fromkeys(self.corpus[index].row for index in texts))
            shown = self._session.latest if self._session else None
            return Selection(next(iter(line.to_dict("records")), None), rows, shown)

    def close(self) -> None:
        """Close every view, and let go of the model and the drafts. `corpus` remains."""
        if hasattr(self, "_navigator"):
            self._navigator, self._engine = CorpusNavigator(self.corpus), None
            self._index, self._sessions, self._review = None, {}, None
        super().close()

    def _result(self) -> Corpus:
        # Drawing a large corpus anew would slow down every key of a review.
        return self._review.corpus_before if self._review else self.corpus

    def _shown(self) -> dict[str, object]:
        opened: Opened | None = None
        if self._session:
            opened = opened_text(self.corpus, self._open_index(), self._session.state.explanation)
        work: Revisions = {
            "isChanged": self.corpus is not self._given,
            "drafts": [
                row_link(self.corpus, i) for i in sorted(self._sessions) if self._is_draft(i)
            ],
            "reviewable": len(self._navigator.texts),
            "review": self._review.shown(self.corpus) if self._review else None,
        }
        return {
            "_work": work,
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
            case StartReview(on):
                self._review = Review(self.corpus, self._navigator.texts.tolist()) if on else None
            case Step(by):
                if self._review:
                    self._review.step(by)
            case Mark(index, verdict):
                self._mark(index, verdict)
                if self._review and self._review.index == index and verdict is not None:
                    self._review.step(1)
            case _:
                return self._edit(request)
        return None

    def _edit(self, request: EditorRequest) -> str | None:
        session, index = self._session, self._index
        if session is None or index is None:
            return perform(None, request)
        before = session.state.explanation
        content = perform(session, request)
        after = session.state.explanation
        if not self._is_draft(index):
            # An undo may bring back the corpus's text with a verdict that is out of date.
            is_given = after.explains_the_same(before) and after.verdict != before.verdict
            self._mark(index, after.verdict if is_given else self.corpus[index].verdict)
        return content

    def _mark(self, index: int, verdict: bool | None) -> None:
        if self.corpus[index].verdict != verdict:
            self._navigator.show(self.corpus.with_verdict(index, verdict))
        session = self._sessions.get(index)
        if session and not self._is_draft(index) and session.state.explanation.verdict != verdict:
            session.set_verdict(verdict)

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
            engine = self._engine.resume(explanation) if self._engine else None
            sessions[index] = Session(explanation, engine)
        self._index, self._sessions = index, sessions

    def _keep(self, index: int) -> None:
        session, target = self._sessions[index], self.corpus.settings.get("target")
        if target not in (None, session.state.explanation.target):
            raise ValueError(
                f"Every row of this corpus has the target {target}. Choose it again first."
            )
        if self._is_draft(index) and not session.state.explanation.edits:
            raise ValueError("A text with no edit is no counterfactual. Change a word, or revert.")
        session.set_output(self.corpus.settings["output"])
        for method in self.corpus.settings["methods"]:
            session.add_method(method)
        session.score_now()
        if self._is_draft(index):
            self._navigator.show(self.corpus.with_explanation(index, session.latest))

    def _revert(self, index: int) -> None:
        row = self.corpus[index].row
        if not self._is_draft(index) and row in self.corpus.unedited:
            self._navigator.show(self.corpus.with_explanation(index, self.corpus.unedited[row]))
        # As one more step of the session, it can be undone.
        self._sessions[index].go_to(State.of(self.corpus[index]))
