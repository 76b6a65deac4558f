"""A comparison as static HTML, a page, a figure or a table."""

import os
from html import escape

from cfi_widgets.results.comparison import Comparison
from cfi_widgets.views.comparison.payload import (
    PAGE_SIZE,
    ComparisonPage,
    ComparisonView,
    LineView,
    Listing,
    RowView,
    Side,
    SideBySide,
    Stretch,
)
from cfi_widgets.views.comparison.view import ComparedLines, comparison_view, side_by_side
from cfi_widgets.views.export import page, to_csv, write_by_suffix
from cfi_widgets.views.html import card, findings_html, muted, table, text
from cfi_widgets.views.svg import AGAINST, MARGIN, MUTED, TOWARD, Sheet, fitted

_WIDTH = 900
_NAMES, _BARS, _BAR = 270, 380, 150
_SHOWN = 16


def comparison_svg(comparison: Comparison) -> str:
    view = comparison_view(comparison, ComparedLines(comparison.corpora), 0, _SHOWN)
    sheet = Sheet(_WIDTH)
    sheet.findings(view["findings"], view["cautions"])
    if view["lines"]:
        sheet.paragraph(view["linesHeading"]["title"], 14, bold=True)
        sheet.paragraph(view["linesHeading"]["caption"], 12, fill=MUTED)
        sheet.y += 12
        sheet.write("Difference", _WIDTH - MARGIN, 12, fill=MUTED, text_anchor="end")
    for line in view["lines"]:
        _line(sheet, line, view["names"])
    return sheet.document(view["findings"][0])


def _line(sheet: Sheet, line: LineView, names: list[str]) -> None:
    sheet.y += 8
    sheet.draw("path", d=f"M{MARGIN} {sheet.y:.1f}H{_WIDTH - MARGIN}", stroke="#d5dae3")
    room = _NAMES - 2 * MARGIN
    for number, (name, cell) in enumerate(zip(names, line["cells"], strict=True)):
        sheet.y += 17
        if number == 0:
            sheet.write(fitted(line["name"], 13, room, bold=True), MARGIN, bold=True)
            sheet.write(line["difference"], _WIDTH - MARGIN, bold=True, text_anchor="end")
        if number == 1:
            sheet.write(fitted(line["labels"], 11, room), MARGIN, 11, fill=MUTED)
        sheet.write(fitted(name, 12, _BARS - _NAMES - 8), _NAMES, 12)
        length, fill = abs(cell["share"]) * _BAR, AGAINST if cell["share"] < 0 else TOWARD
        sheet.draw("rect", x=_BARS, y=sheet.y - 10, width=length, height=11, fill=fill)
        words = cell["value"] + (f" ({cell['note']})" if cell["note"] else "")
        sheet.write(words, _BARS + length + 5, 12)


def to_html(comparison: Comparison) -> str:
    compared = comparison.corpora
    view = comparison_view(comparison, ComparedLines(compared), PAGE_SIZE, PAGE_SIZE)
    names = list(map(text, view["names"]))
    parts = findings_html(view["findings"], view["cautions"])
    parts.append(table(["", *names], ([title, *values] for title, values in view["summary"])))
    if view["rows"]:
        parts.append(_heading(view["rowsHeading"]))
        parts += [_row(view, row, side_by_side(compared, row["id"])) for row in view["rows"]]
    if view["lines"]:
        rows = (
            [
                f"{text(line['name'])} {muted(line['labels'])}",
                *(f"{cell['value']}<br>{muted(cell['note'])}" for cell in line["cells"]),
                line["difference"],
            ]
            for line in view["lines"]
        )
        parts += [_heading(view["linesHeading"]), table(["Words", *names, "Difference"], rows)]
    return card(parts)


def _heading(listing: Listing) -> str:
    return (
        f'<div style="margin-top:12px"><b>{listing["title"]}</b></div>{muted(listing["caption"])}'
    )


def _row(view: ComparisonView, row: RowView, opened: SideBySide) -> str:
    pairs = zip(view["names"], row["predictions"], strict=True)
    predictions = " · ".join(f"{name}: {prediction}" for name, prediction in pairs)
    facts = muted(" · ".join(filter(None, (f"Row {row['row']}", predictions, row["moved"]))))
    sides = "".join(map(_side, opened["sides"]))
    return (
        f'<details><summary style="display:list-item;cursor:pointer">{text(row["text"])}<br>{facts}'
        f"</summary>{muted(opened['note'])}"
        f'<div style="display:flex;flex-wrap:wrap;gap:16px;margin:6px 0">{sides}</div></details>'
    )


def _side(side: Side) -> str:
    words = "".join(map(_stretch, side["text"]))
    return (
        f'<div style="flex:1 1 240px"><b>{text(side["name"])}</b> {text(side["prediction"])} '
        f"{muted(' · '.join(side['facts']))}"
        f'<div dir="auto" style="white-space:pre-wrap;line-height:1.8">{words}</div></div>'
    )


def _stretch(stretch: Stretch) -> str:
    kept, old, new, score, share = stretch
    if not score:
        return escape(kept)
    shade = f"{AGAINST if share < 0 else TOWARD}{round(25 + 110 * abs(share)):02x}"
    return (
        f'{escape(kept)}<span style="background:{shade};border-radius:4px;padding:1px 3px">'
        f"<del>{escape(old)}</del> <b>{escape(new)}</b> <small>{score}</small></span>"
    )


def export(comparison: Comparison, path: str | os.PathLike[str], table: str) -> None:
    write_by_suffix(
        path,
        html=lambda: page("comparison", "Comparison", to_html(comparison), _content(comparison)),
        svg=lambda: comparison_svg(comparison),
        csv=lambda: comparison_csv(comparison, table),
    )


def comparison_csv(comparison: Comparison, table: str) -> str:
    if table == "changed":
        return to_csv(comparison.changed)
    if table == "summary":
        return to_csv(comparison.summary.rename_axis("corpus"))
    # A corpus may have the name of a key, such as "word".
    return to_csv(comparison.global_cfi.reset_index(allow_duplicates=True))


def _content(comparison: Comparison) -> ComparisonPage:
    lines = ComparedLines(comparison.corpora)
    view = comparison_view(comparison, lines)
    behind = [lines.texts(line["id"]) for line in view["lines"]]
    listed = {row["id"] for rows in (view, *behind) for row in rows["rows"]}
    return {
        "view": view,
        "lines": behind,
        "rows": [side_by_side(comparison.corpora, place) for place in sorted(listed)],
    }
