"""Numbers and words as every view writes them.

The browser has a copy in `js/src/format.ts`, and one table of cases tests both.
"""

import math
from decimal import ROUND_HALF_UP, Decimal, localcontext

_MOST_DECIMALS = 5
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
    """With `digits` decimals, or as many as give two digits of the `largest` value beside it.

    What rounds to nothing there is too small to matter, and reads "≈0".
    """
    size, sign = abs(value), "−" if value < 0 else "+"
    if size <= _ROUNDING_ERROR:
        return "0"
    decimals = max(digits, 1 - math.floor(math.log10(max(size, largest or 0))))
    if not float(written := fixed(size, decimals)):
        return "≈0"
    return sign + (significant(size) if decimals > _MOST_DECIMALS else written)


def visible(text: str) -> str:
    """One side of an edit, with a mark where it is empty or only space."""
    return text if text.strip() else "".join("↵" if c == "\n" else "␣" for c in text) or "∅"


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
