"""An explanation's diff as SVG. SVG wraps no text, so the lines are laid out here."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import regex

from cfi_widgets.results.explanation import Explanation
from cfi_widgets.results.ranking import METHOD_TITLES
from cfi_widgets.text.diff import cut_into_pieces
from cfi_widgets.views.explanation.view import (
    change_of,
    largest_of,
    meaning_of,
    outcome_of,
    scale_of,
)
from cfi_widgets.views.formatting import signed, visible
from cfi_widgets.views.svg import AGAINST, INK, MUTED, TOWARD, document, element, text, width_of

_WIDTH, _MARGIN, _LEADING = 720, 16, 1.9
_ROOM = _WIDTH - 2 * _MARGIN
# What a line may break before: a line end, a space, or a word. A very long word is cut up.
_UNITS = regex.compile(r"\r\n|\s|[\p{Han}\p{Hiragana}\p{Katakana}]|(?:(?!\s)\X){1,30}")
_BREAKS = ("\n", "\r\n", "\r")


@dataclass(frozen=True)
class _Span:
    words: str
    size: int = 16
    colour: str = INK
    bold: bool = False
    struck: bool = False
    edit: int | None = None

    @property
    def width(self) -> float:
        return width_of(self.words, self.size, bold=self.bold)


def diff_svg(explanation: Explanation, method: str) -> str:
    e, scores = explanation, explanation.scores[method]
    title = f"{e.source} → {e.predicted}"
    verdict = f"  {outcome_of(e)} · {change_of(e)}"
    scale = f" on the {scale_of(e)}" if scale_of(e) and method != "tigtec" else ""
    legend = (
        f"{METHOD_TITLES.get(method, method)}{scale}: a positive score (blue) moves the prediction "
        f"toward {e.target}; a negative one (orange), against it."
    )
    notes = [meaning_of(e), legend, *(f"Warning: {warning}" for warning in e.warnings)]
    paragraphs = [
        ([_Span(title, 15, bold=True), _Span(verdict, 13, MUTED)], False),
        *zip(_segments(e, scores), map(_is_right_to_left, e.diff.original), strict=True),
        *(([_Span(note, 12, MUTED)], False) for note in notes if note),
    ]
    largest = largest_of(scores) or 1.0
    shares = [score / largest for score in scores]
    parts: list[str] = []
    y = _MARGIN / 2
    for spans, mirrored in paragraphs:
        leading = _LEADING * max(span.size for span in spans)
        for line in _wrapped(spans):
            y += leading
            parts += _drawn(line, y - leading / 3, shares, mirrored)
        y += 4
    return document(title, _WIDTH, y + _MARGIN / 2, parts)


def _segments(explanation: Explanation, scores: tuple[float, ...]) -> list[list[_Span]]:
    segments: list[list[_Span]] = [[_Span("")] for _ in explanation.diff.original]
    number, largest = 0, largest_of(scores)
    for piece in cut_into_pieces(explanation.diff):
        spans = segments[piece.segment]
        if piece.kind != "edit":
            words = piece.new or piece.old if piece.kind == "space" else piece.new
            spans[-1] = _Span(spans[-1].words + words)
            continue
        unread = explanation.edits[number].unread
        tag = "not read" if unread else signed(scores[number], 2, largest)
        old = [_Span(visible(piece.old), struck=True), _Span(" ")] if piece.old else []
        new = [_Span(visible(piece.new), bold=True), _Span(" ")] if piece.new else []
        spans += [replace(span, edit=number) for span in (*old, *new, _Span(tag, 10))]
        spans.append(_Span(""))
        number += 1
    return segments


def _wrapped(spans: list[_Span]) -> Iterator[list[_Span]]:
    line: list[_Span] = []
    used = 0.0
    for _, group in groupby(spans, lambda span: span.edit):
        units = [replace(s, words=words) for s in group for words in _UNITS.findall(s.words)]
        # A short edit stays on one line with its score.
        whole = sum(u.width for u in units) if units and units[0].edit is not None else _ROOM
        if whole < _ROOM / 2 and used + whole > _ROOM:
            yield line
            line, used = [], 0.0
        for unit in units:
            hangs = unit.words.isspace() or unit.words in ".,;:!?。，"
            if unit.words in _BREAKS or (used + unit.width > _ROOM + hangs * _MARGIN / 2):
                yield line
                line, used = [], 0.0
                if unit.words.isspace():
                    continue
            line.append(replace(unit, words=" ") if unit.words.isspace() else unit)
            used += line[-1].width
    yield line


def _drawn(line: list[_Span], y: float, shares: list[float], mirrored: bool) -> Iterator[str]:
    def left_of(start: float, width: float) -> float:
        return _WIDTH - start - width if mirrored else start

    x = float(_MARGIN)
    for edit, group in groupby(line, lambda span: span.edit):
        styles = groupby(group, lambda span: replace(span, words=""))
        runs = [replace(style, words="".join(s.words for s in run)) for style, run in styles]
        if edit is not None:
            share, width = shares[edit], sum(run.width for run in runs) + 4
            box = {"x": left_of(x - 2, width), "y": y - 16, "width": width, "height": 22, "rx": 4}
            hue = AGAINST if share < 0 else TOWARD
            yield element("rect", "", fill=hue, fill_opacity=0.1 + 0.48 * abs(share), **box)
        for run in runs:
            yield _text(run, left_of(x, run.width), y, mirrored and run.size > 10)
            x += run.width


def _text(run: _Span, left: float, y: float, mirrored: bool) -> str:
    # Stretching each run to its estimated width keeps it on its shading in any font.
    return text(
        run.words,
        left + run.width * mirrored,
        y,
        run.size,
        fill=run.colour,
        font_weight="bold" if run.bold else None,
        text_decoration="line-through" if run.struck else None,
        direction="rtl" if mirrored else None,
        textLength=run.width,
        lengthAdjust="spacingAndGlyphs",
    )


def _is_right_to_left(words: str) -> bool:
    directions = map(unicodedata.bidirectional, words)
    return next((d for d in directions if d in ("L", "R", "AL")), "L") != "L"
