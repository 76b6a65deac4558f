"""How much of g-CFI the top themes hold, beside the top pairs, on reviews and on intents.

Both classifiers are logistic regressions on TF-IDF, which keeps the run to a minute on a CPU.
"""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks import data
from benchmarks.timing import start
from cfi_widgets import Explainer, load

TOP = 20
INTENTS = [
    "card_arrival",
    "declined_card_payment",
    "lost_or_stolen_card",
    "transfer_not_received_by_recipient",
    "wrong_amount_of_cash_received",
]


def trained_on(rows: pd.DataFrame) -> Explainer:
    regression = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    return Explainer(make_pipeline(TfidfVectorizer(), regression).fit(rows["text"], rows["label"]))


def reviews(count: int, checkpoint: Path):
    """The crowd's revisions of IMDB reviews."""
    explainer = trained_on(pd.read_csv(data.folder() / "imdb_short.csv"))
    originals, revisions = zip(*data.human_pairs("dev")[:count], strict=True)
    return explainer.explain_corpus(
        originals, revisions, methods=["shapley"], max_passes=256, checkpoint=checkpoint
    )


def questions(count: int, checkpoint: Path):
    """Questions to a bank, each paired with the one of another intent that shares most words."""
    rows = pd.read_csv(data.folder() / "banking77.csv").query("label in @INTENTS")
    chosen = rows.sample(count, random_state=0)
    words = TfidfVectorizer(ngram_range=(1, 2), use_idf=False).fit(rows["text"])
    likeness = (words.transform(chosen["text"]) @ words.transform(rows["text"]).T).toarray()
    likeness[chosen["label"].to_numpy()[:, None] == rows["label"].to_numpy()] = 0
    pairs = chosen["text"].tolist(), rows["text"].iloc[likeness.argmax(1)].tolist()
    return trained_on(rows).explain_corpus(
        *pairs, methods=["shapley"], max_passes=64, checkpoint=checkpoint
    )


def report(corpus) -> None:
    print(corpus)
    for by in ("pair", "theme"):
        lines = corpus.global_cfi(by=by, intervals=True)
        top = lines.head(TOP)
        score, edits = (top[name].sum() / lines[name].sum() for name in ("sum", "count"))
        print(f"Top {TOP} of {len(lines):,} {by}s: {score:.0%} of the score, {edits:.0%} of edits")
    print(top.drop(columns="theme").round(2).to_string(index=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for checkpoints and results")
    parser.add_argument("--reviews", type=int, default=245)
    parser.add_argument("--questions", type=int, default=400)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for run, count in ((reviews, options.reviews), (questions, options.questions)):
        start(f"Themes of {count} {run.__name__}")
        saved = options.folder / f"{run.__name__}_{count}.jsonl"
        if not saved.exists():
            run(count, saved.with_suffix(".checkpoint.jsonl")).save(saved)
        report(Explainer().themes(load(saved)))


if __name__ == "__main__":
    main()
