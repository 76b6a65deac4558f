"""Give a live widget the jobs that it may ask for. It never sees a model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cfi_widgets.runs.default_methods import usable_methods
from cfi_widgets.runs.finder import Finder
from cfi_widgets.runs.scorer import Scorer
from cfi_widgets.runs.setup import Setup
from cfi_widgets.widgets.callbacks import Callbacks


def callbacks_for(setup: Setup, scorer: Scorer) -> Callbacks:
    def find(locked: Sequence[str], *arguments: Any) -> Any:
        options = replace(scorer.options, locked=tuple(locked))
        return Finder(setup.scorer(options, scorer.passes)).find(*arguments)

    return Callbacks(
        classes=setup.classifier.head.classes,
        methods=usable_methods(setup.classifier),
        tokenize=setup.classifier.tokenize,
        predict=scorer.predict,
        score=scorer.score,
        sparsify=scorer.sparsify,
        curve=scorer.curve,
        suggest=Finder(scorer).suggest,
        find=find,
    )
