"""The prompt as the one string that a local model reads, with gaps for the user's text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cfi_widgets.classifiers.prompted.prompt import Prompt
from cfi_widgets.text.segments import Segments

# The spacing around each stand-in shows whether the template trims a message there.
_STAND_INS = ("\tCfiText0Here\f", "\tCfiText1Here\f")
_STAND_IN = re.compile(r"(\t?)CfiText([01])Here(\f?)")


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
        def render(text: Segments) -> tuple[str, str]:
            filled = prompt.filled(text[: prompt.segments])
            if isinstance(filled, str):
                return filled, ""
            opening = filled.pop()["content"] if prompt.starts_answer and has_decoder else ""
            continues = prompt.starts_answer and not has_decoder
            return _through_template(tokenizer, filled, continues, variables), opening

        rendered, opening = render(_STAND_INS)
        pieces = _STAND_IN.split(rendered)
        sides = zip(pieces[1::4], pieces[2::4], pieces[3::4], strict=True)
        gaps = tuple(Gap(int(segment), not before, not after) for before, segment, after in sides)
        frame, sample = cls(tuple(pieces[::4]), gaps, opening), ("A 'b'.", "C\nd")
        has_all = len({gap.segment for gap in gaps}) == prompt.segments
        if not has_all or (frame.filled(sample)[0], opening) != render(sample):
            raise ValueError(
                "The model's chat template drops or rewrites the message that holds the text. Put "
                "{text} in a user message, or write the whole prompt as a string."
            )
        return frame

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
