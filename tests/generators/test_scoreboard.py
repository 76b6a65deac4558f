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
    rows = [board.generated(swap, case) for case in cases]
    figures = summary(rows, {rows[0]["id"]: True, rows[1]["id"]: False})
    assert figures["Reads as the target"] == "50%"
    assert not summary(rows, {rows[0]["id"]: True})["Reads as the target"]
    assert figures["Flipped"] == "100%"
    assert figures["Confirmed"] == "50%"
    assert figures["Perplexity"] == f"{(12 / 11 + 16 / 15) / 2:.2f}"
    assert figures["Distance"] == f"{(1 / 3 + 1 / 4) / 2:.3f}"
    graded = [board.grade(cases[0], "$12 by 1/10", new) for new in ("1/10: $12.", "$120 by 1/10")]
    assert summary(graded, {})["Facts kept"] == "1 of 2"


def test_a_second_run_repeats_no_work(tmp_path):
    assert Store(tmp_path / "cache.jsonl").get(("a", 1), lambda: [2]) == [2]
    assert Store(tmp_path / "cache.jsonl").get(("a", 1), lambda: 1 / 0) == [2]
