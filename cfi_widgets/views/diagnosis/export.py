"""A diagnosis as the browser's payload, static HTML, a page, a figure or a table."""

import os
from collections import Counter, defaultdict
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from cfi_widgets.results.causes import Cause, Tally
from cfi_widgets.results.diagnosis import Diagnosis
from cfi_widgets.text.phrases import Deletion
from cfi_widgets.text.prose import counted
from cfi_widgets.text.segments import Segments
from cfi_widgets.views.diagnosis.payload import Case, CauseView, DiagnosisView, Slice, Stretch
from cfi_widgets.views.export import page, to_csv, write_by_suffix
from cfi_widgets.views.formatting import shortened
from cfi_widgets.views.html import card, findings_html, muted, table, text
from cfi_widgets.views.svg import AGAINST, MARGIN, MUTED, TOWARD, Sheet, fitted

_MOST_CASES = 2_000
_CONTEXT = 140
_MOST_LABELS, _MOST_VALUES, _MOST_MEMBERS, _MOST_DRAWN = 6, 30, 30, 20
_TITLES = "Cause", "Pushes toward", "Texts", "Fixed", "Broken"
_LEGEND = (
    "Each cause was deleted from every text that holds it. Fixed: wrong answers that became right, "
    "each counted once. Broken: right answers that became wrong."
)


class Listed(NamedTuple):
    position: int
    cause: int | None
    deletion: Deletion


def listed_cases(diagnosis: Diagnosis) -> list[Listed]:
    """Past the limit, each cause and each confusion gets its turn."""
    cases = [Listed(position, *fix) for position, fix in diagnosis.fixes.items()]
    for index, cause in enumerate(diagnosis.confirmed):
        cases += [Listed(position, index, cause.deletions[position]) for position in cause.broken]
    groups = defaultdict(list)
    for case in cases:
        row = diagnosis.tried[case.position]
        groups[case.cause, row.truth, row.wrong].append(case)
    kept = islice(filter(None, chain(*zip_longest(*groups.values()))), _MOST_CASES)
    return sorted(kept, key=lambda case: (not case.deletion, case.cause is not None, case.position))


def diagnosis_view(diagnosis: Diagnosis) -> DiagnosisView:
    columns, cases = _sliced(diagnosis), []
    for position, cause, deletion in listed_cases(diagnosis):
        row = diagnosis.tried[position]
        case = Case(
            row=str(diagnosis.rows[position]),
            text=_marked(row.text, deletion),
            label=diagnosis.label(row.truth),
            before=diagnosis.label(row.truth, row.wrong),
            after=diagnosis.label(row.truth, row.answers[deletion].wrong) if deletion else "",
            cause=cause,
            slices=[values[position] for values in columns.values()],
        )
        cases.append(case)
    label, rows = diagnosis.label, diagnosis.tried.values()
    confusion = Counter((label(row.truth), label(row.truth, row.wrong)) for row in rows)
    held, errors = sum(case["before"] != case["label"] for case in cases), len(diagnosis.fixes)
    return {
        "findings": diagnosis.findings,
        "cautions": diagnosis.cautions,
        "truth": "Judge's label" if diagnosis.settings.get("judge") else "True label",
        "causes": [_cause(diagnosis, cause) for cause in diagnosis.confirmed],
        "cases": cases,
        "confusion": [(*labels, count) for labels, count in confusion.most_common()],
        "slices": [(name, _slices(diagnosis, values)) for name, values in columns.items()],
        "note": f"The lists hold {held:,} of the {errors:,} errors." if held < errors else "",
    }


def _cause(diagnosis: Diagnosis, cause: Cause) -> CauseView:
    tallies: dict[str, Tally] = {"Training": cause.training} if cause.training else {}
    tallies["Here"] = diagnosis.tally(cause)
    held: Counter[str] = Counter()
    for tally in tallies.values():
        held.update({label: holders + 1 for label, (holders, _) in tally.items()})
    labels = [label for label, _ in held.most_common(_MOST_LABELS)]
    shares = [
        [name, *("{:,} of {:,}".format(*tally.get(label, (0, 0))) for label in labels)]
        for name, tally in tallies.items()
    ]
    chance = "p < 0.001" if cause.p_value < 0.001 else f"p = {cause.p_value:.3f}"
    evidence = f"Deleting it fixes more than it breaks ({chance}, corrected for all candidates)."
    if members := cause.members:
        more = ", …" * (len(members) > _MOST_MEMBERS)
        evidence += (
            f" Its {counted(len(members), 'member')}: {', '.join(members[:_MOST_MEMBERS])}{more}"
        )
    return {
        "phrase": cause.phrase,
        "toward": diagnosis.toward(cause)[0],
        "texts": len(cause.deletions),
        "fixed": len(cause.fixed),
        "broken": len(cause.broken),
        "evidence": evidence,
        "shares": [["Texts with it", *labels], *shares],
        "teachers": [(row, _marked(segments, places)) for row, segments, places in cause.teachers],
    }


