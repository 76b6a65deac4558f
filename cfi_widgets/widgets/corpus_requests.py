"""What the corpus view in the browser may ask for, besides what its editor does."""

from typing import Annotated

from cfi_widgets.views.corpus.payload import Query
from cfi_widgets.widgets.messages import Request, SomeFieldsOf


class ChangeQuery(Request, tag="query"):
    changes: Annotated[dict[str, object], SomeFieldsOf(Query)]


class Open(Request):
    index: int | None
    """None closes the text."""


class Keep(Request): ...


class Revert(Request):
    """Drops the draft, or where there is none, the kept edit."""


class StartReview(Request, tag="review"):
    on: bool


class Step(Request):
    by: int


class Mark(Request):
    index: int
    verdict: bool | None


class LinesTable(Request, tag="csv"): ...


class FlowFigure(Request, tag="flow"): ...


CorpusRequest = (
    ChangeQuery | Open | Keep | Revert | StartReview | Step | Mark | LinesTable | FlowFigure
)
