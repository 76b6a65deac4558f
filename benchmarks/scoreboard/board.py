"""Run generators on a task's texts, and grade what they and the peers wrote."""

import hashlib
import inspect
import re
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
from cfi_widgets.generators.protocol import Goal, UnsearchableError
from cfi_widgets.jobs.driver import finish
from cfi_widgets.text.segments import as_text

_COSTS = {"passes": "Passes", "requests": "Requests", "seconds": "Own CPU seconds"}


class Board:
    def __init__(self, task: Task, store: Store) -> None:
        self.task = task
        self._store = store
        self._explainer = Explainer(task.model)
        self._searchers: dict[object, Explainer] = {}

    def cases(self, count: int, words: int = 100) -> list[Case]:
        """The first that the judge reads as the classifier does, or that name their target."""
        short = (case for case in self.task.cases if len(case.text[-1].split()) <= words)
        agreed = (c for c in short if c.target or self._label(c.text) == self._verdict(c.text))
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
        try:
            found = finish(explainer._engine.generator.find(goal))
        except UnsearchableError:
            return {"seconds": time.process_time() - start, "passes": 0, "text": ""}
        return {
            "seconds": time.process_time() - start,
            "passes": found.passes,
            "text": found.diff.counterfactual[-1],
            **found.details,
        }

    def generated(self, generator, case: Case) -> dict:
        key = self.task.name, _version(generator), case.text
        found = self._store.get(key, lambda: self.search(generator, case))
        return {**found, **self.grade(case, case.text[-1], found["text"])}

    def grade(self, case: Case, old: str, new: str) -> dict:
        """A peer that wrote nothing has not flipped, and has no perplexity or distance."""
        text, target = (*case.text[:-1], new), self._target(case)
        row = {"id": hashlib.sha256(f"{target} {new}".encode()).hexdigest()[:8], "target": target}
        if new.strip() in ("", "-1"):
            return row | {"flipped": False, "agreed": False}
        flipped = self._label(text) == target
        if facts := case.facts or re.findall(r"\w*\d(?:\S*\d)?\w*", old):
            whole = (rf"(?<!\w){re.escape(fact)}(?![.,/-]?\d|\w)" for fact in facts)
            row["facts"] = all(re.search(fact, new) for fact in whole)
        return row | {
            "flipped": flipped,
            "agreed": flipped and self._verdict(text) == target != self._verdict(case.text),
            "perplexity": self._perplexity(new) / self._perplexity(old),
            "distance": Levenshtein.distance(old.split(), new.split()) / len(old.split()),
        }

    def _target(self, case: Case) -> str:
        source, second = self._ranked(case.text)
        return case.target or self.task.targets.get(source, second)

    def _label(self, text) -> str:
        return self._ranked(text)[0]

    def _ranked(self, text) -> list[str]:
        def predict():
            return list(
                self._explainer.predict(as_text(text)).iloc[0].nlargest(2).index.str.lower()
            )

        return self._store.get((self.task.name, "labels", text), predict)

    def _verdict(self, text) -> str:
        return self._store.get((self.task.name, "judge", text), lambda: self.task.judge(text))

    def _perplexity(self, text: str) -> float:
        return self._store.get(("perplexity", text), lambda: readers.perplexity(text))


def summary(rows: list[dict], readings: dict[str, bool]) -> dict[str, str]:
    table = pd.DataFrame(rows)
    table["reads"] = table["id"].map(readings).where(table["flipped"], False)
    table = table.reindex(columns=[*{*table, "facts", "perplexity", "distance", *_COSTS}])
    return {
        "Texts": str(len(table)),
        "Flipped": f"{table['flipped'].mean():.0%}",
        "Confirmed": f"{table['agreed'].mean():.0%}",
        "Reads as the target": f"{table['reads'].mean():.0%}" * table["reads"].notna().all().item(),
        "Facts kept": f"{table['facts'].sum():.0f} of {table['facts'].count()}",
        "Perplexity": f"{table['perplexity'].median():.2f}",
        "Distance": f"{table['distance'].mean():.3f}",
        **{title: f"{table[key].mean():.1f}".replace("nan", "") for key, title in _COSTS.items()},
    }


@cache
def _version(generator) -> str:
    """Changes with the generator's settings, and with the code in its folder."""
    is_function = inspect.isroutine(generator)
    home = Path(inspect.getfile(generator if is_function else type(generator))).parent
    code = b"".join(file.read_bytes() for file in sorted(home.glob("*.py")))
    name = generator.__qualname__ if is_function else repr(generator)
    return f"{name} {hashlib.sha256(code).hexdigest()}"
