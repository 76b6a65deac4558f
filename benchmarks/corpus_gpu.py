"""IG-CFI over a corpus in shared batches, beside a loop of Captum calls. Needs no download."""

from unittest.mock import patch

import numpy as np
import torch

from benchmarks import synthetic
from benchmarks.peers import captum_ig
from benchmarks.timing import start, timed
from cfi_widgets import Explainer
from cfi_widgets.models import batching
from cfi_widgets.runs import rows


def main() -> None:
    start("A corpus in shared batches")
    on_gpu = torch.cuda.is_available()
    model, tokenizer = synthetic.distilbert("cuda" if on_gpu else "cpu")
    explainer = Explainer(model, tokenizer)
    pairs = [
        synthetic.pair(50 + seed % 60, 6, seed) for seed in range(0, 7 * (512 if on_gpu else 24), 7)
    ]
    captum_ig(explainer, model, explainer.explain(*pairs[0]))  # Warms up.
    sizes = []
    hook = model.classifier.register_forward_hook(lambda _m, _a, logits: sizes.append(len(logits)))
    # Without a GPU, the CPU is given the batches of a GPU with 16 GB free, to count them.
    with (
        patch.dict(rows.ROWS_TOGETHER, cpu=rows.ROWS_TOGETHER["gpu"]),
        patch.object(batching, "_TOKENS_ON_CPU", 16 * 10**9 // batching._BYTES_A_TOKEN),
    ):
        ours, corpus = timed(explainer.explain_corpus, *zip(*pairs, strict=True), progress=False)
    hook.remove()
    print(
        f"{len(corpus)} pairs: {sum(sizes)} sequences in {len(sizes)} calls of the model, "
        f"{np.mean(sizes):.1f} a call and at most {max(sizes)}. A loop of Captum calls makes "
        f"{50 * len(corpus)} in {len(corpus)}."
    )
    if on_gpu:
        captum, _ = timed(lambda: [captum_ig(explainer, model, result) for result in corpus])
        print(f"{ours:.1f} s beside {captum:.1f} s: {captum / ours:.1f}x")
    else:
        print("Not measured on a GPU.")


if __name__ == "__main__":
    main()
