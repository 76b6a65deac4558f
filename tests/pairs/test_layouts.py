"""Ids that restart or point, twin columns, and two files."""

import gzip
import json
import re

import pandas as pd
import pytest

from cfi_widgets import read_pairs
from tests.pairs.reading import texts, write

pytestmark = pytest.mark.filterwarnings("error")
A, B = "the film was dull", "the film was fine"
C, D = "cold soup again", "warm soup again"
PAIRS = [[A, B], [C, D]]
ORIGINALS, EDITED = pd.DataFrame({"text": [A, C]}), pd.DataFrame({"text": [B, D]})


def records(*texts):
    return [{"pair_id": 0, "text": text} for text in texts]


@pytest.mark.parametrize(
    "content",
    [
        f"split,pair_id,text\ntrain,1,{A}\ntest,1,{C}\nTrain ,1,{B}\ntest,1,{D}",
        f"row_id,batch_id,text\n1,1,{A}\n2,1,{B}\n3,2,{C}\n4,2,{D}",
        f"id,text\n1,{A}\n1,{B}\n2,{C}\n2,{D}",
        json.dumps({"train": records(A, B), "dev": records(C, D)}),
        f"id,original_id,text\n1,,{A}\n2,,{C}\n3,1.0,{B}\n4,2.0,{D}",
        f"id,source_id,text\nb,a,{B}\na,a,{A}\nd,c,{D}\nc,c,{C}",
        f"uid,parent_id,text\n0,-1,{A}\n1,0,{B}\n2,-1,{C}\n3,2,{D}",
        f"split,id,orig_id,text\nx,1,,{A}\nx,2,1,{B}\ny,1,,{C}\ny,2,1,{D}",
        f"original_story,original_label,contrast_story,contrast_label\n{A},a,{B},b\n{C},a,{D},b",
        f"id,claim,claim_contrast,gold\n1,{A},{B},0\n2,{C},{D},0",
    ],
    ids=range(10),
)
def test_layouts_of_public_sets(read, content):
    assert texts(read(content)) == PAIRS


def test_an_original_with_several_counterfactuals_stays_one_group(read):
    edits = [B, "the film was good", "the film was warm"]
    rows = [f"1,{'no' if text == A else 'yes'},{text}" for text in [*edits, A]]
    assert texts(read("\n".join(["pair_id,is_cf,text", *rows]))) == [[A, edit] for edit in edits]


def test_two_counterfactuals_make_no_pair(read):
    with pytest.warns(UserWarning, match="2 no partner"):
        frame = read(f"pair_id,is_cf,text\n1,0,{A}\n1,1,{B}\n2,1,{C}\n2,1,{D}")
    assert texts(frame) == [[A, B]]


def test_a_named_pointer_and_one_that_leads_nowhere(read):
    with pytest.warns(UserWarning, match=r"2 no partner \(at 4, 5\)"):
        frame = read(f"id,of,line\n1,,{A}\n2,1,{B}\n3,,{C}\n4,9,{D}", text="line", pair_id="of")
    assert texts(frame) == [[A, B]]


