"""An explanation as JSON data, and back. `docs/file-format.md` describes the fields."""

import math
from dataclasses import asdict
from typing import Any

from cfi_widgets.results.explanation import Explanation, Step
from cfi_widgets.results.values import from_json, to_json
from cfi_widgets.text.diff import Change, Diff
from cfi_widgets.text.segments import as_text

_CHANGE = {"segment": int, "start": int, "end": int, "text": str, "seen": bool}
_STEP = {"text": [str], "probability": float, "similarity": float, "cost": float, "edits": [int]}
# A list stands for any number of its item, and the key `str` for any keys.
_PLAIN_FIELDS = {
    "source": str,
    "predicted": str,
    "target": str,
    "p_original": float,
    "p_counterfactual": float,
    "probabilities": {"original": {str: float}, "counterfactual": {str: float}},
    "scores": {str: [float]},
    "residual": {str: float},
    "details": {str: dict},
    "warnings": [str],
    "cut": bool,
    "settings": {"output": str},
}
_RECORD = {
    "original": [str],
    "counterfactual": [str],
    "changes": [_CHANGE],
    "unread": [int],
    "methods": [str],
    "steps": [_STEP],
    **_PLAIN_FIELDS,
}


def to_record(explanation: Explanation) -> dict[str, Any]:
    diff = explanation._diff
    return {
        "original": diff.original,
        "counterfactual": diff.counterfactual,
        "changes": [{key: getattr(change, key) for key in _CHANGE} for change in diff.changes],
        "unread": explanation._unread,
        "methods": list(explanation.scores),
        "row": to_json(explanation.row),
        "steps": [
            {**asdict(step), "text": [step.text] if isinstance(step.text, str) else step.text}
            for step in explanation.steps
        ],
        **{key: getattr(explanation, key) for key in _PLAIN_FIELDS},
    }


def from_record(record: Any) -> Explanation:
    """Raises a ValueError that names the first field that is wrong."""
    check_shape(record, _RECORD, "explanation")
    changes = tuple(Change(**{key: item[key] for key in _CHANGE}) for item in record["changes"])
    diff = Diff(tuple(record["original"]), changes)
    _check_sense(record, diff)
    steps = tuple(
        Step(as_text(s["text"]), s["probability"], s["similarity"], s["cost"], tuple(s["edits"]))
        for s in record["steps"]
    )
    plain = {key: record[key] for key in _PLAIN_FIELDS}
    # The first method leads, and a tool that rewrites JSON may sort its keys.
    plain["scores"] = {method: record["scores"][method] for method in record["methods"]}
    return Explanation(
        row=from_json(record.get("row")), _diff=diff, _unread=record["unread"], steps=steps, **plain
    )


def check_shape(value: Any, shape: Any, path: str) -> None:
    if shape is float:
        if type(value) not in (int, float) or not abs(value) < math.inf:
            raise ValueError(f"{path} is not a finite number")
        return
    expected = shape if isinstance(shape, type) else type(shape)
    if type(value).__name__ != expected.__name__:
        raise ValueError(f"{path} is not of type {expected.__name__}")
    if isinstance(shape, list):
        for i, item in enumerate(value):
            check_shape(item, shape[0], f"{path}[{i}]")
    elif isinstance(shape, dict):
        for key in value if str in shape else shape:
            if key not in value:
                raise ValueError(f"{path}.{key} is missing")
            check_shape(value[key], shape.get(key, shape.get(str)), f"{path}.{key}")


def _check_sense(record: dict[str, Any], diff: Diff) -> None:
    segments = len(diff.original)
    if segments not in (1, 2) or any(len(step["text"]) != segments for step in record["steps"]):
        raise ValueError("its texts have the wrong number of segments")
    position = (0, 0)
    for change in diff.changes:
        in_order = position <= (change.segment, change.start) and change.segment < segments
        if not in_order or not 0 <= change.start <= change.end <= len(
            diff.original[change.segment]
        ):
            raise ValueError("its changes do not fit the original")
        position = (change.segment, change.end)
    if list(diff.counterfactual) != record["counterfactual"]:
        raise ValueError("its changes do not lead to the counterfactual")
    labels = record["probabilities"]["original"]
    for name in (record["source"], record["predicted"], record["target"]):
        if name not in labels and name.removeprefix("not ") not in labels:
            raise ValueError(f"{name!r} is not among its labels")
    if set(record["methods"]) != set(record["scores"]):
        raise ValueError("its methods are not those of its scores")
    count = len(diff.edit_changes)
    named = record["unread"] + [i for step in record["steps"] for i in step["edits"]]
    if any(not 0 <= i < count for i in named):
        raise ValueError("it names an edit that it does not have")
    for method, scores in record["scores"].items():
        if len(scores) != count:
            raise ValueError(f"it has {count} edits and {len(scores)} {method} scores")
        if method not in record["residual"] or method not in record["details"]:
            raise ValueError(f"the residual or the details of {method} are missing")
