"""The tokens of a prompt around a text, of which only the text's are ever cut."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from cfi_widgets.classifiers.gates.layout import GATE_ROW, NO_GATE, Layout, Located, PathEnd, merge
from cfi_widgets.classifiers.prompted.definition import Message, Prompt, text_of
from cfi_widgets.models.tokens import Tokens, spans_of
from cfi_widgets.text.diff import Diff
from cfi_widgets.text.segments import Segments
from cfi_widgets.text.words import Span

# The spacing around each stand-in shows whether the template trims a message there.
_STAND_INS = ("\tCfiText0Here\f", "\tCfiText1Here\f")
_STAND_IN = re.compile(r"(\t?)CfiText(\d+)Here(\f?)")


class Gap(NamedTuple):
    segment: int
    trims_start: bool
    trims_end: bool


class Insert(NamedTuple):
    """Where a segment lies in the filled frame, and where its first character would, untrimmed."""

    segment: int
    start: int
    end: int
    origin: int


@dataclass(frozen=True)
class Frame:
    parts: tuple[str, ...]
    """The prompt before each gap, and after the last."""
    gaps: tuple[Gap, ...]
    opening: str
    """The start of the answer, where a decoder reads it apart from the prompt."""

    @classmethod
    def of(
        cls, prompt: Prompt, tokenizer: Any, variables: Mapping[str, object], has_decoder: bool
    ) -> "Frame":
        """Some templates read only strings, and some only lists of parts."""
        if isinstance(prompt.source, str):
            return cls._rendered(prompt, tokenizer, variables, has_decoder)
        messages, errors = prompt.source, []
        if any(
            "text" not in p for m in messages if m["content"] != text_of(m) for p in m["content"]
        ):
            raise ValueError(
                "A local model is given only text. Leave the prompt's other parts out."
            )
        strings = tuple({**m, "content": text_of(m)} for m in messages)
        parts = tuple({**m, "content": [{"type": "text", "text": m["content"]}]} for m in strings)
        for source in (messages, strings, parts):
            try:
                return cls._rendered(
                    replace(prompt, source=source), tokenizer, variables, has_decoder
                )
            except ValueError as error:
                errors.append(error)
        raise errors[0]

    @classmethod
    def _rendered(
        cls, prompt: Prompt, tokenizer: Any, variables: Mapping[str, object], has_decoder: bool
    ) -> "Frame":
        def render(text: Segments) -> tuple[str, str]:
            filled = prompt.filled(text[: prompt.segments])
            if isinstance(filled, str):
                return filled, ""
            opening = text_of(filled.pop()) if prompt.starts_answer and has_decoder else ""
            continues = prompt.starts_answer and not has_decoder
            return _through_template(tokenizer, filled, continues, variables), opening

        rendered, opening = render(_STAND_INS)
        frame, sample = cls.split(rendered, opening), ("A 'b'.", "C\nd")
        has_all = len({gap.segment for gap in frame.gaps}) == prompt.segments
        if not has_all or (frame.filled(sample)[0], opening) != render(sample):
            raise ValueError(
                "The model's chat template drops or rewrites the message that holds the text. Put "
                "{text} in a user message, or write the whole prompt as a string."
            )
        return frame

    @classmethod
    def split(cls, rendered: str, opening: str = "") -> "Frame":
        pieces = _STAND_IN.split(rendered)
        sides = zip(pieces[1::4], pieces[2::4], pieces[3::4], strict=True)
        gaps = tuple(Gap(int(segment), not before, not after) for before, segment, after in sides)
        return cls(tuple(pieces[::4]), gaps, opening)

    def filled(self, text: Segments) -> tuple[str, list[Insert]]:
        whole, inserts = self.parts[0], []
        for gap, part in zip(self.gaps, self.parts[1:], strict=True):
            own = text[gap.segment]
            kept = own.lstrip() if gap.trims_start else own
            origin = len(whole) - (len(own) - len(kept))
            kept = kept.rstrip() if gap.trims_end else kept
            inserts.append(Insert(gap.segment, len(whole), len(whole) + len(kept), origin))
            whole += kept + part
        return whole, inserts


def _through_template(
    tokenizer: Any, messages: object, continues: bool, variables: Mapping[str, object]
) -> str:
    if not tokenizer.chat_template:
        raise ValueError(
            "The model has no chat template, so it reads no messages. Pass the prompt as a string."
        )
    try:
        rendered: str = tokenizer.apply_chat_template(
            messages,
            tokenize=False,
            add_generation_prompt=not continues,
            continue_final_message=continues,
            **variables,
        )
    except Exception as error:
        raise ValueError(
            f"The model's chat template refuses these messages: {str(error)[:200]}. Change their "
            "roles, or write the whole prompt as a string."
        ) from error
    return rendered


class Token(NamedTuple):
    id: int
    start: int
    end: int


class Markers:
    def __init__(self, tokenizer: Any) -> None:
        template = str(tokenizer.chat_template)
        # Some markers, such as <think>, are not flagged as special.
        self._names: dict[int, str] = {
            number: token.content
            for number, token in tokenizer.added_tokens_decoder.items()
            if token.special or (token.content[0] in "<[" and token.content in template)
        }
        self._unknown = tokenizer.unk_token_id
        backend = tokenizer.backend_tokenizer
        self._plain = Tokenizer(backend.model)  # It knows no added token.
        for step in ("normalizer", "pre_tokenizer"):
            if getattr(backend, step) is not None:
                setattr(self._plain, step, getattr(backend, step))

    def count(self, ids: list[int]) -> int:
        return sum(map(self._names.__contains__, ids))

    def as_text(self, whole: str, encoding: Any, inserts: list[Insert]) -> list[Token]:
        """The tokens, with each stretch between the prompt's markers redone if it holds another."""

        def is_the_prompts(token: Token) -> bool:
            if not self._is_marker(token, whole):
                return False
            # A marker may swallow the spacing beside it.
            start = token.start + max(0, whole[token.start : token.end].find(self._names[token.id]))
            end = start + len(self._names[token.id])
            return not any(start < insert.end and insert.start < end for insert in inserts)

        result: list[Token] = []
        pairs = zip(encoding["input_ids"], encoding["offset_mapping"], strict=True)
        for is_kept, group in groupby((Token(n, *span) for n, span in pairs), is_the_prompts):
            stretch = list(group)
            if is_kept or not any(self._is_marker(token, whole) for token in stretch):
                result += stretch
            else:
                result += self._spelled(whole, result[-1].end if result else 0, stretch[-1].end)
        return result

    def _is_marker(self, token: Token, whole: str) -> bool:
        if token.id == self._unknown and token.id in self._names:
            return self._names[token.id] in whole[token.start : token.end]
        return token.id in self._names

    def _spelled(self, whole: str, start: int, end: int) -> Iterator[Token]:
        encoding = self._plain.encode(whole[start:end], add_special_tokens=False)
        for number, (left, right) in zip(encoding.ids, encoding.offsets, strict=True):
            token = Token(number, start + left, start + right)
            if not self._is_marker(token, whole):
                yield token
                continue
            # SentencePiece has its markers among its pieces too.
            for character in self._names[number]:
                yield from (token._replace(id=t.id) for t in self._plain.model.tokenize(character))


def chat_ids(
    tokenizer: Any, markers: Markers, messages: list[Message], variables: Mapping[str, object]
) -> list[int]:
    """The tokens up to where the assistant speaks. No message's content acts as a marker."""
    blank = [{**m, "content": f"\tCfiText{i}Here\f"} for i, m in enumerate(messages)]
    frame = Frame.split(_through_template(tokenizer, blank, False, variables))
    whole, inserts = frame.filled(tuple(map(text_of, messages)))
    encoding = tokenizer(whole, add_special_tokens=False, return_offsets_mapping=True)
    return [token.id for token in markers.as_text(whole, encoding, inserts)]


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

        def side(text: Segments, spans: list[Span]) -> PathEnd:
            whole, inserts = self._frame.filled(text)
            moved = [_within(inserts[place], spans[edit]) for place, edit in edits]
            return PathEnd((whole,), moved, self._located(text, limit))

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
        tokens = self._markers.as_text(whole, encoding, inserts)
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
