"""An explanation as JSON data, and back. `docs/file-format.md` describes the fields."""

import json
import os
import sys
from itertools import chain
from typing import Annotated, Any, TypedDict

import msgspec

from cfi_widgets.results.explanation import Claim, Explanation, Findings, Judgement, Step
from cfi_widgets.results.files.storage import (
    EXPLANATION,
    VERSION,
    checked,
    reporting_damage,
    write_atomically,
)
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.results.values import from_json, to_json
from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.segments import as_text
from cfi_widgets.warn import (
    Caveat,
    CFIWarning,
    ConvergenceWarning,
    ModelWarning,
    TruncationWarning,
    gist_of,
)

# Python's JSON reader lets NaN and infinity through, and neither lies within these bounds.
Number = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Texts = Annotated[tuple[str, ...], msgspec.Meta(min_length=1, max_length=2)]


class _Change(msgspec.Struct):
    segment: int
    start: int
    end: int
    text: str
    seen: bool


class _Step(msgspec.Struct):
    text: Texts
    probability: Number
    similarity: Number
    cost: Number
    edits: tuple[int, ...]


class _Probabilities(TypedDict):
    original: dict[str, Number]
    counterfactual: dict[str, Number]


class _Findings(msgspec.Struct):
    alone: tuple[Number | None, ...]
    without: tuple[Number | None, ...]
    interactions: list[tuple[int, int, Number]]
    sufficient: tuple[tuple[int, ...], ...]
    complete: bool
    claims: tuple[Claim, ...]


class Record(msgspec.Struct, kw_only=True, omit_defaults=True):
    original: Texts
    counterfactual: Texts
    changes: list[_Change]
    unread: tuple[int, ...]
    methods: list[str]
    row: Any = msgspec.UNSET
    steps: list[_Step]
    source: str
    predicted: str
    target: str
    p_original: Number
    p_counterfactual: Number
    probabilities: _Probabilities
    scores: dict[str, tuple[Number, ...]]
    residual: dict[str, Number]
    details: dict[str, dict[str, object]]
    warnings: tuple[str, ...]
    cut: bool
    settings: dict[str, object]
    # Since version 2.
    findings: _Findings | None = None
    judgement: Judgement | None = None
    verdict: bool | None = None
    # Since version 3.
    warning_kinds: tuple[str, ...] = ()


# What a record holds just as an explanation does.
_PLAIN = (
    *("source", "predicted", "target", "p_original", "p_counterfactual", "probabilities"),
    *("scores", "residual", "details", "cut", "settings", "unread"),
    *("judgement", "verdict"),
)


class _File(msgspec.Struct):
    explanation: Record


def save(explanation: Explanation, path: str | os.PathLike[str]) -> None:
    content = {"format": EXPLANATION, "version": VERSION, "explanation": to_record(explanation)}
    write_atomically(path, json.dumps(content, ensure_ascii=False, allow_nan=False, indent=1))


def load(content: object, _data: bytes, path: str | os.PathLike[str]) -> Explanation:
    with reporting_damage(path):
        return from_record(checked(content, _File).explanation)


def to_record(explanation: Explanation) -> object:
    diff = explanation.diff
    record = Record(
        original=diff.original,
        counterfactual=diff.counterfactual,
        changes=[_Change(c.segment, c.start, c.end, c.text, c.seen) for c in diff.changes],
        methods=list(explanation.scores),
        warnings=tuple(map(str, explanation.warnings)),
        warning_kinds=tuple(caveat.kind for caveat in explanation.warnings),
        row=to_json(explanation.row),
        steps=[
            _Step(
                (step.text,) if isinstance(step.text, str) else step.text,
                *(step.probability, step.similarity, step.cost, step.edits),
            )
            for step in explanation.steps
        ],
        findings=_findings_record(explanation.findings) if explanation.findings else None,
        **{name: getattr(explanation, name) for name in _PLAIN},
    )
    return msgspec.to_builtins(record, enc_hook=lambda number: number.item())


