"""Say why no pairs were found, briefly, and with advice that the caller has not yet followed."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from cfi_widgets.pairs.layouts import Wanted, named

_LIST_LENGTH = 450
_NAME_LENGTH = 60


class UnpairedError(ValueError):
    """The columns were found, but the rows make no pairs."""


def listed(names: Iterable[str]) -> str:
    """As many of the names as a message has room for."""
    names = [name[:_NAME_LENGTH] for name in names]
    shown: list[str] = []
    while shown != names and len(repr(names[: len(shown) + 1])) <= _LIST_LENGTH:
        shown = names[: len(shown) + 1]
    return f"{shown} and {len(names) - len(shown):,} more" if shown != names else repr(shown)


def refusal(header: Sequence[str], wanted: Wanted, cause: str = "") -> ValueError:
    given = {argument: name for argument, name in vars(wanted).items() if name}
    parts = [
        part for name in given.values() for part in ([name] if isinstance(name, str) else name)
    ]
    columns = f"Its columns are {listed(header)}."
    if missing := next((part for part in parts if not named(part, header)), None):
        if header.count(missing) > 1:
            return ValueError(f"several columns are called {missing!r:.60}. {columns} Rename one.")
        close = [f" Did you mean {name!r:.60}?" for name in get_close_matches(missing, header, 1)]
        return ValueError(f"it has no column {missing!r:.60}. {columns}{''.join(close)}")
    if wanted.original and wanted.original == wanted.counterfactual:
        cause = cause or "the same column is named for both sides"
    cause = cause or "it is not clear which columns hold the texts"
    return ValueError(f"{cause}. {columns} {_advice(set(given))}")


def _advice(given: set[str]) -> str:
    if not given:
        return (
            "Name them with original= and counterfactual=, or with text= and pair_id= if two rows "
            "make a pair. If those are texts and not names, add a header line."
        )
    if given == {"text", "pair_id"}:
        return "Both rows of a pair need the same id, or one must hold the other's id."
    way = {"text", "pair_id"} if given & {"text", "pair_id"} else {"original", "counterfactual"}
    absent = [f"{argument}=" for argument in way - given]
    return f"Name the other column too, with {absent[0]}." if absent else "Name other columns."
