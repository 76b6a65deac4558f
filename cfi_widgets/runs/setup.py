"""The models that an explainer works with, and how another process gets its own."""

import copy
from dataclasses import dataclass, replace
from typing import Any

from cfi_widgets.classifiers.deployment import Deployment
from cfi_widgets.classifiers.loading import load_classifier
from cfi_widgets.classifiers.pass_cache import PassCache
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.generators.protocol import Generator
from cfi_widgets.runs.options import Options
from cfi_widgets.runs.scorer import Scorer


class Loaded:
    """A classifier that is pickled and copied as what it was loaded from."""

    def __init__(self, model: Any, tokenizer: Any, deployment: Deployment) -> None:
        self.classifier = load_classifier(model, tokenizer, deployment)
        self._sources = model, tokenizer, deployment

    def __reduce__(self) -> tuple[Any, ...]:
        return Loaded, self._sources

    @property
    def has_given_labels(self) -> bool:
        return self._sources[2].labels is not None

    def with_labels(self, labels: tuple[str, ...]) -> "Loaded":
        model, tokenizer, deployment = self._sources
        return Loaded(model, tokenizer, replace(deployment, labels=labels))


@dataclass(frozen=True)
class Setup:
    model: Loaded
    generator: Generator
    judge: Loaded | None = None

    @property
    def classifier(self) -> Classifier:
        return self.model.classifier

    @property
    def classifiers(self) -> list[Classifier]:
        return [loaded.classifier for loaded in (self.model, self.judge) if loaded]

    def scorer(self, options: Options, passes: PassCache | None = None) -> Scorer:
        judge = PassCache(self.judge.classifier) if self.judge else None
        return Scorer(passes or PassCache(self.classifier), self.generator, options, judge)

    def reloaded(self) -> "Setup":
        """The same models behind new locks. In a fork, nobody would release the old ones."""
        generator = copy.copy(self.generator)
        generator.models = copy.copy(generator.models)
        return Setup(copy.copy(self.model), generator, copy.copy(self.judge))
