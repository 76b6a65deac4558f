"""A classifier's probabilities as a table."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cfi_widgets.classifiers.pass_cache import PassCache
from cfi_widgets.classifiers.protocol import Classifier
from cfi_widgets.jobs.driver import finish
from cfi_widgets.text.segments import Segments
from cfi_widgets.warn import warn_user


class _AlsoByFormerNames(pd.DataFrame):
    """A program that reads the column `LABEL_0` still finds it under the label's real name."""

    def __getitem__(self, key: Any) -> Any:
        is_list = isinstance(key, list)
        return super().__getitem__(list(map(self._today, key)) if is_list else self._today(key))

    def __getattr__(self, name: str) -> Any:  # type: ignore[misc]
        # pandas looks for its own attributes here too, before a copy has any.
        is_former = name.startswith("LABEL_") and self._today(name) != name
        return self[name] if is_former else super().__getattr__(name)

    def _today(self, key: Any) -> Any:
        is_gone = isinstance(key, str) and key not in self
        return self.attrs.get("former_labels", {}).get(key, key) if is_gone else key


def predictions(classifier: Classifier, texts: Sequence[Segments], index: Any) -> pd.DataFrame:
    rows = finish(PassCache(classifier).log_odds(texts, "Predicting"))
    if cut := classifier.count_cut(texts):
        warn_user(
            f"{cut} of the {len(texts)} texts are longer than the {classifier.max_length} tokens "
            "that the model reads, and were cut there."
        )
    for note in classifier.notes(texts):
        warn_user(note)
    head = classifier.head
    table = pd.DataFrame([head.probabilities(row) for row in rows], index, list(head.labels))
    if head.aliases:
        table = _AlsoByFormerNames(table)
        table.attrs["former_labels"] = head.aliases
    return table
