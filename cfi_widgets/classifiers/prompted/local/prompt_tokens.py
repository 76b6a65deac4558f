"""The tokens of a prompt around a text, of which only the text's are ever cut."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from cfi_widgets.classifiers.gates.layout import GATE_ROW, NO_GATE, Layout, merge
from cfi_widgets.classifiers.gates.regions import Located, Side
from cfi_widgets.classifiers.prompted.local.markers import Markers, Token
from cfi_widgets.classifiers.prompted.local.prompt_frame import Frame, Insert
from cfi_widgets.models.reading import spans_of
from cfi_widgets.models.tokens import Tokens
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.words import Span


class PromptTokens:
    """The whole prompt is tokenized at once, as it is in use, since tokens span the seams."""

    def __init__(self, frame: Frame, tokens: Tokens, lead: list[int], trail: list[int]) -> None:
        """`lead` and `trail` are the special tokens to put around a prompt that lacks them."""
        self._frame = frame
        self._tokens = tokens
        self._markers = Markers(tokens.tokenizer)
        first, last = tokens.bare_ids([frame.parts[0], frame.parts[-1]])
        self._lead = [] if first[: len(lead)] == lead else lead
        self._trail = [] if last[len(last) - len(trail) :] == trail else trail
        (empty,) = tokens.bare_ids([frame.filled((" ", " "))[0]])
        self._own_markers = self._markers.count(empty)
        self.own_length = len(self._lead + empty + self._trail)
        self.before_text = self._lead + first

    def ids(self, texts: Sequence[Segments], limit: int | None) -> list[list[int]]:
        filled = [self._frame.filled(text)[0] for text in texts]
        rows = []
        for text, bare in zip(texts, self._tokens.bare_ids(filled), strict=True):
            row = self._lead + bare + self._trail
            if len(row) > (limit or len(row)) or self._markers.count(bare) != self._own_markers:
                located = self._located(text, limit)
                row = list(compress(located.ids, located.read))
            # A prompt that is only the text has no token left when every word is deleted.
            rows.append(row or self._tokens.bare_ids([" ."])[0][:1])
        return rows

    def lay_out(self, diff: Diff, limit: int | None) -> Layout:
        """The prompt counts as unchanged text, and a text that it repeats repeats its gates."""
        changes = diff.edit_changes
        edits = [
            (place, edit)
            for place, gap in enumerate(self._frame.gaps)
            for edit, change in enumerate(changes)
            if change.segment == gap.segment
        ]

        def side(text: Segments, spans: list[Span]) -> Side:
            whole, inserts = self._frame.filled(text)
            moved = [_within(inserts[place], spans[edit]) for place, edit in edits]
            return Side((whole,), moved, self._located(text, limit))

        old = side(diff.original, [(change.start, change.end) for change in changes])
        merged = merge(old, side(*diff.splice(changes)), [0] * len(edits))
        gate_of = {NO_GATE: NO_GATE, len(edits): len(changes)}
        gate_of.update(enumerate(edit for _, edit in edits))
        columns = merged.columns.copy()
        columns[GATE_ROW] = gates = [gate_of[gate] for gate in columns[GATE_ROW].tolist()]
        unread = tuple(sorted({gate_of[gate] for gate in merged.unread} - set(gates)))
        return replace(merged, columns=columns, gates=len(changes) + 1, unread=unread)

    def _located(self, text: Segments, limit: int | None) -> Located:
        whole, inserts = self._frame.filled(text)
        encoding = self._tokens(whole, add_special_tokens=False, return_offsets_mapping=True)
        pairs = zip(encoding["input_ids"], encoding["offset_mapping"], strict=True)
        tokens = self._markers.as_text(whole, [Token(n, *span) for n, span in pairs], inserts)
        length = len(self._lead) + len(tokens) + len(self._trail)
        unread = _to_cut(tokens, inserts, length - (limit or length))
        lead, trail = len(self._lead), len(self._trail)
        return Located(
            ids=self._lead + [token.id for token in tokens] + self._trail,
            token_types=[0] * length,
            segments=[*[None] * lead, *[0] * len(tokens), *[None] * trail],
            offsets=spans_of(
                [(0, 0)] * lead + [(t.start, t.end) for t in tokens] + [(0, 0)] * trail
            ),
            read=[i - lead not in unread for i in range(length)],
        )


def _within(insert: Insert, span: Span) -> Span:
    start, end = (min(max(insert.origin + edge, insert.start), insert.end) for edge in span)
    return start, end


def _to_cut(tokens: list[Token], inserts: list[Insert], excess: int) -> set[int]:
    """So many tokens, each from the end of the longest segment."""
    if excess <= 0:
        return set()
    segments = [
        [i for i, token in enumerate(tokens) if insert.start < token.end <= insert.end]
        for insert in inserts
    ]
    return {longest.pop() for _ in range(excess) if (longest := max(segments, key=len))}
