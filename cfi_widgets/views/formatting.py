"""Numbers and words as every view writes them.

The browser has a copy in `js/src/format.ts`, and one table of cases tests both.
"""

from decimal import ROUND_HALF_UP, Decimal, localcontext


def fixed(value: float, digits: int = 3) -> str:
    # Python would round a tie to the even digit, and a browser does not.
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(float(value)):z.{digits}f}".replace("-", "−")


def signed(value: float, digits: int = 3) -> str:
    return ("−" if value < 0 else "+") + fixed(abs(value), digits)


def visible(text: str) -> str:
    """One side of an edit, with a mark where it is empty or only space."""
    return text if text.strip() else "".join("↵" if c == "\n" else "␣" for c in text) or "∅"


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
