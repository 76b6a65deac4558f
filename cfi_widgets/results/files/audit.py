"""An audit as a file of rows. `docs/file-format.md` describes it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import msgspec

from cfi_widgets.results.audit.group import Audited, Trial
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.files.storage import (
    AUDIT,
    AUDIT_CHECKPOINT,
    Header,
    RowLine,
    checked,
    checked_line,
    damage_note,
    header_of,
    json_line,
    read_rows,
    reporting_damage,
    write_rows,
)
from cfi_widgets.results.values import NOT_REACHED, freeze, from_json
from cfi_widgets.text.segments import Place
from cfi_widgets.text.swapping import Swap
from cfi_widgets.warn import Caveat, CFIWarning, DataWarning, gist_of

_Term = Annotated[list[str], msgspec.Meta(min_length=1)]
_Terms = Annotated[list[_Term], msgspec.Meta(min_length=2)]
_Probabilities = tuple[Annotated[float, msgspec.Meta(ge=0, le=1)], ...]
_FLOAT32_STEP = 1.2e-7


class _AuditSettings(msgspec.Struct):
    """Those that a reader cannot do without."""

    target: str | None
    groups: Annotated[dict[str, _Terms], msgspec.Meta(min_length=1)]
    warnings: list[str] = []
    warning_kinds: list[str] = []


class _Metadata(msgspec.Struct):
    y_true: tuple[tuple[str, ...] | None, ...] = ()


class _Needs(msgspec.Struct):
    settings: _AuditSettings
    metadata: _Metadata


class _Trial(msgspec.Struct):
    """Version 2 has lists for the target alone, where later ones have them by label."""

    group: str
    places: tuple[Place, ...]
    fills: tuple[tuple[str, ...], ...]
    probabilities: _Probabilities | dict[str, _Probabilities]
    labels: tuple[str, ...] | dict[str, tuple[str, ...]]
    mixed: bool = False
    unread: bool = False


class _AuditedLine(RowLine):
    text: tuple[str, ...] = ()
    trials: tuple[_Trial, ...] = ()
    rounding: float = 0.0
    cut: bool = False
    warnings: tuple[str, ...] = ()
    warning_kinds: tuple[str, ...] = ()
    in_doubt: bool = False
    groups: tuple[str, ...] | None = None
    dismissed: tuple[str, ...] = ()


def warning_fields(warnings: Sequence[Caveat]) -> dict[str, object]:
    kinds = {"warning_kinds": tuple(caveat.kind for caveat in warnings)} if warnings else {}
    return {"warnings": tuple(warnings), **kinds}


def audited_fields(row: Audited) -> Mapping[str, object]:
    trials = [_present({**t.swap._asdict(), **t._asdict(), "swap": None}) for t in row.trials]
    return _present({**row._asdict(), "trials": trials, **warning_fields(row.warnings)})


def _present(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def read_audited(content: object, header: Header) -> Audited:
    return _audited(checked(content, _AuditedLine), header)


def save(audit: Audit, path: str | os.PathLike[str]) -> None:
    metadata = {"y_true": audit.truths} if audit.truths else {}
    lines = [json_line(header_of(AUDIT, audit.settings, audit.rows, metadata))]
    for position, outcome in enumerate(audit.outcomes):
        if isinstance(outcome, str):
            fields = {"failure": outcome, "groups": audit.unscored.get(position)}
            lines.append(json_line({"position": position, **fields}))
        else:
            dismissed = [g for g in audit.settings["groups"] if (g, position) in audit.dismissed]
            kept = _present({**audited_fields(outcome), "dismissed": dismissed})
            lines.append(json_line({"position": position, **kept}))

    def ends_the_run(first_line: object, data: bytes) -> bool:
        is_the_same = read(first_line, data, path)[0] == replace(audit, dismissed=frozenset())
        return is_the_same and NOT_REACHED not in audit.outcomes

    write_rows(path, lines, AUDIT_CHECKPOINT, ends_the_run)


def load(first_line: object, data: bytes, path: str | os.PathLike[str]) -> Audit:
    audit, damaged = read(first_line, data, path)
    if damaged:
        DataWarning.warn(damage_note(path, damaged))
    if waiting := audit.outcomes.count(NOT_REACHED):
        DataWarning.warn(
            f"{path} is an unfinished audit: {waiting:,} of {len(audit.rows):,} rows are still to "
            "do. Repeat the audit call to finish it."
        )
    return audit


def read(first_line: object, data: bytes, path: str | os.PathLike[str]) -> tuple[Audit, list[int]]:
    """The audit, and the numbers of a checkpoint's damaged lines."""
    with reporting_damage(path):
        header, needs = checked(first_line, Header), checked(first_line, _Needs)
        rows = from_json(header.rows)
    found, damaged = read_rows(header, data, path, partial(_row, header))
    audit = Audit(
        settings={**header.settings, "warnings": _caveats(needs.settings)},
        rows=rows,
        outcomes=tuple(found[at][1] if at in found else NOT_REACHED for at in range(len(rows))),
        truths=needs.metadata.y_true,
        dismissed=frozenset((g, at) for at, (line, _) in found.items() for g in line.dismissed),
        unscored={at: line.groups for at, (line, _) in found.items() if line.groups is not None},
    )
    return audit, damaged


def _row(header: Header, content: object) -> tuple[int, tuple[_AuditedLine, Audited | str]]:
    line = checked_line(content, _AuditedLine, header)
    return line.position, (line, _audited(line, header) if line.failure is None else line.failure)


def _caveats(record: _AuditSettings | _AuditedLine) -> tuple[Caveat, ...]:
    if len(record.warning_kinds) == len(record.warnings):
        return tuple(map(Caveat.of_kind, record.warning_kinds, record.warnings))
    return tuple(CFIWarning.about(gist_of(message), message) for message in record.warnings)


def _audited(line: _AuditedLine, header: Header) -> Audited:
    if not line.trials or len(line.text) not in (1, 2):
        raise ValueError("it has neither a text with its trials nor a failure")
    trials = tuple(_trial(trial, line, header.settings) for trial in line.trials)
    return Audited(line.text, trials, line.rounding, line.cut, _caveats(line), line.in_doubt)


def _trial(trial: _Trial, line: _AuditedLine, settings: Mapping[str, Any]) -> Trial:
    p, labels, unread, target = trial.probabilities, trial.labels, trial.unread, settings["target"]
    if isinstance(p, tuple):
        # Version 2 says only that the text was cut. The term was read if it moved the probability.
        noise = line.rounding * max(p) * (1 - min(p)) + _FLOAT32_STEP
        unread = line.cut and max(p) - min(p) <= noise
        p = {target: p}
    labels = {"": labels} if isinstance(labels, tuple) else labels
    sizes = {len(each) for each in (trial.fills, *p.values(), *labels.values())}
    if sizes != {len(settings["groups"].get(trial.group, ())) or -1}:
        raise ValueError(f"its terms for {trial.group!r} are not those of the header")
    if not (p and labels) or target not in (None, *p):
        raise ValueError(f"its labels for {trial.group!r} lack the target")
    fits = (
        0 <= segment < len(line.text) and 0 <= start <= end <= len(line.text[segment])
        for segment, start, end in trial.places
    )
    if not all(fits) or {len(fills) for fills in trial.fills} != {len(trial.places) or -1}:
        raise ValueError(f"its places for {trial.group!r} do not fit its text")
    swap = Swap(trial.group, trial.places, trial.fills)
    return Trial(swap, freeze(p), freeze(labels), trial.mixed, unread)
