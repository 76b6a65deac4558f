"""Score generators on flips, a judge's agreement, perplexity, distance and time."""

import argparse
import pkgutil
from pathlib import Path

import pandas as pd

from benchmarks import timing
from benchmarks.scoreboard.board import Board, summary
from benchmarks.scoreboard.store import Store
from benchmarks.scoreboard.tasks import TASKS, Case


def load(name: str):
    """A class of cfi_widgets, or any `module:name` that is a generator or a class of them."""
    generator = pkgutil.resolve_name(name if ":" in name else f"cfi_widgets:{name}")
    return generator() if isinstance(generator, type) else generator


def score(board: Board, cases: list[Case], generators: dict, show: int) -> None:
    rows = {
        name: [board.grade(case, *case.peers[name]) for case in cases] for name in cases[0].peers
    }
    for name, generator in generators.items():
        rows[name] = [board.generated(generator, case) for case in cases]
        for case, row in zip(cases[:show], rows[name], strict=False):
            print(*case.text, f"{name} (agreed: {row['agreed']}): {row['text']}\n", sep="\n")
    print(pd.DataFrame({name: summary(graded) for name, graded in rows.items()}).T.to_string())


def race(board: Board, cases: list[Case], generators: dict) -> None:
    """The generators take turns on each text, after one text to warm up on."""
    rounds = [
        {name: board.search(generator, case)["seconds"] for name, generator in generators.items()}
        for case in [cases[0], *cases]
    ]
    seconds = pd.DataFrame(rounds[1:]).agg(["mean", "median"]).T
    print(seconds.assign(ratio=seconds["mean"] / seconds["mean"].iloc[0]).round(2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("--texts", type=int, default=100)
    parser.add_argument("--generators", nargs="*", default=["TIGTEC", "Rewriter"])
    parser.add_argument("--time", action="store_true", help="only time the generators, afresh")
    parser.add_argument("--show", type=int, default=0, help="print this many results of each")
    parser.add_argument(
        "--cache", type=Path, default=Path.home() / ".cache/cfi_widgets/scoreboard.jsonl"
    )
    arguments = parser.parse_args()

    board = Board(TASKS[arguments.task](), Store(arguments.cache))
    generators = {name: load(name) for name in arguments.generators}
    cases = board.cases(arguments.texts)
    timing.start(f"{arguments.task}, {len(cases)} texts")
    if arguments.time:
        race(board, cases, generators)
    else:
        score(board, cases, generators, arguments.show)


if __name__ == "__main__":
    main()
