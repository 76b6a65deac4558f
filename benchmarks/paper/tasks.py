"""The paper's two tasks, what it reports for them, and the two sizes of the experiment."""

from dataclasses import dataclass

import pandas as pd

from benchmarks.data import folder

_TEST_SHARE = 0.2


@dataclass(frozen=True)
class Task:
    name: str
    file: str
    counterfactuals: int
    accuracy: float
    spearman: float
    kendall: float

    def splits(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Shuffled training and test rows. A file with no `split` column gives a fifth to test."""
        rows = pd.read_csv(folder() / self.file)
        if missing := {"text", "label"} - set(rows):
            raise SystemExit(f"{self.file} needs the columns text and label. It lacks {missing}.")
        rows = rows.dropna(subset=["text", "label"]).drop_duplicates("text")
        rows = rows.sample(frac=1, random_state=0).reset_index(drop=True)
        if "split" not in rows:
            is_test = rows.index < _TEST_SHARE * len(rows)
            return rows[~is_test], rows[is_test]
        return rows[rows["split"] == "train"], rows[rows["split"] == "test"]


TASKS = {
    "sentiment": Task("sentiment", "imdb_short.csv", 982, 0.901, 0.26, 0.21),
    "genre": Task("genre", "genre.csv", 419, 0.883, 0.42, 0.53),
}


@dataclass(frozen=True)
class Size:
    """None is all that there is, the paper's number, or the package's default."""

    name: str
    training_texts: int | None = None
    test_texts: int | None = None
    counterfactuals: int | None = None
    masked_epochs: int = 3
    exhaustive: bool = True
    max_passes: int | None = None
    variant_texts: int = 30
    variant_passes: int | None = None
    planted_texts: int = 500
    base_model: str = "distilbert/distilbert-base-uncased"


WHOLE = Size("whole")
REDUCED = Size(
    "reduced",
    training_texts=1000,
    test_texts=900,
    counterfactuals=150,
    masked_epochs=1,
    exhaustive=False,
    max_passes=1500,
    variant_passes=810,
    planted_texts=100,
)