def from_record(record: Record) -> Explanation:
    """Raises a ValueError if the record's fields contradict each other."""
    changes = tuple(Change(c.segment, c.start, c.end, c.text, c.seen) for c in record.changes)
    diff = Diff(record.original, changes)
    _check_sense(record, diff)
    plain = {name: getattr(record, name) for name in _PLAIN}
    # The first method leads, and a tool that rewrites JSON may sort its keys.
    plain["scores"] = {method: record.scores[method] for method in record.methods}
    return Explanation(
        diff=diff,
        warnings=_caveats(record),
        row=None if record.row is msgspec.UNSET else from_json(record.row),
        steps=tuple(
            Step(as_text(s.text), s.probability, s.similarity, s.cost, s.edits)
            for s in record.steps
        ),
        findings=_findings(record.findings) if record.findings else None,
        **plain,
    )


def _caveats(record: Record) -> tuple[Caveat, ...]:
    if len(record.warning_kinds) == len(record.warnings):
        return tuple(map(Caveat.of_kind, record.warning_kinds, record.warnings))
    return tuple(map(_with_a_kind, record.warnings))


def _with_a_kind(message: str) -> Caveat:
    """The migration from versions 1 and 2, whose warnings have only their wording."""
    if message.startswith("The model reads"):
        return TruncationWarning.about("model", message)
    for method, title in METHOD_TITLES.items():
        if title in message:
            category = ModelWarning if "cannot follow" in message else ConvergenceWarning
            return category.about(method, message)
    return CFIWarning.about(gist_of(message), message)


def _findings_record(found: Findings) -> _Findings:
    triples = [(*pair, value) for pair, value in found.interactions.items()]
    return _Findings(
        found.alone, found.without, triples, found.sufficient, found.complete, found.claims
    )


def _findings(record: _Findings) -> Findings:
    fields = msgspec.structs.asdict(record)
    fields["interactions"] = {(a, b): value for a, b, value in record.interactions}
    return Findings(**fields)


def _check_sense(record: Record, diff: Diff) -> None:
    if not isinstance(record.settings.get("output"), str):
        raise ValueError("its settings name no output")
    segments = len(diff.original)
    if any(len(step.text) != segments for step in record.steps):
        raise ValueError("its texts have the wrong number of segments")
    position = (0, 0)
    for change in diff.changes:
        in_order = position <= (change.segment, change.start) and change.segment < segments
        if not in_order or not 0 <= change.start <= change.end <= len(
            diff.original[change.segment]
        ):
            raise ValueError("its changes do not fit the original")
        position = (change.segment, change.end)
    if diff.counterfactual != record.counterfactual:
        raise ValueError("its changes do not lead to the counterfactual")
    labels = record.probabilities["original"]
    for name in (record.source, record.predicted, record.target):
        if name not in labels and name.removeprefix("not ") not in labels:
            raise ValueError(f"{name!r} is not among its labels")
    if set(record.methods) != set(record.scores):
        raise ValueError("its methods are not those of its scores")
    count = len(diff.edit_changes)
    named = [*record.unread, *(i for step in record.steps for i in step.edits)]
    if found := record.findings:
        if not len(found.alone) == len(found.without) == count:
            raise ValueError(f"its findings are not those of {count} edits")
        named += chain(*found.sufficient, *(claim.edits for claim in found.claims))
        named += (edit for claim in found.claims for edit, _, _ in claim.mentions)
        named += chain(*(triple[:2] for triple in found.interactions))
    if any(not 0 <= i < count for i in named):
        raise ValueError("it names an edit that it does not have")
    for method, scores in record.scores.items():
        if len(scores) != count:
            raise ValueError(f"it has {count} edits and {len(scores)} {method} scores")
        if method not in record.residual or method not in record.details:
            raise ValueError(f"the residual or the details of {method} are missing")
