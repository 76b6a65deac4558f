"""A user's prompt, and the places in it where their texts go."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from cfi_widgets.text.segments import Segments

_PLACES = ("{text}", "{text_pair}")
_PLACE = re.compile("|".join(map(re.escape, _PLACES)))


class Message(TypedDict):
    role: str
    content: str


@dataclass(frozen=True)
class Prompt:
    source: str | tuple[Message, ...]
    segments: int
    """2 if it reads a pair of texts, else 1."""

    @classmethod
    def checked(cls, prompt: object) -> "Prompt":
        source = prompt if isinstance(prompt, str) else _messages(prompt)
        parts = [source] if isinstance(source, str) else [m["content"] for m in source]
        places = {place for part in parts for place in _PLACE.findall(part)}
        if _PLACES[0] not in places:
            raise ValueError(
                "The prompt has no {text}. Write {text} where the text goes, in a plain string "
                "and not an f-string."
            )
        return cls(source, len(places))

    @property
    def starts_answer(self) -> bool:
        return not isinstance(self.source, str) and self.source[-1]["role"] == "assistant"

    def check_fits(self, text: Segments) -> None:
        if len(text) > self.segments:
            raise ValueError(
                "The text is a pair, and the prompt has no {text_pair} for its second part. Add "
                "that to the prompt, or pass a single string."
            )
        if len(text) < self.segments:
            raise ValueError(
                "The prompt has {text_pair}, so it reads a pair. Pass a tuple of two strings."
            )

    def filled(self, text: Segments) -> str | list[Message]:
        """In one sweep, so that braces in the text, and all others in the prompt, stay put."""
        self.check_fits(text)

        def fill(part: str) -> str:
            return _PLACE.sub(lambda match: text[_PLACES.index(match[0])], part)

        if isinstance(self.source, str):
            return fill(self.source)
        return [{**message, "content": fill(message["content"])} for message in self.source]


def _messages(prompt: object) -> tuple[Message, ...]:
    if not isinstance(prompt, Sequence) or not all(
        isinstance(message, Mapping)
        and all(isinstance(message.get(key), str) for key in ("role", "content"))
        for message in prompt
    ):
        raise TypeError(
            f"The prompt is {repr(prompt)[:80]}. Pass a string, or a list of messages such as "
            "{'role': 'user', 'content': 'Review: {text}'}, whose content is a string."
        )
    messages: list[Message] = [message.copy() for message in prompt]
    if messages and messages[-1] == {"role": "assistant", "content": ""}:
        messages.pop()
    return tuple(messages)
