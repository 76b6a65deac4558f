"""Repeat the paper's experiment. The same command resumes it. See docs/reproduction.md."""

import argparse
from pathlib import Path

from benchmarks.paper import report
from benchmarks.paper.experiment import Experiment
from benchmarks.paper.planted import WORD, planted_word
from benchmarks.paper.tasks import REDUCED, TASKS, WHOLE, Size

_STAGES = (report.accuracy, report.agreement, report.variants, report.other_search)
_PARTS = [*TASKS, "planted"]


def run(size: Size, work: Path, parts: list[str]) -> None:
    def publish(folder: Path, name: str, figures: str) -> None:
        (folder / f"{name}.md").write_text(figures + "\n", encoding="utf-8")
        print(f"\n## {folder.name}: {name}\n\n{figures}", flush=True)

    folder = work / size.name
    folder.mkdir(parents=True, exist_ok=True)
    experiments = [Experiment(TASKS[name], size, work) for name in parts if name in TASKS]
    for stage in _STAGES:
        for experiment in experiments:
            publish(experiment.folder, stage.__name__, stage(experiment))
    if "planted" in parts:
        header = ["Classifier", "Flipped", "Method", f"Rank of {WORD}", "Its sum", "Top words"]
        publish(folder, "planted", report.table(header, planted_word(size, folder)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    parser.add_argument("--reduced", action="store_true", help="the size that suits two cores")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument(
        "--work", type=Path, default=Path(".paper"), help="for models, checkpoints and figures"
    )
    options = parser.parse_args()
    run(REDUCED if options.reduced else WHOLE, options.work, options.only)


if __name__ == "__main__":
    main()
