"""Numbers and words as every view writes them.

The browser has a copy in `js/src/format.ts`, and one table of cases tests both.
"""

from decimal import ROUND_HALF_UP, Decimal, localcontext

_SMALL = 0.1
_ROUNDING_ERROR = 1e-12


def fixed(value: float, digits: int = 3) -> str:
    # Python would round a tie to the even digit, and a browser does not.
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(float(value)):z.{digits}f}".replace("-", "−")


def significant(value: float) -> str:
    """A value from 0 to 1, with two significant digits."""
    with localcontext(rounding=ROUND_HALF_UP):
        rounded = Decimal(f"{Decimal(float(value)):.1e}")
    if not rounded:
        return "0"
    return f"{rounded:.1e}".replace("-", "−") if rounded.adjusted() < -4 else f"{rounded:f}"


def signed(value: float, digits: int = 3, largest: float | None = None) -> str:
    """A small value gets significant digits, unless the `largest` beside it is not small."""
    size = abs(value)
    largest = size if largest is None else largest
    sign = "−" if value < 0 else "+"
    if not _ROUNDING_ERROR < largest < _SMALL or size >= 1 / 10 ** (digits - 1):
        return sign + fixed(size, digits)
    return sign + significant(size) if size > _ROUNDING_ERROR else "0"


def terse(value: float, digits: int, largest: float) -> str:
    """As `signed`, with a plain 0 for what rounds to nothing."""
    written = signed(value, digits, largest)
    return written if written.strip("+−0.") else "0"


def visible(text: str) -> str:
    """One side of an edit, with a mark where it is empty or only space."""
    return text if text.strip() else "".join("↵" if c == "\n" else "␣" for c in text) or "∅"


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
