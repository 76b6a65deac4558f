"""Give a live widget the jobs that it may ask for. It never sees a model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from cfi_widgets.generators.protocol import Generator
from cfi_widgets.generators.rewriter.generator import Rewriter
from cfi_widgets.generators.tigtec.generator import TIGTEC
from cfi_widgets.jobs.requests import Job
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.runs.default_methods import usable_methods
from cfi_widgets.runs.finder import Finder
from cfi_widgets.runs.options import Options
from cfi_widgets.runs.scorer import Scorer
from cfi_widgets.runs.setup import Setup
from cfi_widgets.runs.verifier import verify
from cfi_widgets.widgets.callbacks import Callbacks, Searcher, Settings

_BUILT_IN = (TIGTEC, Rewriter)
# All widgets of an explainer share these, so that a model is loaded once.
_others: WeakKeyDictionary[Generator, list[Generator]] = WeakKeyDictionary()


def callbacks_for(setup: Setup, scorer: Scorer) -> Callbacks:
    def under(settings: Settings, generator: Generator = setup.generator) -> Scorer:
        """The user can change the output and the unit. The passes serve them all."""
        return Scorer(scorer.passes, generator, Options.of(settings), scorer.judge)

    def find(
        generator: Generator,
        shown: Explanation,
        locked: Sequence[str],
        earlier: Sequence[Explanation],
    ) -> Job[Explanation]:
        finder = Finder(under({**shown.settings, "locked": locked}, generator))
        target = None if shown.target == shown.source else shown.target
        # Only the search knows the order of its edits, so TIGTEC-CFI cannot wait until after it.
        methods = ["tigtec"] if generator.has_steps else []
        return finder.find(shown.diff.original, target, methods, earlier)

    def findings(explanation: Explanation, passes: int | None) -> Job[Explanation]:
        verified = yield from verify(under(explanation.settings), explanation, passes)
        return replace(explanation, findings=verified.findings)

    generators = [setup.generator, *_others_beside(setup.generator)]
    return Callbacks(
        classes=setup.classifier.head.classes,
        methods=usable_methods(setup.classifier),
        tokenize=setup.classifier.tokenize,
        has_judge=scorer.judge is not None,
        predict=lambda diff, target, settings, notes: under(settings).predict(diff, target, notes),
        score=lambda explanation, methods: under(explanation.settings).score(explanation, methods),
        verify=findings,
        sparsify=lambda explanation: under(explanation.settings).sparsify(explanation),
        curve=scorer.curve,
        suggest=Finder(scorer).suggest,
        searchers=tuple(Searcher(_title(g), partial(find, g)) for g in generators),
    )


def _others_beside(own: Generator) -> list[Generator]:
    """The built-in generators that the user's is not, with the user's language models.

    Defaults are not passed on: each generator's own suit it best.
    """
    if own not in _others:
        plain: list[Generator] = [kind() for kind in _BUILT_IN]
        as_it_comes = next((g for g in plain if isinstance(own, type(g))), plain[0])
        were_chosen = own.models.sources != as_it_comes.models.sources
        _others[own] = [other for other in plain if not isinstance(own, type(other))]
        for other in _others[own]:
            if were_chosen or other.models.sources == own.models.sources:
                other.models = own.models
    return _others[own]


def _title(generator: Generator) -> str:
    return "Your function" if generator.title == "<lambda>" else generator.title
