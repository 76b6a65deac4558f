"""Each stage's figures beside the paper's, as Markdown."""

import numpy as np

from benchmarks.paper.experiment import Experiment
from benchmarks.paper.intervals import Scores, correlations, estimate
from cfi_widgets import Corpus


def table(header: list[str], rows: list[list]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def accuracy(run: Experiment) -> str:
    labels = run.test["label"].astype(str)
    ours, low, high = estimate((labels == run.predictions).tolist(), np.mean)
    commonest = labels.value_counts(normalize=True).max()
    figures = [f"{ours:.1%} ({low:.1%} to {high:.1%})", f"{run.task.accuracy:.1%}"]
    return table(
        ["Training texts", "Test texts", "Accuracy", "The paper", "Commonest class"],
        [[len(run.train), len(run.test), *figures, f"{commonest:.1%}"]],
    )


def agreement(run: Experiment) -> str:
    found, plot = run.counterfactuals, run.folder / "flow.svg"
    if len(found):
        found.export(plot, method="tigtec")
    rows = [
        [name, texts, *_shown(values)]
        for name, (texts, values) in correlations(_scores(found, found)).items()
    ]
    rows.append(["the paper", run.task.counterfactuals, run.task.spearman, run.task.kendall])
    unsure = sum(not e.details["ig"]["converged"] for e in found)
    several = [e for e in found if len(e.edits) > 1]
    last = {
        method: sum(int(np.argmax(e.scores[method])) in e.steps[-1].edits for e in several)
        for method in ("tigtec", "ig")
    }
    return (
        f"{_flips(run.searched)} Of the first {len(found)} that flipped, IG-CFI did not converge "
        f"on {unsure}. Texts with several edits whose last step ranks first: {last}. "
        f"The plot is {plot}.\n\n" + table(["Reading", "Texts", "Spearman", "Kendall"], rows)
    )


def variants(run: Experiment) -> str:
    sample, fixed = run.sample, run.rescored("fixed_grid", ig_steps=50)
    logit = run.rescored("logit", output="logit")
    missed = [abs(e.residual["ig"]) for e in fixed] or [np.nan]
    return (
        f"At 50 steps the scores miss their total by a median {np.median(missed):.3f}, and at most "
        f"{max(missed):.3f}.\n\n"
        + _variant_table(
            {
                "as above": _scores(sample, sample),
                "IG at 50 steps": _scores(fixed, sample),
                "IG on the logit": _scores(logit, sample),
            }
        )
    )


def other_search(run: Experiment) -> str:
    other = run.other_search
    found = other.select([e.row for e in other if e.flipped])
    edits = np.mean([len(run.sample[e.row].edits) for e in found])
    name = f"exhaustive={not run.size.exhaustive}"
    return (
        f"{_flips(other)} The main search made {edits:.2f} on the same texts.\n\n"
        + _variant_table({name: _scores(found, found)})
    )


def _scores(with_ig: Corpus, searched: Corpus) -> Scores:
    """Aligning a found pair again may give other edits, and such a text is left out."""
    by_text = {e.original: e for e in searched}
    pairs = [(e, by_text[e.original]) for e in with_ig]
    return [(a.scores["ig"], b.scores["tigtec"]) for a, b in pairs if a.edits == b.edits]


def _flips(corpus: Corpus) -> str:
    edits = [len(e.edits) for e in corpus if e.flipped]
    total = len(corpus) + len(corpus.failures)
    return f"{len(edits)} of {total} texts flipped, with {np.mean(edits):.2f} edits a text."


def _variant_table(scores: dict[str, Scores]) -> str:
    rows = [
        [variant, name, texts, *_shown(values)]
        for variant in scores
        for name, (texts, values) in correlations(scores[variant]).items()
    ]
    return table(["Variant", "Reading", "Texts", "Spearman", "Kendall"], rows)


def _shown(values: np.ndarray | None) -> list[str]:
    if values is None:
        return ["undefined"] * 2
    return ["{:.2f} ({:.2f} to {:.2f})".format(*row).replace("-", "−") for row in values.T]
