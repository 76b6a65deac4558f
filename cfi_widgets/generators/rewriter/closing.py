"""Read a turned review as a whole, and see to it that its verdict is plain.

Every passage can pass on its own while the whole leaves a reader in doubt: one sentence outweighs
the rest, or none is left that gives an opinion.
"""

from collections.abc import Sequence

from cfi_widgets.generators.rewriter import passages
from cfi_widgets.generators.rewriter.clauses import Clause
from cfi_widgets.generators.rewriter.draft import Draft
from cfi_widgets.generators.rewriter.second_opinion import SecondOpinion
from cfi_widgets.generators.rewriter.verdicts import Verdicts
from cfi_widgets.jobs.requests import Job

# In nats of the second opinion on the whole.
_CONVINCING, _DOUBTFUL = 2.0, 1.5
_LEAST_GAIN = 0.8
_MOST_LOST = 0.5
# The masked model reads only the end of a long text.
_PASSAGES_READ = 8


class Closer:
    def __init__(self, draft: Draft, opinion: SecondOpinion, verdicts: Verdicts) -> None:
        self._draft = draft
        self._opinion = opinion
        self._verdicts = verdicts

    def is_convinced(self) -> Job[bool]:
        (conviction,) = yield from self._convictions([self._draft])
        return conviction >= _CONVINCING

    def run(self, suspects: Sequence[Clause]) -> Job[None]:
        """`suspects` are the passages that may be cut."""
        (conviction,) = yield from self._convictions([self._draft])
        while conviction < _CONVINCING:
            cuts = (passages.cut(self._draft, s, most_lost=_MOST_LOST) for s in suspects)
            drafts = [
                self._draft.having([*self._draft.outside(cut), cut])
                for cut in cuts
                if cut and cut not in self._draft.changes
            ][-_PASSAGES_READ:]
            after = yield from self._convictions(drafts)
            if max(after, default=conviction) - conviction < _LEAST_GAIN:
                break
            conviction = max(after)
            self._draft.changes = drafts[after.index(conviction)].changes
        if conviction < _DOUBTFUL and (sentence := (yield from self._verdicts.closing_sentence())):
            self._draft.changes += passages.postscript(self._draft, sentence)

    def _convictions(self, drafts: Sequence[Draft]) -> Job[list[float]]:
        return self._opinion.convictions([draft.text()[0] for draft in drafts])
