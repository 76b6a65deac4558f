"""Run a whole corpus: check that it can work, then explain each row and lose none."""

import hashlib
import os
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any

from tqdm.auto import tqdm

from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.results.corpus import Corpus
from cfi_widgets.results.explanation import Explanation
from cfi_widgets.runs.checkpoint import Checkpoint
from cfi_widgets.runs.executors import explain_remotely
from cfi_widgets.runs.inputs import Inputs, Task
from cfi_widgets.runs.rows import Failure, Outcome, RowExplainer
from cfi_widgets.runs.scorer import model_settings
from cfi_widgets.text.segments import Segments

_PROBES = 8
# So many faults of one kind, with no success before them, are taken for a fault of the run.
_FAULTS_OF_THE_RUN = 5


def run_corpus(
    explainer: RowExplainer,
    load: Callable[[], Classifier],
    inputs: Inputs,
    *,
    checkpoint: str | os.PathLike[str] | None,
    executor: Any,
    progress: bool,
) -> Corpus:
    classifier = explainer.classifier
    spread = inputs.tasks[:: max(1, len(inputs.tasks) // _PROBES)][:_PROBES]
    texts = [text for task in spread for text in (task.original, task.counterfactual) if text]
    probes = _probe(classifier, texts)
    tasks, refused = _with_known_targets(inputs, classifier)
    empty = Corpus(
        settings=_settings(explainer, inputs),
        rows=inputs.rows,
        outcomes=(),
        metadata_columns=inputs.metadata,
    )
    log = None
    if checkpoint is not None:
        digest = hashlib.sha256(ascii((tasks, sorted(refused))).encode()).hexdigest()
        prints = probes | (
            explainer.generator.models.fingerprints() if "generator" in empty.settings else {}
        )
        log = Checkpoint(checkpoint, empty, digest, prints, 10 * classifier.rounding)
    done = log.finished if log else {}
    tasks = [task for task in tasks if task.position not in done]

    def outcomes() -> Generator[Outcome, None, None]:
        yield from ((i, Failure(why, False)) for i, why in refused.items() if i not in done)
        if executor is None:
            if tasks:
                _load_generator(explainer, inputs.searches)
            yield from explainer.explain(tasks)
        else:
            yield from explain_remotely(executor, explainer, load, tasks)

    has_worked = any(isinstance(outcome, Explanation) for outcome in done.values())
    bar = tqdm(total=len(inputs.rows), initial=len(done), unit=" rows", disable=not progress)
    with bar, closing(outcomes()) as stream:
        healthy = [texts[int(key)] for key in probes][:1]
        for position, outcome in _stopping_at_faults(stream, explainer, tasks, healthy, has_worked):
            done[position] = outcome.reason if isinstance(outcome, Failure) else outcome
            if log:
                retry = isinstance(outcome, Failure) and outcome.is_fault
                log.add(position, done[position], retry=retry)
            bar.update()
    corpus = replace(empty, outcomes=tuple(done[i] for i in range(len(inputs.rows))))
    _report(corpus)
    return corpus


def _probe(classifier: Classifier, texts: list[Segments]) -> dict[str, list[float]]:
    """The log-odds of a few texts. If the model fails on them all, so would the run."""
    probes, errors = {}, []
    for i, text in enumerate(texts):
        try:
            probes[str(i)] = classifier.log_odds([text])[0].tolist()
        except Exception as error:
            errors.append(error)
    if errors and not probes:
        raise errors[0]
    return probes


def _with_known_targets(
    inputs: Inputs, classifier: Classifier
) -> tuple[list[Task], dict[int, str]]:
    tasks, refused = [], dict(inputs.refused)
    for task in inputs.tasks:
        try:
            target = None if task.target is None else classifier.head.index(task.target)
            name = None if target is None else classifier.head.classes[target]
            tasks.append(task._replace(target=name))
        except ValueError as error:
            refused[task.position] = str(error)
    if inputs.tasks and not tasks:
        raise ValueError(refused[inputs.tasks[0].position])
    return tasks, refused


def _settings(explainer: RowExplainer, inputs: Inputs) -> dict[str, Any]:
    classifier = explainer.classifier
    settings: dict[str, Any] = {"labels": (), "target": None, "methods": explainer.methods}
    if inputs.tasks:  # A function's classes are unknown until it has read a text.
        head = classifier.head
        # The order that g-CFI gives labels. A label's absence comes before it, as in a binary head.
        absent = head.classes[len(head.labels) :]
        settings["labels"] = (*absent, *head.labels)
        if inputs.target is not None:
            settings["target"] = head.classes[head.index(inputs.target)]
        settings |= model_settings(classifier)
    if inputs.searches or "tigtec" in explainer.methods:
        settings["generator"] = explainer.generator.describe()
    settings["labelled_rows"] = inputs.labelled_rows
    return settings | asdict(explainer.options)


def _load_generator(explainer: RowExplainer, searches: bool) -> None:
    if searches:
        explainer.generator.load(explainer.classifier.device)
    if "tigtec" in explainer.methods:
        explainer.generator.models.encoder(explainer.classifier.device)


def _stopping_at_faults(
    outcomes: Iterator[Outcome],
    explainer: RowExplainer,
    tasks: list[Task],
    healthy: list[Segments],
    has_worked: bool,
) -> Iterator[Outcome]:
    faults: list[Failure] = []
    for position, outcome in outcomes:
        if isinstance(outcome, Explanation):
            has_worked = True
        elif outcome.is_fault:
            # A model that now fails on a text that it could read has broken down, and this raises.
            explainer.classifier.log_odds(healthy)
            faults.append(outcome)
            if not has_worked and faults.count(outcome) >= _FAULTS_OF_THE_RUN:
                # Sorted inputs put like rows together, so rows from all over get a try.
                spread = explainer.explain(tasks[:: -(1 + len(tasks) // _FAULTS_OF_THE_RUN)])
                if all(other == outcome for _, other in spread):
                    raise ValueError(
                        f"Every row fails in the same way, so the run stops. {outcome.reason}"
                    )
                has_worked = True
        yield position, outcome


def _report(corpus: Corpus) -> None:
    cut = sum(explanation.cut for explanation in corpus)
    unsure = sum(any(d.get("converged") is False for d in e.details.values()) for e in corpus)
    notes = {
        "failed (see corpus.failures)": len(corpus.rows) - len(corpus),
        "are longer than the model reads and were cut": cut,
        "ran out of budget (see their warnings)": unsure,
    }
    if said := [f"{count:,} {note}" for note, count in notes.items() if count]:
        warnings.warn(f"Of {len(corpus.rows):,} rows, {'; '.join(said)}.", stacklevel=4)
