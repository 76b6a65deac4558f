"""What counts as a text, and what becomes of the other columns."""

import datetime
import io
import json

import openpyxl
import pandas as pd
import pytest

from tests.pairs.reading import texts

pytestmark = pytest.mark.filterwarnings("error")


def jsonl(*rows):
    return "\n".join(json.dumps({"original": a, "counterfactual": b}) for a, b in rows)


def saved(*rows):
    return pd.DataFrame(rows, columns=["original", "counterfactual"])


@pytest.mark.parametrize(
    "content",
    [
        jsonl(("dull é", [{"text": "fine", "p": 0.9}, {"text": "good", "p": 0.8}])),
        saved(("dull é", [{"text": "fine"}, {"text": "good"}])).to_parquet(),
        saved(("dull é", [{"text": "fine"}, {"text": "good"}])).to_csv(),
        saved(("dull é".encode(), [b"fine", b"good"])).to_parquet(),
        saved(("dull é".encode(), ["fine", "good"])).to_csv(),
        saved(("dull é", json.dumps(["fine", "good"]))).to_csv(),
        "text,cf\ndull é,['fine' 'good']",
    ],
    ids=range(7),
)
def test_bytes_lists_and_objects_are_unpacked(read, content):
    assert texts(read(content)) == [["dull é", "fine"], ["dull é", "good"]]


def test_a_list_of_counterfactuals_with_segments(read):
    rows = jsonl((["p", "h"], [["P", "h"]]), (["p", "h"], [{"hypothesis": "H", "premise": "p"}]))
    assert texts(read(rows)) == [[("p", "h"), ("P", "h")], [("p", "h"), ("p", "H")]]


def test_texts_in_brackets_stay_texts(read):
    rows = [['("Dull")', "[laughs] fine"], ["{braces}", "['a'] or ['b']"], ["b'day", "(1, 2)"]]
    assert texts(read(saved(*rows).to_csv())) == rows
    with pytest.warns(UserWarning, match="looks like a list"):
        assert texts(read("text,counterfactual\na,b\nc,['d']"))[1] == ["c", "['d']"]
    assert texts(read("text,cf\na,{'stars': 1}")) == [["a", "{'stars': 1}"]]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ([{"score": 0.9}], "not a text"),
        ([{"role": "user", "content": "b"}], "not a text"),
        (True, "not a text"),
        ("#VALUE!", "spreadsheet error"),
        ("half \udc00", "broken character"),
        (-1.0, "failure marker"),
        ([], "empty"),
    ],
    ids=ascii,
)
def test_what_is_no_text_costs_its_row_and_is_counted(read, cell, reason):
    with pytest.warns(UserWarning, match=rf"1 {reason} \(at 2\)"):
        assert texts(read(jsonl(("a", "b"), ("a", cell)))) == [["a", "b"]]


def test_a_sheets_dates_errors_and_formulas_are_counted(read):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    day = datetime.date(2020, 1, 2)
    for row in ("text", "cf"), (1984, "b"), ("a", day), ("#REF!", "b"), ("=A2", "=B2"), (None,):
        book.active.append(row)
    book.save(buffer)
    with pytest.warns(UserWarning, match="Rows left out"):
        frame = read(buffer.getvalue())
    assert texts(frame) == [["1984", "b"]]
    reasons = "not a text", "spreadsheet error", "formula with no value"
    assert frame.attrs["dropped"] == dict.fromkeys(reasons, 1)


def test_other_columns_keep_their_values(read):
    rows = [
        {"text": "a", "cf": "b", "id": 2**60 + 1, "zip": "10115", "note": "x\ud83d"},
        {"text": "c", "cf": "d", "id": None, "zip": "75001", "note": "y"},
    ]
    frame = read(json.dumps(rows))
    assert frame.iloc[0].tolist() == ["a", "b", 2**60 + 1, "10115", "x\ufffd"]
    frame = read("text,cf,version,p\na,b,1.1,0.50\nc,d,1.10,1")
    assert frame[["version", "p"]].values.tolist() == [["1.1", 0.5], ["1.10", 1.0]]


@pytest.mark.parametrize(
    "content",
    [
        'premise,hypothesis,cf_premise,cf_hypothesis,n\n"it\'s ""p"", \\ é","h\nh",P,H,1',
        "orig_premise,orig_hypothesis,gen_premise,gen_hypothesis\np,h,P,H\nq,i,,I",
        "text,cf,note,n\na dull film,a good film,x,1",
        "label,text,pair_id,p\nneg,NA,1,1e-05\npos,null,1,",
        jsonl(("a", "b"), ("c", "d"), (["p", "h"], ["p", "H"])),
    ],
    ids=range(5),
)
def test_a_frame_survives_being_saved_and_read_again(read, content):
    frame = read(content)
    for again in frame.to_csv(index=False), frame.to_csv(index=False, sep="\t"):
        pd.testing.assert_frame_equal(read(again), frame)
    assert texts(read(frame.to_csv())) == texts(frame)
    assert texts(read(frame.to_json(orient="records"))) == texts(frame)


def test_only_a_segment_that_has_a_revised_neighbour_may_be_blank(read):
    with pytest.warns(UserWarning, match="2 empty"):
        frame = read("premise,hypothesis,cf_premise,cf_hypothesis\np,h,P,\np,h,p,\np,h,,")
    assert texts(frame) == [[("p", "h"), ("P", "h")]]
    with pytest.warns(UserWarning, match="1 empty"):
        assert len(read("premise,hypothesis,cf_hypothesis\np,h,H\np,h, ")) == 1


def test_a_line_break_in_an_attack_log_is_no_segment(read):
    def log(*cells):
        return "original_text,perturbed_text\n" + "\n".join(f"{c},{c}" for c in cells)

    cells = "To: a<SPLIT>Re: b", "[[[[Premise]]]]: p<SPLIT>Re: q<SPLIT>[[[[Hypothesis]]]]: h"
    assert read(log(*cells))["original"].tolist() == ["To: a\nRe: b", ("p\nRe: q", "h")]
    assert read(log("Question: why<SPLIT>not"))["original"][0] == "Question: why\nnot"


def test_a_score_in_a_list_is_no_counterfactual(read):
    with pytest.warns(UserWarning, match="1 not a text"):
        assert texts(read(jsonl(("a dull film", ["a good film", 0.9])))) == [
            ["a dull film", "a good film"]
        ]
