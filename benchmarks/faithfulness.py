"""How many of each method's top edits it takes to flip the label, beside the fewest possible."""

import warnings
from itertools import combinations, permutations
from statistics import fmean

import pandas as pd

from benchmarks.data import MODEL, pairs
from cfi_widgets import Explainer
from cfi_widgets.classifiers.protocol import PassCache
from cfi_widgets.jobs.driver import finish
from cfi_widgets.results.options import Options
from cfi_widgets.results.ranking import best_first
from cfi_widgets.text.align import align

FILES = ["human_imdb_train.tsv", "ceval_imdb_mice.csv", "textattack_sst2.csv"]
METHODS = ["ig", "tigtec", "shapley", "lime", "shap"]
PAIRS = 60


class CountedPasses(PassCache):
    """Shares passes between methods, and notes which texts each would need by itself."""

    def log_odds(self, texts, stage):
        self.asked.update(texts)
        return super().log_odds(texts, stage)


def measure(explainer, diff) -> dict | None:
    passes = CountedPasses(explainer._classifier)
    passes.asked = set()
    engine = explainer._engine.anew()
    engine.passes = passes
    unscored = finish(engine.predict(diff, None, Options()))
    if not unscored.flipped:
        return None
    edits = range(len(unscored.edits))
    subsets = [s for size in edits for s in combinations(edits, size + 1)]
    case = finish(engine.case(diff, unscored.target, Options()))
    rows = finish(case.log_odds(subsets, "Every subset"))
    flipping = {s for s, row in zip(subsets, rows, strict=True) if row.argmax() == case.target}

    def needed(order):
        return next(k + 1 for k in edits if tuple(sorted(order[: k + 1])) in flipping)

    fewest = min(map(len, flipping))
    line = {
        "edits": len(edits),
        "fewest": fewest,
        "random": fmean(map(needed, permutations(edits))),
    }
    for method in METHODS:
        passes.asked = set()
        result = finish(engine.score(unscored, [method]))
        line[method] = needed(best_first(result.scores[method]))
        line[f"{method} is minimal"] = line[method] == fewest
        spent = result.details["ig"]["passes"] if method == "ig" else len(passes.asked) - 2
        line[f"{method} passes"] = spent
    return line


def main() -> None:
    warnings.simplefilter("ignore")
    explainer, columns = Explainer(MODEL), {}
    for name in FILES:
        lines = []
        for pair in sorted(pairs(name), key=lambda pair: max(map(len, pair))):
            diff, _ = align(*zip(pair), explainer._classifier.tokenize)
            if 3 <= len(diff.edit_changes) <= 6 and (line := measure(explainer, diff)):
                lines.append(line)
            if len(lines) == PAIRS:
                break
        columns[name] = {"pairs": len(lines), **pd.DataFrame(lines).mean()}
    print(pd.DataFrame(columns).round(2).to_string())


if __name__ == "__main__":
    main()
