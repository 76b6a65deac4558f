"""Fine-tune a classifier with the paper's settings."""

from pathlib import Path

import pandas as pd
import torch
from tqdm.auto import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer

EPOCHS, BATCH, LEARNING_RATE = 3, 12, 5e-5
# Batches are drawn from runs of this many, sorted by length, so that little is padding.
_BATCHES_IN_A_RUN = 20


def train_classifier(base_model: str, rows: pd.DataFrame, folder: Path, state_file: Path) -> None:
    """Save the classifier in `folder`. Training goes on from the last epoch in `state_file`."""
    torch.manual_seed(0)
    labels = sorted(rows["label"].unique())
    tokenizer = AutoTokenizer.from_pretrained(base_model)
    model = AutoModelForSequenceClassification.from_pretrained(
        base_model,
        id2label=dict(enumerate(map(str, labels))),
        label2id={str(label): i for i, label in enumerate(labels)},
    )
    model.to("cuda" if torch.cuda.is_available() else "cpu").train()
    ids = tokenizer(rows["text"].tolist(), truncation=True)["input_ids"]
    examples = [
        {"input_ids": text, "labels": labels.index(label)}
        for text, label in zip(ids, rows["label"], strict=True)
    ]
    optimizer = torch.optim.Adam(model.parameters(), lr=LEARNING_RATE, fused=True)
    # The paper calls its rate the initial one, and names no schedule.
    steps = EPOCHS * -(-len(examples) // BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)
    parts = {"model": model, "optimizer": optimizer, "schedule": schedule}

    done = 0
    if state_file.exists():
        state = torch.load(state_file)
        done = state["epochs"]
        for name, part in parts.items():
            part.load_state_dict(state[name])
    for epoch in range(done + 1, EPOCHS + 1):
        torch.manual_seed(epoch)
        for batch in tqdm(_batches(examples), desc=f"Epoch {epoch}"):
            model(**tokenizer.pad(batch, return_tensors="pt").to(model.device)).loss.backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        state = {name: part.state_dict() for name, part in parts.items()}
        torch.save({**state, "epochs": epoch}, state_file.with_suffix(".part"))
        state_file.with_suffix(".part").replace(state_file)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def _batches(examples: list[dict]) -> list[list[dict]]:
    batches = []
    for run in torch.randperm(len(examples)).split(BATCH * _BATCHES_IN_A_RUN):
        ordered = sorted((examples[i] for i in run), key=lambda row: len(row["input_ids"]))
        batches += [ordered[i : i + BATCH] for i in range(0, len(ordered), BATCH)]
    return [batches[i] for i in torch.randperm(len(batches))]
