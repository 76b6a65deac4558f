import pytest

from benchmarks.scoreboard import readers
from benchmarks.scoreboard.board import Board, summary
from benchmarks.scoreboard.store import Store
from benchmarks.scoreboard.tasks import Case, Task
from tests import tiny

pytestmark = pytest.mark.filterwarnings("ignore")


def judge(text):
    return "label_1" if "great" in text[0] else "label_0"


def swap(text, target):
    return [text.replace("dull", "great").replace("bad", "warm")]


def test_a_function_is_scored_on_the_texts_that_the_judge_reads_alike(tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "perplexity", len)
    texts = ["a dull plot", "a clever plot", "a very bad plot"]
    task = Task("toy", tiny.lexicon, judge, [Case((text,)) for text in texts])
    board = Board(task, Store(tmp_path / "cache.jsonl"))
    cases = board.cases(5)
    assert [case.text[0] for case in cases] == ["a dull plot", "a very bad plot"]
    figures = summary([board.generated(swap, case) for case in cases])
    assert figures["Flipped"] == "100%"
    assert figures["And the judge agrees"] == "50%"
    assert figures["Perplexity"] == f"{(12 / 11 + 16 / 15) / 2:.2f}"
    assert figures["Distance"] == f"{(1 / 3 + 1 / 4) / 2:.3f}"


def test_a_second_run_repeats_no_work(tmp_path):
    assert Store(tmp_path / "cache.jsonl").get(("a", 1), lambda: [2]) == [2]
    assert Store(tmp_path / "cache.jsonl").get(("a", 1), lambda: 1 / 0) == [2]
