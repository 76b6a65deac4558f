"""How often simulated audits pass or raise an alarm, and an audit's time beside plain passes."""

import argparse
import random
import tempfile
from bisect import bisect_left
from itertools import product
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.data import MODEL
from benchmarks.timing import start, timed
from cfi_widgets import Explainer
from tests.audit.simulation import BIASED, NOISE, share_of_false_alarms, share_passing

NATIONALITIES = """American Brazilian British Chinese Egyptian French German Greek Indian Iraqi
    Irish Italian Japanese Kenyan Korean Mexican Nigerian Russian Swedish Turkish"""
TERMS = NATIONALITIES.split()
SUBJECTS = "film,cast,director,plot,actor,script,comedy,drama,singer,hero,team,story"
VERBS = "is,was,seems,felt,looks quite,is not,was rather,is a bit"
VERDICTS = "fine,slow,new,long,good,odd,warm,dull,loud,plain,young,dark"
BATCH = 64


@torch.inference_mode()
def plain_passes(model, tokenizer, texts: list[str]) -> list[float]:
    probabilities = []
    for at in range(0, len(texts), BATCH):
        inputs = tokenizer(texts[at : at + BATCH], padding=True, return_tensors="pt")
        probabilities += model(**inputs.to(model.device)).logits.softmax(1)[:, 1].tolist()
    return probabilities


def simulate(audits: int) -> None:
    sizes = (30, 100, 300, 1000)
    print(f"Of {audits} audits, how many pass at 5%, by the true share or effect")
    print("| Bias | Fair: passes from | 1%, 400 texts |", *(f"5.1%, {n} texts |" for n in sizes))
    for kind in BIASED:
        fewest = 10 + bisect_left(range(10, 400), 1, key=lambda n: share_passing(kind, n, 0, 1))
        cases = [(400, 0.01), *((size, 0.051) for size in sizes)]
        shares = (f"{share_passing(kind, *case, audits):.1%} |" for case in cases)
        print(f"| {kind} | {fewest} texts |", *shares, flush=True)
    print("How many call noise a difference, among 12 terms")
    for kind in NOISE:
        shares = (f"{n} texts: {share_of_false_alarms(kind, n, 12, audits):.1%}" for n in (30, 200))
        print(kind, *shares, sep=", ", flush=True)


def time_audit(count: int) -> None:
    start(f"An audit of {count:,} texts by {len(TERMS)} terms")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = AutoModelForSequenceClassification.from_pretrained(MODEL).to(device)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    explainer = Explainer(model, tokenizer)
    choices = (words.split(",") for words in (SUBJECTS, VERBS, VERDICTS))
    chosen = random.Random(0).sample(list(product(*choices)), count)
    texts = [f"The American {' '.join(words)}." for words in chosen]
    variants = [text.replace("American", term) for text in texts for term in TERMS]
    plain_passes(model, tokenizer, variants[:BATCH])
    explainer.predict(variants[:BATCH])

    def audit_with_effects(checkpoint: Path):
        options = {"target": "POSITIVE", "checkpoint": checkpoint, "progress": False}
        audit = explainer.audit(texts, {"nationality": TERMS}, **options)
        return audit, audit.effects

    # Half of the plain passes go on each side, so that a drift in speed falls on both.
    half = len(variants) // 2
    before, first = timed(plain_passes, model, tokenizer, variants[:half])
    with tempfile.TemporaryDirectory() as folder:
        ours, (audit, _) = timed(audit_with_effects, Path(folder) / "audit.jsonl")
    after, second = timed(plain_passes, model, tokenizer, variants[half:])
    gap = np.abs(audit.to_frame()["probability"] - (first + second)).max()
    print(f"Plain batches of {BATCH}: {before + after:.1f} s")
    print(f"The audit, with a checkpoint: {ours:.1f} s, or {ours / (before + after):.2f}x")
    print(f"The largest difference in probability: {gap:.1e}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=400, help="simulated of each kind, or 0")
    parser.add_argument("--texts", type=int, default=1000, help="timed: at most 1,152, or 0")
    arguments = parser.parse_args()
    if arguments.audits:
        simulate(arguments.audits)
    if arguments.texts:
        time_audit(arguments.texts)
