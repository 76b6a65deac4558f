"""Run generators on a task's texts, and grade what they and the peers wrote."""

import hashlib
import inspect
import time
from functools import cache
from itertools import islice
from pathlib import Path

import pandas as pd
from rapidfuzz.distance import Levenshtein

from benchmarks.scoreboard import readers
from benchmarks.scoreboard.store import Store
from benchmarks.scoreboard.tasks import Case, Task
from cfi_widgets import Explainer
from cfi_widgets.classifiers.protocol import PassCache
from cfi_widgets.generators.protocol import Goal
from cfi_widgets.jobs.driver import finish
from cfi_widgets.text.segments import as_text


class Board:
    def __init__(self, task: Task, store: Store) -> None:
        self.task = task
        self._store = store
        self._explainer = Explainer(task.model)
        self._searchers: dict[object, Explainer] = {}

    def cases(self, count: int) -> list[Case]:
        """The first texts that the judge reads as the classifier does."""
        agreed = (c for c in self.task.cases if self._label(c.text) == self._verdict(c.text))
        return list(islice(agreed, count))

    def search(self, generator, case: Case) -> dict:
        """The generator's last segment, and what the search alone took."""
        if generator not in self._searchers:
            self._searchers[generator] = Explainer(self.task.model, generator=generator)
            self._searchers[generator]._engine.generator.load(self._explainer._classifier.device)
        explainer = self._searchers[generator]
        classifier = explainer._classifier
        explainer.predict(as_text(case.text))  # A function's classes are known after one pass.
        names = [name.lower() for name in classifier.head.classes]
        target = names.index(self._target(case))
        goal = Goal(case.text, target, PassCache(classifier), case.text[:-1], None)
        start = time.process_time()
        found = finish(explainer._engine.generator.find(goal))
        return {
            "seconds": time.process_time() - start,
            "passes": found.passes,
            "text": found.diff.counterfactual[-1],
        }

    def generated(self, generator, case: Case) -> dict:
        key = self.task.name, _version(generator), case.text
        found = self._store.get(key, lambda: self.search(generator, case))
        return {**found, **self.grade(case, case.text[-1], found["text"])}

    def grade(self, case: Case, old: str, new: str) -> dict:
        """A peer that wrote nothing has not flipped, and has no perplexity or distance."""
        if new.strip() in ("", "-1"):
            return {"flipped": False, "agreed": False}
        text, target = (*case.text[:-1], new), self._target(case)
        flipped = self._label(text) == target
        return {
            "flipped": flipped,
            "agreed": flipped and self._verdict(text) == target,
            "perplexity": self._perplexity(new) / self._perplexity(old),
            "distance": Levenshtein.distance(old.split(), new.split()) / len(old.split()),
        }

    def _target(self, case: Case) -> str:
        source = self._label(case.text)
        others = (name.lower() for name in self._explainer._classifier.head.classes)
        return self.task.targets.get(source) or next(name for name in others if name != source)

    def _label(self, text) -> str:
        def predict():
            return self._explainer.predict(as_text(text)).iloc[0].idxmax().lower()

        return self._store.get((self.task.name, "label", text), predict)

    def _verdict(self, text) -> str:
        return self._store.get((self.task.name, "judge", text), lambda: self.task.judge(text))

    def _perplexity(self, text: str) -> float:
        return self._store.get(("perplexity", text), lambda: readers.perplexity(text))


def summary(rows: list[dict]) -> dict[str, str]:
    table = pd.DataFrame(rows)
    return {
        "Flipped": f"{table['flipped'].mean():.0%}",
        "And the judge agrees": f"{table['agreed'].mean():.0%}",
        "Perplexity": f"{table['perplexity'].median():.2f}",
        "Distance": f"{table['distance'].mean():.3f}",
        "Passes": f"{table['passes'].mean():.0f}" if "passes" in table else "",
        "CPU seconds": f"{table['seconds'].mean():.2f}" if "seconds" in table else "",
    }


@cache
def _version(generator) -> str:
    """Changes with the generator's settings, and with the code in its folder."""
    is_function = inspect.isroutine(generator)
    home = Path(inspect.getfile(generator if is_function else type(generator))).parent
    code = b"".join(file.read_bytes() for file in sorted(home.glob("*.py")))
    name = generator.__qualname__ if is_function else repr(generator)
    return f"{name} {hashlib.sha256(code).hexdigest()}"