def follow(refusal):
    """Make the call that a refusal gives."""
    (call,) = re.findall(r"^    (read_pairs\(.*)", str(refusal.value), re.MULTILINE)
    return eval(call)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("headline,source,counterfactual", "{a},Daily Star,{b}"),
        ("rewritten_cf,y,headline", "{b},0,{a}"),
        ("original,counterfactual,original_text,counterfactual_text", "neg,pos,{a},{b}"),
        ("original,counterfactual,before,after", "neg,pos,{a},{b}"),
        ("text,counterfactual,rewrite", "{a},pos,{b}"),
        ("pair_id,text,rewrite", "1,{a},{b}"),
        ("story,original_mood,cf_mood,retold", "{a},sad,glad,{b}"),
    ],
)
def test_a_doubtful_table_is_refused_with_a_call_that_reads_it(read, header, row):
    rows = [row.format(a=a, b=b) for a, b in ([A, B], [A, D])]
    with pytest.raises(ValueError, match="The columns are") as refusal:
        read("\n".join([header, *rows]))
    assert texts(follow(refusal)) == [[A, B], [A, D]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"id,parent_id,text\n1,,{A}\n2,1,Who asked you?", "not alike"),
        (f"id,text\n1,{A}\n1,Who asked you?", "not alike"),
        (f"original_a,contrast_a,original_b,contrast_b\n{A},{B},{C},{D}", "not clear which"),
        (f"text,hypothesis,cf_hypothesis\n{A},{C},{D}", "not clear which"),
        (f"pair_id,text\n1,{A}\n1,{B}\n1,{C}\n1,{D}", "4 rows have the 'pair_id' of line 2"),
        (f"pair_id,is_cf,text\n1,0,{A}\n1,1,{B}\n1,0,{C}", "several are marked"),
        (f"pair_id,is_cf,text\n1,ja,{B}\n1,nein,{A}", "'ja' on line 2"),
        (f"pair_id,is_cf,is_original,text\n1,1,1,{B}\n1,0,0,{A}", "disagree"),
        (f"pair_id,kind,text\n1,synthetic,{B}\n1,original,{A}", "'kind' says"),
        (f"pair_id,is_generated,text\n1,1,{B}\n1,0,{A}", "'is_generated' says"),
        (f"pair_id,type,text\n1,perturbed,{B}\n1,clean,{A}", "'type' says"),
        (f"id,original_id,text\n7,1,{B}\n8,1,{D}", "no two rows"),
        ("\n".join(json.dumps({"text": a, "cf": [b, "positive"]}) for a, b in PAIRS), "words"),
    ],
    ids=range(13),
)
def test_rows_that_may_be_no_pairs_are_refused(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.fixture
def two(tmp_path):
    def two(suffix, first, second, **options):
        paths = write(tmp_path / f"a.{suffix}", first), write(tmp_path / f"b.{suffix}", second)
        return read_pairs(*paths, **options)

    return two


@pytest.mark.parametrize(
    ("suffix", "first", "second", "options"),
    [
        ("txt", f"{A}\n{C}", f"{B}\r\n{D}\r\n\r\n", {}),
        ("txt", f"{A}\n\n{C}", f"{B}\n{D}", {}),
        ("txt.gz", gzip.compress(f"{A}\n{C}".encode(), mtime=0), f"text\n{B}\n{D}", {}),
        ("json", json.dumps([A, C]), json.dumps([{"edited_text": B}, {"edited_text": D}]), {}),
        ("parquet", ORIGINALS[::-1].to_parquet(), EDITED.to_parquet(), {}),
        ("csv", f"id,text\n8,{A}\n7,{C}", EDITED.to_csv(), {}),
        ("csv", f"story\n{A}\n{C}", f"story\n{B}\n{D}", {}),
        ("csv", f",text\n4,{C}\n9,{A}", f",text\n9,{B}\n4,{D}", {}),
        ("json", json.dumps({"text": {4: C, 9: A}}), json.dumps({"text": {9: B, 4: D}}), {}),
        ("csv", f",qId,text\n0,b,{C}\n1,a,{A}", f",qId,text\n0,a,{B}\n1,b,{D}", {}),
        ("csv", f"id,text\n1,{A}\n2,{C}", f"id,text,cf\n1,{A},{B}\n2,{C},{D}", {}),
        ("csv", f"x\n{A}\n{C}", f"y\n{B}\n{D}", {"original": "x", "counterfactual": "y"}),
        ("csv", f"id,text\n2,{C}\n1,{A}", f"id,text\n1,{B}\n2,{D}", {}),
        ("csv", f"id,text\n1,{C}\n2,{A}", f"id,orig_id,text\n1,2,{B}\n2,1,{D}", {}),
        ("csv", f"k,text\n2,{C}\n1,{A}", f"k,text\n1,{B}\n2,{D}", {"pair_id": "k"}),
    ],
    ids=range(15),
)
def test_two_files(two, suffix, first, second, options):
    assert texts(two(suffix, first, second, **options)) == PAIRS


def test_two_files_keep_their_segments_and_columns(two):
    frame = two("csv", "premise,hypothesis,y\np,h,0", "premise,hypothesis,y\np,H,1")
    expected = {"original": ("p", "h"), "counterfactual": ("p", "H"), "y": 0, "counterfactual_y": 1}
    assert frame.iloc[0].to_dict() == expected


@pytest.mark.parametrize(
    ("suffix", "first", "second"),
    [
        ("txt", f"{A}\n\nx\n{C}", f"{B}\ny\n\n{D}"),
        ("txt", f"{A}\n{C}\nx\n", f"{B}\n{D}\n\n"),
        ("csv", f"text,y\n{A},0\nx,x,0\n{C},0", f"text,y\n{B},1\ny,1\n{D},1"),
        ("csv", f'text\n{A}\n""\n{C}', f"text\n{B}\ny\n{D}"),
    ],
)
def test_a_lost_row_shifts_no_other(two, suffix, first, second):
    with pytest.warns(UserWarning, match="no partner"):
        assert texts(two(suffix, first, second)) == PAIRS


@pytest.mark.usefixtures("recwarn")
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (f"id,text\n1,x\n2,{A}\n3,{C}", f"id,text\n2,{B}\n3,{D}\n4,y"),
        (f",text\n0,x\n1,{A}\n3,{C}", f",text\n1,{B}\n3,{D}\n4,y"),
        (f"id,text\n1,{C}\n2,{A}", f"review_id,text\n2,{B}\n1,{D}"),
        (f"ticket,text\nc,{C}\na,{A}\nx,x", f"ticket,text\na,{B}\nc,{D}\ny,y"),
        (f"id,text\n1,{A}\n2,{C}", f"id,text,rewrite\n1,{A.upper()},{B}\n2,{C.upper()},{D}"),
        (f"y,story\n0,{A}\n0,{C}", f"y,story\n1,{B}\n1,{D}"),
    ],
    ids=range(6),
)
def test_two_doubtful_files_are_refused_with_a_call_that_reads_them(two, first, second):
    with pytest.raises(ValueError, match="The columns are") as refusal:
        two("csv", first, second)
    assert texts(follow(refusal)) == PAIRS


def test_two_files_that_do_not_correspond(two):
    with pytest.raises(ValueError, match="2 originals and 1 counterfactuals"):
        two("txt", f"{A}\n{C}", B)
    with pytest.raises(ValueError, match="blank lines in different places"):
        two("txt", f"{A}\n\n{C}", f"{B}\n{D}\n\n")
    with pytest.raises(ValueError, match="no original has an id that is in 'id'"):
        two("csv", f"id,text\n1,{A}\n2,{C}", f"id,text\n4,{D}\n3,{B}")
    with pytest.warns(UserWarning, match="check the rows' order"):
        two("txt", f"{A * 3}\n{C * 3}", f"{D * 3}\n{B * 3}")
