"""TextAttack's logs bracket each changed word, and write a pair's named segments in one cell."""

import re

from cfi_widgets.pairs.layouts import SEGMENTS
from cfi_widgets.text.segments import Segments

_MARK = re.compile(r"\[\[(?!\[)(.*?)\]\]", re.DOTALL)
_COLOUR = re.compile(r"<font color = \w+>|</font>|\x1b\[\d+m")
_BRACKETED_NAME = re.compile(r"(?:^|<SPLIT>|>>>>|\n)\[{4}\w+\]{4}: ")
_PLAIN_NAME = re.compile(r"(?:^|<SPLIT>|>>>>)([A-Z]\w*): ")
_USUAL_NAMES = {name for pair in SEGMENTS for name in pair}


class AttackLog:
    """`<SPLIT>` also stands for a line break, so `Topic: a<SPLIT>From: b` may be one text."""

    def __init__(self, originals: list[str]) -> None:
        names = {_plain_names(_COLOUR.sub("", text)) for text in originals}
        is_shared = len(originals) > 1 and len(names) == 1 and len(min(names)) == 2
        self._unusual = min(names) if is_shared and not _are_usual(min(names)) else ()

    @property
    def notes(self) -> list[str]:
        note = f"Each text has {self._unusual} around a <SPLIT>, and was read as two segments."
        return [note] if self._unusual else []

    def segments(self, text: str) -> Segments:
        text = _COLOUR.sub("", text)
        names, parts = _plain_names(text), [text]
        if _BRACKETED_NAME.match(text):
            parts = _BRACKETED_NAME.split(text)[1:]
        elif names[1:] and (_are_usual(names) or names == self._unusual or ">>>>" in text):
            parts = _PLAIN_NAME.split(text)[2::2]
        return tuple(_MARK.sub(r"\1", part).replace("<SPLIT>", "\n") for part in parts)


def _plain_names(text: str) -> tuple[str, ...]:
    return tuple(_PLAIN_NAME.findall(text)) if _PLAIN_NAME.match(text) else ()


def _are_usual(names: tuple[str, ...]) -> bool:
    return _USUAL_NAMES.issuperset(name.replace("_", "").casefold() for name in names)
