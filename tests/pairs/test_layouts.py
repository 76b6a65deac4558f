"""Ids that restart or point, twin columns, and two files."""

import gzip
import json

import pytest

from cfi_widgets import read_pairs
from tests.pairs.reading import texts, write

pytestmark = pytest.mark.filterwarnings("error")
A, B = "the film was dull", "the film was fine"
C, D = "cold soup again", "warm soup again"
PAIRS = [[A, B], [C, D]]


def records(*texts):
    return [{"pair_id": 0, "text": text} for text in texts]


@pytest.mark.parametrize(
    "content",
    [
        f"split,pair_id,text\ntrain,1,{A}\ntest,1,{C}\nTrain ,1,{B}\ntest,1,{D}",
        f"domain,pair_id,text\nfilms,1,{A}\nfood,1,{C}\nfilms,1,{B}\nfood,1,{D}",
        f"row_id,batch_id,text\n1,1,{A}\n2,1,{B}\n3,1,{C}\n4,1,{D}",
        json.dumps({"train": records(A, B), "dev": records(C, D)}),
        f"id,original_id,text\n1,,{A}\n2,,{C}\n3,1.0,{B}\n4,2.0,{D}",
        f"id,source_id,text\nb,a,{B}\na,a,{A}\nd,c,{D}\nc,c,{C}",
        f"uid,parent,text\n0,-1,{A}\n1,0,{B}\n2,-1,{C}\n3,2,{D}",
        f"split,id,orig_id,text\nx,1,,{A}\nx,2,1,{B}\ny,1,,{C}\ny,2,1,{D}",
        f"id,original_id,text\n0,0,{A}\n1,0,{B}\n2,1,{C}\n3,1,{D}",
        f"original_story,original_label,contrast_story,contrast_label\n{A},a,{B},b\n{C},a,{D},b",
        f"id,claim,claim_contrast,gold\n1,{A},{B},0\n2,{C},{D},0",
    ],
    ids=range(11),
)
def test_layouts_of_public_sets(read, content):
    assert texts(read(content)) == PAIRS


def test_an_original_with_several_counterfactuals_stays_one_group(read):
    edits = [B, "the film was good", "the film was warm"]
    for content in (
        json.dumps({"original": records(A), "edited": records(*edits)}),
        "pair_id,y,text\n" + "\n".join(f"1,{i // 2},{t}" for i, t in enumerate([A, *edits])),
    ):
        assert texts(read(content)) == [[A, edit] for edit in edits]


def test_two_counterfactuals_make_no_pair(read):
    with pytest.warns(UserWarning, match="2 no partner"):
        frame = read(f"pair_id,is_cf,text\n1,0,{A}\n1,1,{B}\n2,1,{C}\n2,1,{D}")
    assert texts(frame) == [[A, B]]


def test_a_named_pointer_and_one_that_leads_nowhere(read):
    with pytest.warns(UserWarning, match=r"2 no partner \(at 4, 5\)"):
        frame = read(f"id,of,line\n1,,{A}\n2,1,{B}\n3,,{C}\n4,9,{D}", text="line", pair_id="of")
    assert texts(frame) == [[A, B]]


@pytest.mark.parametrize(
    "content",
    [
        f"id,parent_id,text\n1,,{A}\n2,1,Who asked you?",
        f"original_a,contrast_a,original_b,contrast_b\n{A},{B},{C},{D}",
        f"story,original_mood,new_mood\n{A},sad,glad",
    ],
)
def test_replies_and_doubtful_twins_are_refused(read, content):
    with pytest.raises(ValueError, match="not clear which"):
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
        ("tsv", f"y\tstory\n0\t{A}\n0\t{C}", f"y\tstory\n1\t{B}\n1\t{D}", {}),
        ("csv", f"x\n{A}\n{C}", f"y\n{B}\n{D}", {"original": "x", "counterfactual": "y"}),
        ("csv", f"id,text\n2,{C}\n1,{A}", f"id,text\n1,{B}\n2,{D}", {}),
        ("csv", f"id,text\n1,{C}\n2,{A}", f"id,orig_id,text\n1,2,{B}\n2,1,{D}", {}),
        ("csv", f"k,text\n2,{C}\n1,{A}", f"k,text\n1,{B}\n2,{D}", {"pair_id": "k"}),
    ],
    ids=range(9),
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


def test_two_files_that_do_not_correspond(two):
    with pytest.raises(ValueError, match="2 originals and 1 counterfactuals"):
        two("txt", f"{A}\n{C}", B)
    with pytest.raises(ValueError, match=r"a\.csv: .*\['x', 'y'\].*original="):
        two("csv", "x,y\n1,2", "text\na")
    with pytest.warns(UserWarning, match="check the rows' order"):
        two("txt", f"{A * 3}\n{C * 3}", f"{D * 3}\n{B * 3}")
