import csv
import io
import json

import pandas as pd
import pytest

from benchmarks.data import folder
from cfi_widgets import read_pairs
from tests.pairs.reading import texts

pytestmark = pytest.mark.filterwarnings("error")
ROWS = [
    ['"Dull", I said; a café bore', '"Fun", I said;\na café treat', 1],
    ["NA", "null", 2],
    ["007", " 1e3", 3],
]
FRAME = pd.DataFrame(ROWS, columns=["original", "counterfactual", "stars"])


def as_csv(header=("original", "counterfactual", "stars"), rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        as_csv(),
        *(as_csv(delimiter=separator) for separator in "\t;|"),
        *(as_csv().replace("\n", end) for end in ("\r\n", "\r")),
        *(as_csv().encode(name) for name in ("utf-8-sig", "utf-16")),
        as_csv(header=[" ORIGINAL", "Counterfactual ", "stars"]),
        "My pairs, December\n\n" + as_csv() + "\n,,\n",
        "sep=;\n" + as_csv(delimiter=";", lineterminator="¶\n").replace("¶", ";"),
        *(FRAME.to_json(orient=o) for o in ("records", "columns", "index", "split")),
        FRAME.to_json(orient="records", lines=True),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"note": "x", "data": FRAME.to_dict("records")}),
        FRAME.to_parquet(),
    ],
    ids=lambda content: str(len(content)),
)
def test_every_way_of_saving_gives_the_same_frame(read, content):
    frame = read(content)
    assert (list(frame), frame.values.tolist()) == (list(FRAME), ROWS)
    assert frame.attrs["dropped"] == {}


def test_xlsx_with_a_title_and_other_sheets(tmp_path):
    path = tmp_path / "pairs.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["x"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="Pairs", index=False, startrow=2, startcol=1)
        book.sheets["Pairs"]["A1"] = "My pairs"
    assert read_pairs(path).values.tolist() == ROWS
    with pytest.raises(ValueError, match=r"no sheet 'x', only \['About', 'Pairs'\]"):
        read_pairs(path, sheet="x")


def test_a_stray_nul_or_comma_costs_no_row(read):
    assert texts(read("text,cf\na\0,b")) == [["a\0", "b"]]
    assert len(read('{"text": "a", "cf": "b"},\n' * 2)) == 2


def test_tsv_with_no_quoting_keeps_its_quotes(read):
    rows = [['"Dull" it is', '"Fun'], ["a", 'b"'], ['"c"', "d"]]
    assert texts(read("\n".join(map("\t".join, [["text", "cf"], *rows])))) == rows


@pytest.mark.parametrize(
    "header",
    [
        "text,counterfactual,source",
        "orig_text,gen_text,gen_text_2",
        "OriginalText,EditedText,original_label",
        "review,review_revised,id",
        "orig_input,edited_input,edited_editable_seg",
        "Original,Edited,text_id",
        "orig_story,story_revised,y",
        "sentence,adv_sentence,new",
    ],
)
def test_usual_names_are_recognised(read, header):
    assert read(f"{header}\ndull,good,x").values.tolist() == [["dull", "good", "x"]]


def test_two_rows_that_share_an_id(read):
    content = (
        "id,Text,pair_id,label\n1,dull,7,neg\n2,slow,8,neg\n3,good,7,pos\n4,warm,8,pos\n5,x,9,neg"
    )
    with pytest.warns(UserWarning, match=r"1 no partner \(at 6\)"):
        frame = read(content)
    assert texts(frame) == [["dull", "good"], ["slow", "warm"]]
    assert frame.loc[0, ["label", "counterfactual_label"]].tolist() == ["neg", "pos"]
    named = read("k,body,is_original\n1,good,edited\n1,dull,original", text="body", pair_id="k")
    assert texts(named) == [["dull", "good"]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("premise,hypothesis,cf_premise,cf_hypothesis\np,h,P,H", [("P", "H")]),
        (
            "orig_premise,orig_hypothesis,gen_premise,gen_hypothesis\np,h,P,H",
            [("P", "h"), ("p", "H")],
        ),
        ("premise,hypothesis,cf_premise,cf_hypothesis\np,h,,H", [("p", "H")]),
        ("premise,hypothesis,edited_hypothesis\np,h,H", [("p", "H")]),
        ('{"original": ["p", "h"], "counterfactual": ["P", "h"]}\n' * 2, [("P", "h")] * 2),
    ],
)
def test_segments(read, content, expected):
    assert texts(read(content)) == [[("p", "h"), edited] for edited in expected]


@pytest.mark.parametrize(
    "content",
    [
        "review,counterfactual,source\na dull film,a good film,The Daily Planet",
        "text,clean_text,cf\na dull film,dull film,a good film",
        "pair_id,label,text\n1,opinion,a dull film\n1,factual,a good film",
        "pair_id,label,text\n1,copy,a dull film\n1,original,a good film",
        "id,text,counterfactual\n1,a good film,1\n1,a dull film,0",
        "id,text,is_cf\n1,a good film,True\n1,a dull film,False",
        "pair_id,text,Is Original\n1,a good film,N\n1,a dull film,Y",
        '[{"original": {"text": "a dull film", "y": 0}, "edited": {"text": "a good film"}}]',
        '[{"text": "a dull film", "counterfactual": ["a good film"]}]',
        '{"a1": {"text": "a dull film", "cf": "a good film"}}',
        "original_text,perturbed_text\na <font color = red>dull</font> film,a [[good]] film",
    ],
)
def test_only_names_and_flags_say_which_is_the_original(read, content):
    assert texts(read(content)) == [["a dull film", "a good film"]]


