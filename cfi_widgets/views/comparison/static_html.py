"""A comparison as a fragment of HTML."""

from html import escape

from cfi_widgets.results.comparison import Comparison
from cfi_widgets.views.comparison.lines import ComparedLines
from cfi_widgets.views.comparison.overview import comparison_view
from cfi_widgets.views.comparison.payload import (
    PAGE_SIZE,
    ComparisonView,
    Listing,
    RowView,
    Side,
    SideBySide,
    Stretch,
)
from cfi_widgets.views.comparison.side_by_side import side_by_side
from cfi_widgets.views.html import card, table, text
from cfi_widgets.views.report_html import findings_html, muted
from cfi_widgets.views.svg import AGAINST, TOWARD


def comparison_html(comparison: Comparison) -> str:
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
