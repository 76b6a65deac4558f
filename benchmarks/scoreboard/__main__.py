"""Score generators on flips, a judge's agreement, facts kept, perplexity, distance and time."""

import argparse
import json
import os
import pkgutil
import random
from collections import defaultdict
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

import pandas as pd

import cfi_widgets
from benchmarks import timing
from benchmarks.scoreboard.board import Board, summary
from benchmarks.scoreboard.store import Store
from benchmarks.scoreboard.tasks import TASKS, Task

# Model-labelled: whether a result reads as a real text of its target, by the result's digest.
READINGS = Path(__file__).with_name("readings.json")


def load(name: str):
    """A class of cfi_widgets, or any `module:name` that is a generator or a class of them."""
    generator = pkgutil.resolve_name(name if ":" in name else f"cfi_widgets:{name}")
    return generator() if isinstance(generator, type) else generator


def llm_rewriter(model: str, server: str | None, task: Task):
    if not server:
        return cfi_widgets.LLMRewriter(model, **task.meanings)
    import openai

    client = openai.OpenAI(base_url=server, api_key=os.environ.get("SERVER_KEY", "none"))
    return cfi_widgets.LLMRewriter(client, name=model, concurrency=1, **task.meanings)


def parsed() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("tasks", nargs="+", choices=TASKS)
    add("--texts", type=int, default=30)
    add("--words", type=int, default=100, help="the most that a text may have")
    add("--generators", nargs="*", default=["TIGTEC", "Rewriter"])
    add("--llm", help="also score an LLMRewriter with this model")
    add("--server", help="the base URL of the server that has it. SERVER_KEY holds its key")
    add("--show", action="store_true", help="print each result")
    add("--blind", type=Path, help="write the unread results there, shuffled, with no generator")
    add("--cache", type=Path, default=Path.home() / ".cache/cfi_widgets/scoreboard.jsonl")
    return parser.parse_args()


def main() -> None:
    arguments = parsed()
    store, generators = Store(arguments.cache), {name: load(name) for name in arguments.generators}
    queues = []
    for name in arguments.tasks:
        board, own = Board(TASKS[name](), store), dict(generators)
        if arguments.llm:
            own["LLMRewriter"] = llm_rewriter(arguments.llm, arguments.server, board.task)
        cases = board.cases(arguments.texts, arguments.words)
        queues.append([(name, board, own, case) for case in cases])
    timing.start(", ".join(arguments.tasks))
    rows = defaultdict(list)
    # The tasks take turns, so that a run that is stopped has as many texts of each.
    with suppress(KeyboardInterrupt):
        for task, board, own, case in (t for turn in zip_longest(*queues) for t in turn if t):
            graded = {name: board.grade(case, *revision) for name, revision in case.peers.items()}
            graded |= {name: board.generated(generator, case) for name, generator in own.items()}
            for name, row in graded.items():
                rows[task, name].append(row)
                if arguments.show and name in own:
                    print(*case.text, f"{name}: {row}\n", sep="\n", flush=True)
    readings = json.loads(READINGS.read_text())
    table = {key: summary(graded, readings) for key, graded in rows.items()}
    print(pd.DataFrame(table).T.to_string())
    if arguments.blind:
        written = {r["id"]: r for graded in rows.values() for r in graded if "passes" in r}
        unread = [row for key, row in sorted(written.items()) if key not in readings]
        random.Random(0).shuffle(unread)
        lines = (f"{row['id']}\t{row['target']}\t{json.dumps(row['text'])}\n" for row in unread)
        arguments.blind.write_text("".join(lines))


if __name__ == "__main__":
    main()
