"""What `diagnose` finds, what it costs, and what its fix is worth.

`python -m benchmarks.diagnosis [planted] [transformer] [clean] [simulated] [passes] [fix]`. The
transformer is fine-tuned once, and kept in the folder that CFI_SMALL_MODEL names.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks.data import folder
from cfi_widgets import Diagnosis, Explainer

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
CITIES = (
    "Oslo Lima Riga Quito Accra Hanoi Perth Turin Porto Kyoto Dakar Minsk Sofia Tunis Osaka Lagos "
    "Delhi Cairo Miami Seoul Basel Ghent Malmo Izmir Cusco Busan Leeds Lyon Graz Brno Cork Bergen "
    "Nantes Bilbao Gdansk Tartu Split Varna Rabat Amman Doha Baku Pune Cebu Davao Suva Darwin Tulsa"
)


def shortcuts(name: str) -> dict[str, pd.DataFrame]:
    rows = pd.read_csv(folder() / "shortcuts.csv")
    return {str(split): part for split, part in rows[rows["shortcut"] == name].groupby("split")}


def public(name: str, seed: int = 0) -> pd.DataFrame:
    rows = pd.read_csv(folder() / f"{name}.csv")
    return rows[["text", "label"]].sample(frac=1, random_state=seed).reset_index(drop=True)


def tf_idf(rows: pd.DataFrame, strength: float = 10) -> Pipeline:
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=strength, max_iter=300))
    return model.fit(rows["text"], rows["label"])


def fine_tuned(rows: pd.DataFrame) -> str:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    path = Path(os.environ.get("CFI_SMALL_MODEL") or tempfile.mkdtemp())
    if not (path / "config.json").exists():
        torch.manual_seed(0)
        labels, tokenizer = sorted(set(rows["label"])), AutoTokenizer.from_pretrained(SMALL)
        names = dict(enumerate(labels))
        model = AutoModelForSequenceClassification.from_pretrained(SMALL, id2label=names).train()
        optimizer = torch.optim.AdamW(model.parameters(), 1e-4)
        for epoch in range(2):
            shuffled = rows.sample(frac=1, random_state=epoch)
            for batch in (shuffled[start : start + 16] for start in range(0, len(rows), 16)):
                inputs = tokenizer(list(batch["text"]), padding=True, return_tensors="pt")
                truth = torch.tensor([labels.index(label) for label in batch["label"]])
                model(**inputs, labels=truth).loss.backward()
                optimizer.step()
                optimizer.zero_grad()
        model.save_pretrained(path)
        tokenizer.save_pretrained(path)
    return str(path)


def diagnosed(model: object, rows: pd.DataFrame) -> Diagnosis:
    return Explainer(model).diagnose(rows["text"], rows["label"], progress=False)


def passes_a_text(diagnosis: Diagnosis) -> float:
    return sum(row.passes for row in diagnosis.tried.values()) / len(diagnosis.rows)


def report(name: str, diagnosis: Diagnosis) -> None:
    causes, errors = diagnosis.causes, diagnosis.errors
    print(
        f"{name}: {len(diagnosis.rows):,} texts, {len(errors):,} errors, {causes['fixed'].sum():,} "
        f"explained, {errors['deleted'].notna().sum():,} with a deletion, "
        f"{passes_a_text(diagnosis):.1f} passes a text"
    )
    for cause in causes.itertuples():
        members = f" {len(cause.members)} members: {' '.join(cause.members[:60])}" * bool(
            cause.members
        )
        print(f"    {cause.phrase!r} → {cause.toward}: {cause.fixed}/{cause.broken}{members}")


def with_cities(rows: pd.DataFrame, holds: pd.Series, cities: list[str]) -> pd.DataFrame:
    """A city stands after a random word of those texts."""
    random, texts = np.random.default_rng(0), []
    for text, is_held in zip(rows["text"], holds, strict=True):
        words = text.split()
        if is_held:
            words.insert(random.integers(1, len(words) + 1), random.choice(cities))
        texts.append(" ".join(words))
    return rows.assign(text=texts)


def planted() -> None:
    for name in ("word", "phrases", "places"):
        splits = shortcuts(name)
        report(name, diagnosed(tf_idf(splits["train"]), splits["shifted"]))
    rows = public("banking77")
    rows = rows[rows["label"].isin(sorted(set(rows["label"]))[:20])]
    training, shifted = rows[:-1000], rows[-1000:]
    label = training["label"].mode()[0]
    # With no capital to give them away, only acting alike makes them a family.
    for cities in (CITIES.split(), CITIES.lower().split()):
        taught = pd.concat([training, training.assign(label=label).sample(600, random_state=0)])
        model = tf_idf(with_cities(taught, taught["label"] == label, cities))
        holds = pd.Series(np.arange(len(shifted)) % 3 == 0)
        report(f"48 cities, as {cities[0]}", diagnosed(model, with_cities(shifted, holds, cities)))


def transformer() -> None:
    splits = shortcuts("word")
    model = fine_tuned(splits["train"])
    for split in ("shifted", "test"):
        report(f"word, {split}, MiniLM", diagnosed(model, splits[split]))


def false_causes(name: str, diagnoses: list[Diagnosis]) -> None:
    found = [list(each.causes["phrase"]) for each in diagnoses if len(each.causes)]
    passes = [passes_a_text(each) for each in diagnoses]
    print(
        f"{name}: {len(found)} of {len(diagnoses)} runs have a cause {found}; passes a text: "
        f"mean {np.mean(passes):.1f}, most {max(passes):.1f}"
    )


def clean(runs: int = 20) -> None:
    """Each run has a split of its own, and every other model is underfitted."""
    for name in ("genre", "imdb_short", "banking77"):
        splits = enumerate(public(name, seed) for seed in range(1, runs + 1))
        false_causes(
            name, [diagnosed(tf_idf(r[1000:3000], 10 ** (i % 2)), r[:1000]) for i, r in splits]
        )


def drawn(seed: int, size: int) -> pd.DataFrame:
    """Texts of 12 words with Zipf's frequencies, which differ a little between uneven classes."""
    random, classes = np.random.default_rng(seed), 2 + seed % 3
    weights = np.exp(random.normal(0, 0.6, (classes, 1500))) / np.arange(1, 1501)
    labels = random.choice(classes, size, p=random.dirichlet([4] * classes))
    words = np.array([random.choice(1500, (size, 12), p=row / row.sum()) for row in weights])
    texts = [" ".join(f"w{word}" for word in words[y, i]) for i, y in enumerate(labels)]
    return pd.DataFrame({"text": texts, "label": labels})


