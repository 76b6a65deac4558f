"""What an audit and a diagnosis share: an outcome for each row, sentences, a file and exports."""

import os
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import pandas as pd

from cfi_widgets.results import door
from cfi_widgets.results.values import NOT_REACHED, freeze
from cfi_widgets.text.prose import counted
from cfi_widgets.warn import Caveat, DataWarning, by_kind

# Saved files hold these reasons, and are read by them.
NO_TERM = "The text holds no term."
IN_DOUBT = "The right swap is in doubt."
NO_LABEL = "The text has no label."
_MOST_KINDS = 3


class _Warned(Protocol):
    @property
    def warnings(self) -> tuple[Caveat, ...]: ...


Row = TypeVar("Row", bound=_Warned)


@dataclass(frozen=True, kw_only=True, repr=False)
class Report(Generic[Row]):
    kind: ClassVar[str]

    settings: Mapping[str, Any]
    rows: tuple[Hashable, ...]
    outcomes: tuple[Row | str, ...]
    """For each input row, the model's answers or the reason that it has none."""
    finished: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "finished", self.finished and NOT_REACHED not in self.outcomes)
        object.__setattr__(self, "settings", freeze(self.settings))

    @cached_property
    def tried(self) -> dict[int, Row]:
        return {p: row for p, row in enumerate(self.outcomes) if not isinstance(row, str)}

    @property
    def findings(self) -> list[str]:
        """The first is the verdict."""
        raise NotImplementedError

    def limits(self) -> Iterator[Caveat]:
        """What the run left out or found doubtful. It warns of these when it ends."""
        told = NO_TERM, IN_DOUBT, NO_LABEL, NOT_REACHED
        failed = by_kind([why] for why in self.outcomes if isinstance(why, str) and why not in told)
        warned = by_kind(row.warnings for row in self.tried.values())
        for kinds, what in ((failed, "failed"), (warned, "got a warning")):
            for alike in kinds[:_MOST_KINDS]:
                example = alike.example
                like = example if isinstance(example, Caveat) else DataWarning.about(what, "")
                message = f"{counted(len(alike.rows), 'text')} {what}: {example}"
                yield Caveat.of_kind(like.kind, message)
            if others := {row for alike in kinds[_MOST_KINDS:] for row in alike.rows}:
                message = f"{counted(len(others), 'text')} {what} for other reasons."
                yield DataWarning.about(what, message)

    @property
    def cautions(self) -> list[str]:
        return [*self.limits(), *self.settings["warnings"]]

    @property
    def summary(self) -> tuple[str, ...]:
        """The findings in plain sentences, as every view gives them."""
        return (*self.findings, *self.cautions)

    @property
    def failures(self) -> pd.DataFrame:
        """A DataFrame of the rows that could not be used: `row` and `reason`."""
        pairs = zip(self.rows, self.outcomes, strict=True)
        failed = [(row, why) for row, why in pairs if isinstance(why, str) and why != NO_TERM]
        return pd.DataFrame(failed, columns=["row", "reason"])

    def to_html(self) -> str:
        """Draw the result as static HTML, for a report of your own.

        Returns:
            A fragment that has its own styles and no script. An audit's quotes a few of the texts
            whose label depends on the term.

        Example:
            >>> Path("fragment.html").write_text(audit.to_html(), encoding="utf-8")
        """
        return door.to_html(self.kind, self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result to a JSON Lines file, which `load` reads with no model.

        Args:
            path: The file. If writing fails, an older file of that name stays whole.

        Example:
            >>> audit.save("audit.jsonl")
        """
        door.save(self.kind, self, path)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write a page, a figure or a table to share.

        Args:
            path: Its suffix chooses: ".html" for an interactive page that works offline, ".svg"
                for the sentences and the plot, and ".csv" for an audit's `effects` or a
                diagnosis's `errors`. The page and `errors` hold your texts, and a diagnosis's page
                some training texts too, so share them as you would those.

        Example:
            >>> audit.export("audit.html")
        """
        door.export(self.kind, self, path)

    def _repr_html_(self) -> str:
        return self.to_html()
