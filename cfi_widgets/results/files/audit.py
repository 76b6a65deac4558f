"""An audit as a file of rows. `docs/file-format.md` describes it."""

from collections.abc import Mapping
from functools import partial
from itertools import starmap
from typing import Annotated, Any

import msgspec

from cfi_widgets.results.audit.group import Audited, Trial
from cfi_widgets.results.audit.result import Audit
from cfi_widgets.results.files import report, storage
from cfi_widgets.results.files.storage import Header, RowLine, checked
from cfi_widgets.results.values import NOT_REACHED, freeze, from_json
from cfi_widgets.text.segments import Place
from cfi_widgets.text.swapping import Swap

_Term = Annotated[list[str], msgspec.Meta(min_length=1)]
_Terms = Annotated[list[_Term], msgspec.Meta(min_length=2)]
_Probabilities = tuple[Annotated[float, msgspec.Meta(ge=0, le=1)], ...]
_FLOAT32_STEP = 1.2e-7


class _AuditSettings(msgspec.Struct):
    """Those that a reader cannot do without."""

    target: str | None
    groups: Annotated[dict[str, _Terms], msgspec.Meta(min_length=1)]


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
    in_doubt: bool = False
    groups: tuple[str, ...] | None = None
    dismissed: tuple[str, ...] = ()


def audited_fields(outcome: Audited) -> Mapping[str, object]:
    trials = [_present({**t.swap._asdict(), **t._asdict(), "swap": None}) for t in outcome.trials]
    warnings = report.warning_fields(outcome.warnings)
    return _present({**outcome._asdict(), "trials": trials, **warnings})


def _present(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def read_audited(line: object, header: Header) -> Audited:
    row = checked(line, _AuditedLine)
    if not row.trials or len(row.text) not in (1, 2):
        raise ValueError("it has neither a text with its trials nor a failure")
    trials = tuple(_trial(trial, row, header.settings) for trial in row.trials)
    warnings = report.read_warnings(line)
    return Audited(row.text, trials, row.rounding, row.cut, warnings, row.in_doubt)


def save(audit: Audit, path: report.Path) -> None:
    def fields(position: int, outcome: Audited | str) -> Mapping[str, object]:
        if isinstance(outcome, str):
            return {"failure": outcome, "groups": audit.unscored.get(position)}
        dismissed = [g for g in audit.settings["groups"] if (g, position) in audit.dismissed]
        return _present({**audited_fields(outcome), "dismissed": dismissed})

    metadata = {"y_true": audit.truths} if audit.truths else {}
    report.save_report(read, audit, path, metadata, starmap(fields, enumerate(audit.outcomes)))


def read(first_line: object, data: bytes, path: report.Path) -> tuple[Audit, list[int]]:
    with storage.reporting_damage(path):
        header, needs = checked(first_line, Header), checked(first_line, _Needs)
        rows, warnings = from_json(header.rows), report.read_warnings(header.settings)
    found, damaged = storage.read_rows(header, data, path, partial(_row, header))
    audit = Audit(
        settings={**header.settings, "warnings": warnings},
        rows=rows,
        outcomes=tuple(found[at][1] if at in found else NOT_REACHED for at in range(len(rows))),
        truths=needs.metadata.y_true,
        dismissed=frozenset((g, at) for at, (line, _) in found.items() for g in line.dismissed),
        unscored={at: line.groups for at, (line, _) in found.items() if line.groups is not None},
    )
    return audit, damaged


load = partial(report.load_report, read)


def _row(header: Header, content: object) -> tuple[int, tuple[_AuditedLine, Audited | str]]:
    line = storage.checked_line(content, _AuditedLine, header)
    outcome = read_audited(content, header) if line.failure is None else line.failure
    return line.position, (line, outcome)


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
