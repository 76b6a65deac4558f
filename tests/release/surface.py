"""What a program can rely on. `python -m tests.release.surface FOLDER` pins it for a release."""

import inspect
import json
import sys
import warnings
from pathlib import Path

import cfi_widgets
from tests import tiny
from tests.corpus import samples

SEARCHED = [f"the {noun} was dull and slow" for noun in ("plot", "film", "cast", "music")]
PAIRS = [f"the {noun} was not dull" for noun in ("plot", "film", "cast", "music")]


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return [[p.name, p.kind.name, _default(p)] for p in listed if not p.name.startswith("_")]


def _default(parameter):
    return None if parameter.default is parameter.empty else repr(parameter.default)


def signatures():
    """The parameters of each public function and method, and None for any other member."""
    found = {}
    for name in cfi_widgets.__all__:
        value = getattr(cfi_widgets, name)
        found[name] = parameters(value)
        for owner in getattr(value, "__mro__", ()):
            if owner.__module__.startswith("cfi_widgets"):
                for member in [*vars(owner), *inspect.get_annotations(owner)]:
                    if not member.startswith("_"):
                        item = vars(owner).get(member)
                        is_method = inspect.isfunction(item)
                        found[f"{name}.{member}"] = parameters(item) if is_method else None
    return found


def columns():
    explainer = tiny.lexicon_explainer()
    corpus = samples.corpus(methods=["shapley", "tigtec"])
    summary, sums = cfi_widgets.compare({"a": corpus, "b": corpus})
    frames = {
        "predict": explainer.predict("good"),
        "explanation": corpus[0].to_frame(),
        "corpus": corpus.to_frame(),
        "failures": corpus.failures,
        "metadata": corpus.metadata,
        "by pair": corpus.global_cfi(),
        "by word": corpus.global_cfi(by="word"),
        "agreement": corpus.agreement("shapley", "tigtec"),
        "summary": summary,
        "compared": sums,
    }
    return {
        name: {"index": list(frame.index.names), "columns": list(frame.columns)}
        for name, frame in frames.items()
    }


def search(checkpoint):
    return tiny.lexicon_explainer().explain_corpus(SEARCHED, checkpoint=checkpoint, progress=False)


def gradients(checkpoint):
    edited = [text.replace("not dull", "very clever") for text in PAIRS]
    return tiny.explainer().explain_corpus(PAIRS, edited, checkpoint=checkpoint, progress=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True)
    for pinned in (signatures, columns):
        lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in pinned().items()]
        (folder / f"{pinned.__name__}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for run in (search, gradients):
        path = folder / f"half_of_{run.__name__}.jsonl"
        run(path)
        path.write_text("".join(path.read_text().splitlines(keepends=True)[:3]))