def _marked(segments: Segments, deletion: Deletion) -> list[Stretch]:
    """Long stretches lose their middle."""

    def cut(words: str) -> str:
        is_short = len(words) <= 2 * _CONTEXT + 20
        return words if is_short else f"{words[:_CONTEXT]} … {words[-_CONTEXT:]}"

    stretches = []
    for number, segment in enumerate(segments):
        done = 0
        for _, start, end in (place for place in deletion if place[0] == number):
            stretches.append(Stretch(cut(segment[done:start]), cut(segment[start:end])))
            done = end
        stretches.append(Stretch(cut(segment[done:]) + " ‖ " * (number + 1 < len(segments)), ""))
    return stretches


def _sliced(diagnosis: Diagnosis) -> dict[str, list[str]]:
    """The columns whose values recur. One of ids or free text is no slice, and is not shared."""
    columns = {
        name: ["(missing)" if value is None else shortened(str(value), 60) for value in values]
        for name, values in diagnosis.metadata_columns.items()
    }
    most = min(_MOST_VALUES, len(diagnosis.rows) // 2)
    return {name: values for name, values in columns.items() if len(set(values)) <= most}


def _slices(diagnosis: Diagnosis, values: list[str]) -> list[Slice]:
    texts = Counter(values[position] for position in diagnosis.tried)
    errors = Counter(values[position] for position in diagnosis.fixes)
    explained = Counter(values[p] for cause in diagnosis.confirmed for p in cause.fixed)
    slices = [
        Slice(value, count, errors[value], explained[value]) for value, count in texts.items()
    ]
    return sorted(slices, key=lambda part: -part.errors / part.texts)


def _drawn(diagnosis: Diagnosis) -> tuple[list[tuple[Cause, list[str]]], str]:
    """The causes of a static view with their cells, and its legend."""
    lines = []
    for cause in diagnosis.confirmed[:_MOST_DRAWN]:
        counts = (f"{len(rows):,}" for rows in (cause.deletions, cause.fixed, cause.broken))
        lines.append((cause, [shortened(cause.phrase, 80), diagnosis.toward(cause)[0], *counts]))
    rest = len(diagnosis.confirmed) - len(lines)
    return lines, f"Not shown: {counted(rest, 'smaller cause')}. " * bool(rest) + _LEGEND


def to_html(diagnosis: Diagnosis) -> str:
    parts = findings_html(diagnosis.findings, diagnosis.cautions)
    lines, legend = _drawn(diagnosis)
    if lines:
        parts += [table(_TITLES, (map(text, cells) for _, cells in lines)), muted(legend)]
    return card(parts)


def diagnosis_svg(diagnosis: Diagnosis) -> str:
    sheet, (lines, legend) = Sheet(860), _drawn(diagnosis)
    sheet.findings(diagnosis.findings, diagnosis.cautions)

    def write(cells: list[str], **style: object) -> None:
        sheet.y += 22
        for cell, x, room in zip(cells, (MARGIN, 300), (270, 130), strict=False):
            sheet.write(fitted(cell, 13, room), x, 13, **style)  # type: ignore[arg-type]
        for cell, x in zip(cells[2:], (480, 540, 600), strict=True):
            sheet.write(cell, x, 13, text_anchor="end", **style)  # type: ignore[arg-type]

    if lines:
        write(list(_TITLES), fill=MUTED)
        scale = 220 / max(len(cause.fixed) + len(cause.broken) for cause, _ in lines)
        for cause, cells in lines:
            write(cells)
            fixed, broken, top = scale * len(cause.fixed), scale * len(cause.broken), sheet.y - 10
            sheet.draw("rect", x=620, y=top, width=fixed, height=11, fill=TOWARD)
            sheet.draw("rect", x=620 + fixed, y=top, width=broken, height=11, fill=AGAINST)
        sheet.y += 12
        sheet.paragraph(legend, 12, fill=MUTED)
    return sheet.document(diagnosis.findings[0])


def export(diagnosis: Diagnosis, path: str | os.PathLike[str]) -> None:
    write_by_suffix(
        path,
        html=lambda: page("diagnosis", "Diagnosis", to_html(diagnosis), diagnosis_view(diagnosis)),
        svg=lambda: diagnosis_svg(diagnosis),
        csv=lambda: to_csv(diagnosis.errors),
    )