def test_rows_that_may_have_been_swallowed_are_reported(read):
    with pytest.warns(UserWarning, match="line 2 joins lines"):
        read('text,cf\n"a good,a bad\nfine,awful\nsize 5",size 6')
    with pytest.warns(UserWarning, match="2 above the header"):
        read("word,replacement\ngood,bad\noriginal,edited\nfine,poor")


def test_textattack_logs(read):
    rows = [
        ["Note: a [[dull]] [[[film]]]", "Note: a [[good]]<SPLIT>one", "Successful"],
        [
            "[[[[Premise]]]]: p<SPLIT>[[[[Hypothesis]]]]: [[h]]",
            "Premise: p>>>>Hypothesis: H",
            "Successful",
        ],
        ["a", "b", "Failed"],
        ["a", "a", "Skipped"],
        ["| Attack Results |"],
    ]
    with pytest.warns(UserWarning, match="Rows left out") as caught:
        frame = read(as_csv(["original_text", "perturbed_text", "result_type"], rows))
    assert texts(frame) == [["Note: a dull [film]", "Note: a good\none"], [("p", "h"), ("p", "H")]]
    assert (frame.attrs["dropped"], len(caught)) == ({"ragged": 1, "failed": 1, "skipped": 1}, 1)


def test_no_row_is_dropped_unreported(read):
    lines = ["text,cf", "a,b", "a", "a,b,c", "a,", "a,-1", "text,cf", '"open,b', "c,d", "e"]
    with pytest.warns(UserWarning, match=r"4 ragged \(at 3, 4, 8, …\)"):
        frame = read("\n".join(lines))
    assert texts(frame) == [["a", "b"], ["c", "d"]]
    expected = {"ragged": 4, "empty": 1, "failure marker": 1, "repeated header": 1}
    assert frame.attrs["dropped"] == expected
    with pytest.warns(UserWarning, match="1 ragged"):
        assert len(read('text,cf\na,b\ne,"cut sh')) == 1
    with pytest.warns(UserWarning, match="1 not a JSON object"):
        assert len(read('{"text": "a", "cf": "b"}\n{"text": "a", "c')) == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("left,right\na,b", {}, r"columns are \['left', 'right'\]"),
        ("text,cf_text,edited_text\na,b,c", {}, "not clear which"),
        ("user_id,text\n1,a dull film\n1,Shipping was quick", {}, "not clear what"),
        ("text,edited\na dull film,True", {}, "not clear what"),
        ("id,text\n1,a\n2,b\n3,c", {}, "no two rows make a pair"),
        ("text,cf\na,b", {"original": "body"}, "no column 'body'"),
        ("", {}, "empty"),
        (b"PAR1 and no more", {}, "damaged Parquet"),
        (b"PK\x03\x04 and no more", {}, "no xlsx"),
        (b"\x1f\x8b\x08", {}, "compressed"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", {}, "not text"),
        ('[{"text": "a"', {}, "not valid JSON"),
    ],
)
def test_what_cannot_be_read_says_why(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_named_columns_and_the_size_limit(read, tmp_path):
    frame = read("left,right,original\na,b,c", original="Left", counterfactual="right")
    assert frame.iloc[0].to_dict() == {"original": "a", "counterfactual": "b", "original_": "c"}
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(600_000_000)
    with pytest.raises(ValueError, match="600 MB, and the limit is 500 MB"):
        read_pairs(tmp_path / "huge.csv")


COUNTS = {
    **{"human_imdb_dev.tsv": 245, "human_imdb_train.tsv": 1707, "mice_imdb.csv": 566},
    **{
        f"textattack_{n}.csv": c
        for n, c in {"agnews": 73, "sst2": 767, "mnli": 774, "wnli": 0}.items()
    },
    **{
        f"ceval_imdb_{n}.csv": c
        for n, c in {"mice": 487, "llama": 484, "gbda": 488, "crest": 488}.items()
    },
    "ceval_snli_crowd.csv": 746,
}


@pytest.mark.usefixtures("data", "recwarn")
@pytest.mark.parametrize("name", COUNTS)
def test_public_files(name):
    frame = read_pairs(folder() / "pairs" / name)
    assert len(frame) == COUNTS[name]
    assert all(isinstance(text, tuple) == ("nli" in name) for text in frame["counterfactual"])
    assert not any("[[" in str(pair) for pair in texts(frame))


@pytest.mark.usefixtures("data")
def test_one_line_break_alters_no_real_pair(read):
    rows = pd.read_csv(folder() / "pairs" / "human_imdb_train.tsv", sep="\t")
    rows.loc[10, "Text"] = rows.loc[10, "Text"].replace(" ", "\n", 1)
    expected = rows.groupby("batch_id", sort=False)["Text"].agg(list).tolist()
    assert texts(read(rows.to_csv(sep="\t", index=False))) == expected