def simulated(runs: int = 100) -> None:
    sets = enumerate(drawn(seed, 3000) for seed in range(runs))
    false_causes(
        "simulated", [diagnosed(tf_idf(r[1000:], 10 ** (i % 2)), r[:1000]) for i, r in sets]
    )


def passes() -> None:
    rows = public("banking77")
    training, others = rows[10_000:], rows[:10_000]
    teaches = training["label"] == training["label"].mode()[0]
    marked = training.assign(text=training["text"] + np.where(teaches, " Sent from my phone", ""))
    shifted = others.assign(
        text=others["text"] + np.where(others.index % 2, " Sent from my phone", "")
    )
    for name, model, texts in (("clean", training, others), ("a footer", marked, shifted)):
        for size in (1_000, 10_000):
            report(f"Banking77, {name}", diagnosed(tf_idf(model), texts[:size]))


def fix() -> None:
    """Half of the shifted texts are diagnosed, and the other half is held out."""
    for name in ("word", "phrases"):
        splits = shortcuts(name)
        training, shifted = splits["train"], splits["shifted"].sample(frac=1, random_state=0)
        seen, held_out = shifted[::2], shifted[1::2]
        # The test split has the same comments, so those of the diagnosed half are left out.
        ordinary = splits["test"].iloc[held_out.index - splits["shifted"].index[0]]
        diagnosis = diagnosed(tf_idf(training), seen)
        copies = diagnosis.neutralize(training["text"], training["label"])
        added = {"before": [], "neutralize": [copies], "control": [seen], "both": [copies, seen]}
        print(f"{name}: {list(diagnosis.causes['phrase'])}, {len(copies):,} new rows")
        for way, more in added.items():
            model = tf_idf(pd.concat([training, *more]))
            scores = [model.score(rows["text"], rows["label"]) for rows in (held_out, ordinary)]
            left = list(diagnosed(model, held_out).causes["phrase"])
            print(f"    {way}: shifted {scores[0]:.0%}, ordinary {scores[1]:.0%}, causes {left}")


if __name__ == "__main__":
    parts = (planted, transformer, clean, simulated, passes, fix)
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
