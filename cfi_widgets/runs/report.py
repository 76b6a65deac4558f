"""What the runs of an audit and a diagnosis share, and how a saved one knows its model."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from cfi_widgets.arrays import sigmoid
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.engine.engine import SAME_MODEL_TOLERANCE, Engine
from cfi_widgets.jobs.together import with_retries
from cfi_widgets.results.columns import label_column
from cfi_widgets.results.files.report import warning_fields
from cfi_widgets.results.report import Report
from cfi_widgets.results.values import NOT_REACHED
from cfi_widgets.runs.inputs import Inputs, line_up
from cfi_widgets.runs.work import Outcome, Task, Work
from cfi_widgets.text.segments import Segments, as_text_list

Result = TypeVar("Result", bound=Report[Any])

# The passes and the characters in one round. A stop loses the round under way, so on a CPU it is
# only just large enough to fill batches.
_ROUND_ON_CPU, _ROUND_ON_GPU = (256, 32_000), (8_192, 2_000_000)
_REQUESTS_A_CONNECTION = 8
_JITTERS = 3
_CHECKING_SECONDS, _CHECKED_AT_ONCE = 1.0, 64
# Among thousands of passes, half precision moves some further than the usual tolerance.
_WIDE_TOLERANCE = 0.1


@dataclass
class Reporting(Work[Task, Outcome, Result]):
    passes: float
    """What a row takes in a round, on average."""
    characters: float

    def together(self, engine: Engine) -> int:
        is_on_cpu = engine.classifier.device in (None, "cpu")
        passes, characters = _ROUND_ON_CPU if is_on_cpu else _ROUND_ON_GPU
        models = filter(None, (engine.classifier, engine.judge))
        if served := [model.concurrency for model in models if model.is_served]:
            passes = _REQUESTS_A_CONNECTION * max(served)
        return max(1, round(1 / max(self.passes / passes, self.characters / characters, 1e-9)))

    def settings(self, engine: Engine, inputs: Inputs[Task]) -> dict[str, object]:
        return {**engine.classifier.describe(), **warning_fields(engine.classifier.warnings)}

    def report(self, result: Result) -> None:
        limits = list(result.limits())
        for category in dict.fromkeys(limit.category for limit in limits):
            category.warn(" ".join(limit for limit in limits if limit.category is category))


def outcomes_of(inputs: Inputs[Any], done: Mapping[int, Outcome]) -> tuple[Outcome | str, ...]:
    known: dict[int, Outcome | str] = {**inputs.refused, **done}
    return tuple(known.get(position, NOT_REACHED) for position in range(len(inputs.rows)))


def labelled(
    texts: Any, labels: Any, name: str, metadata: Any = None
) -> tuple[Inputs[Any], list[Any] | None]:
    """The rows, and each one's true label as it was given, if any were."""
    listed = as_text_list(texts, "texts")
    column = None if labels is None else label_column(labels, name, texts, len(listed))
    inputs = line_up(texts if isinstance(texts, pd.Series | set) else listed, None, None, metadata)
    refused = {p: why.replace("The original", "The text", 1) for p, why in inputs.refused.items()}
    return replace(inputs, refused=refused), column


class Said(NamedTuple):
    """What a report has on record of one pass."""

    text: Segments
    predicted: Sequence[str]
    probabilities: Mapping[tuple[str, ...], float]
    """That of the least likely of some classes."""


def check_model(
    report: Report[Any],
    classifier: Classifier,
    telling: Sequence[Said],
    others: Iterable[Said],
    source: object = None,
) -> None:
    """Refuse a report that this model would not make. The `others` get a second, unless served."""
    end, rest = time.monotonic() + _CHECKING_SECONDS, iter(() if classifier.is_served else others)
    batch, tolerance = telling, SAME_MODEL_TOLERANCE
    while batch:
        if not _says_the_same(classifier, batch, tolerance):
            raise ValueError(
                f"{source or f'This {report.kind}'} was made with another model, "
                f"{report.settings.get('model')!r}: this one predicts otherwise for its texts. It "
                "is left as it is, and can be read or exported with no model. Run the texts anew, "
                "with another checkpoint if you use one."
            )
        batch = list(islice(rest, _CHECKED_AT_ONCE if time.monotonic() < end else 0))
        tolerance = _WIDE_TOLERANCE


def _says_the_same(classifier: Classifier, records: Sequence[Said], tolerance: float) -> bool:
    texts = [said.text for said in records]
    rows, head, gaps = with_retries(classifier.log_odds, texts), classifier.head, [0.0]
    is_contest = len(head.labels) > 2 and not head.multi_label
    for said, row, now in zip(records, rows, sigmoid(rows), strict=True):
        if not set(said.predicted).union(*said.probabilities) <= set(head.classes):
            return False
        for names, then in said.probabilities.items():
            gaps.append(abs(min(now[head.index(name)] for name in names) - then))
        for lost in (c for c in map(head.index, said.predicted) if not head.holds(row, c)):
            gaps.append((now.max() if is_contest else head.bar(lost)) - now[lost])
    if max(gaps) <= tolerance:
        return True
    # A served classifier remembers its replies, so it takes a new one to ask again.
    again = classifier.reload() if classifier.is_served else classifier
    jitter = np.abs(sigmoid(with_retries(again.log_odds, texts)) - sigmoid(rows)).max()
    return bool(max(gaps) <= tolerance + _JITTERS * jitter)
