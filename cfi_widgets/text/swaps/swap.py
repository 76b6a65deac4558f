"""A text's variants for one group, held as the places that vary and what fills them."""

from collections.abc import Iterator
from typing import NamedTuple

from cfi_widgets.text.segments import Place, Segments


class Swap(NamedTuple):
    group: str
    places: tuple[Place, ...]
    """In text order, and never overlapping."""
    fills: tuple[tuple[str, ...], ...]
    """For each of the group's terms, what stands in each place."""

    def variant(self, text: Segments, term: int) -> Segments:
        segments = [""] * len(text)
        for segment, kept, place in self.parts(text):
            segments[segment] += kept if place is None else kept + self.fills[term][place]
        return tuple(segments)

    def variants(self, text: Segments) -> list[Segments]:
        return [self.variant(text, term) for term in range(len(self.fills))]

    def parts(self, text: Segments) -> Iterator[tuple[int, str, int | None]]:
        """A segment, a stretch of it that stays, and the place that follows unless it ends."""
        for number, segment in enumerate(text):
            position = 0
            for place, (within, start, end) in enumerate(self.places):
                if within == number:
                    yield number, segment[position:start], place
                    position = end
            yield number, segment[position:], None
