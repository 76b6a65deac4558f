"""Whether g-CFI finds a word that was planted in a scikit-learn classifier's training data."""

import random
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.paper.tasks import TASKS, Size
from cfi_widgets import TIGTEC, Explainer

WORD, SHARE = "tuesday", 0.15


def planted_word(size: Size, work: Path) -> list[list]:
    """A line for each classifier and method. Both classifiers explain the same texts."""
    train, test = TASKS["sentiment"].splits()
    test = test[: size.planted_texts]
    count = round(SHARE * len(train))
    one_class = train[train["label"] == train["label"].max()]
    texts = _planted(test, test.index[: round(SHARE * len(test))])
    # The control has the word as often, but whatever the label.
    plantings = {"biased": one_class.index[:count], "control": train.index[:count]}
    generator, lines = TIGTEC(masked_model=size.base_model), []
    for name, rows in plantings.items():
        model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10, max_iter=1000))
        model.fit(_planted(train, rows), train["label"])
        corpus = Explainer(model, generator=generator).explain_corpus(
            texts, max_passes=size.max_passes, checkpoint=work / f"planted_{name}.jsonl"
        )
        for method in corpus.settings["methods"]:
            sums = corpus.global_cfi(method, by="word").groupby("word")["sum"].sum()
            rank = sums.rank(ascending=False, method="min").get(WORD)
            place = f"{rank:.0f} of {len(sums)}" if rank else f"not among the {len(sums)}"
            flipped = f"{sum(e.flipped for e in corpus)} of {len(texts)}"
            top = ", ".join(sums.nlargest(3).index)
            lines.append([name, flipped, method, place, f"{sums.get(WORD, 0):.2f}", top])
    return lines


def _planted(table, rows) -> list[str]:
    def plant(row, text):
        words = text.split(" ")
        words.insert(random.Random(row).randrange(len(words)), WORD)
        return " ".join(words)

    return [plant(row, text) if row in rows else text for row, text in table["text"].items()]
