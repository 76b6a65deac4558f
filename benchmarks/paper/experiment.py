"""The stages of one task. Each keeps its work in a folder, and is not done twice."""

import json
import math
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from benchmarks.paper.tasks import Size, Task
from benchmarks.paper.training import train_classifier
from cfi_widgets import TIGTEC, Corpus, Explainer, load

# Some searches fail, so a few more texts are searched than counterfactuals are wanted.
_SPARE = 1.06


class Experiment:
    def __init__(self, task: Task, size: Size, work: Path) -> None:
        self.task, self.size = task, size
        self.folder = work / size.name / task.name
        self.folder.mkdir(parents=True, exist_ok=True)
        train, test = task.splits()
        self.train, self.test = train[: size.training_texts], test[: size.test_texts]

    @cached_property
    def classifier(self) -> Path:
        state = self.folder / "training.pt"
        folder = self._made(
            "classifier", lambda to: train_classifier(self.size.base_model, self.train, to, state)
        )
        state.unlink(missing_ok=True)
        return folder

    @cached_property
    def masked_model(self) -> Path:
        def fit(to: Path) -> None:
            generator = TIGTEC(masked_model=self.size.base_model)
            generator.fit(self.train["text"], epochs=self.size.masked_epochs).save(to)

        return self._made("masked_model", fit)

    @cached_property
    def predictions(self) -> list[str]:
        """The label that the classifier gives each test text."""

        def predict(to: Path) -> None:
            labels = Explainer(self.classifier).predict(self.test["text"]).idxmax(axis=1)
            to.write_text(json.dumps(labels.tolist()))

        return json.loads(self._made("predictions.json", predict).read_text())

    @cached_property
    def searched(self) -> Corpus:
        """Block after block of test texts, until enough have flipped or none is left."""
        blocks, start, found = [], 0, 0
        while found < self._wanted and start < len(self.test):
            count = math.ceil((self._wanted - found) * _SPARE)
            texts = self.test["text"].iloc[start : start + count]
            blocks.append(self._search(f"searched_from_{start}", texts, self.size))
            start, found = start + count, found + sum(e.flipped for e in blocks[-1])
        return _joined(blocks, self.folder / "searched.jsonl")

    @cached_property
    def counterfactuals(self) -> Corpus:
        return self.searched.select([e.row for e in self.searched if e.flipped][: self._wanted])

    @cached_property
    def sample(self) -> Corpus:
        """The counterfactuals that the variants are tried on."""
        return self.counterfactuals[: self.size.variant_texts]

    def rescored(self, name: str, **options) -> Corpus:
        """The sample's own pairs, under other options of IG-CFI."""
        return Explainer(self.classifier).explain_corpus(
            [e.original for e in self.sample],
            [e.counterfactual for e in self.sample],
            methods=["ig"],
            checkpoint=self.folder / f"{name}.jsonl",
            **options,
        )

    @cached_property
    def other_search(self) -> Corpus:
        """The sample's texts, searched exhaustively if the run was not, and the reverse."""
        size = self.size
        other = replace(size, exhaustive=not size.exhaustive, max_passes=size.variant_passes)
        return self._search("other_search", [e.original for e in self.sample], other)

    @property
    def _wanted(self) -> int:
        return self.size.counterfactuals or self.task.counterfactuals

    def _search(self, name: str, texts, size: Size) -> Corpus:
        generator = TIGTEC(masked_model=self.masked_model, exhaustive=size.exhaustive)
        return Explainer(self.classifier, generator=generator).explain_corpus(
            texts, max_passes=size.max_passes, checkpoint=self.folder / f"{name}.jsonl"
        )

    def _made(self, name: str, make) -> Path:
        """A file or folder that takes its name only when it is whole."""
        path = self.folder / name
        if not path.exists():
            make(path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
        return path


def _joined(blocks: list[Corpus], path: Path) -> Corpus:
    """One corpus of them all, by way of the format in docs/file-format.md."""
    rows, lines = [], []
    for block in blocks:
        block.save(path)
        header, *entries = map(json.loads, path.read_bytes().splitlines())
        lines += [{**entry, "position": entry["position"] + len(rows)} for entry in entries]
        rows += header["rows"]
    path.write_text("".join(json.dumps(line) + "\n" for line in [header | {"rows": rows}, *lines]))
    return load(path)
