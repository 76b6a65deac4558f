"""Compression, encodings, quoting and headers."""

import bz2
import csv
import gzip
import io
import lzma
import warnings
import zipfile

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cfi_widgets.pairs import formats
from tests.pairs.reading import texts

pytestmark = pytest.mark.filterwarnings("error")
PAIR = ["a dull film", "a fine film"]
FRAME = pd.DataFrame([PAIR], columns=["original", "counterfactual"])
CSV = FRAME.to_csv(index=False).encode()


def zipped(data, *others):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("set/", "__MACOSX/set/._pairs.csv", *others):
            archive.writestr(name, "")
        archive.writestr("set/pairs.csv", data)
    return buffer.getvalue()


def workbook():
    buffer = io.BytesIO()
    FRAME.to_excel(buffer, index=False)
    return buffer.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zipped]


@pytest.mark.parametrize("pack", PACKERS)
def test_each_format_may_be_compressed(read, pack):
    for data in CSV, FRAME.to_json(orient="records").encode(), FRAME.to_parquet(), workbook():
        assert texts(read(pack(data))) == [PAIR]
    with pytest.raises(ValueError, match="compressed"):
        read(pack(CSV)[:-15])


@pytest.mark.parametrize("pack", PACKERS)
def test_the_limit_holds_for_the_unpacked_size(read, pack, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 10_000)
    with pytest.raises(ValueError, match="the limit is"):
        read(pack(CSV * 500))


def test_the_limit_counts_each_use_of_a_text_that_parquet_stores_once(read, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 10_000)
    with pytest.raises(ValueError, match="the limit is"):
        read(pd.concat([FRAME] * 1000, ignore_index=True).to_parquet())


def test_an_archive_of_several_files_lists_them(read):
    with pytest.raises(ValueError, match=r"2 files, \['notes.md', 'set/pairs.csv'\]"):
        read(zipped(CSV, "notes.md"))


@pytest.mark.parametrize(
    ("encoding", "pair"),
    [
        ("cp1252", ["El niño llora.", "El niño ríe."]),
        ("cp1250", ["Ten film byl příliš dlouhý.", "Ten film byl skvělý."]),
        ("cp1253", ["Η ταινία ήταν βαρετή", "Η ταινία ήταν υπέροχη"]),
        ("cp1254", ["Film çok sıkıcıydı.", "Film çok güzeldi ve beğendim."]),
        ("cp932", ["この映画はつまらない。", "この映画は面白い。"]),
        ("cp949", ["이 영화는 지루하다.", "이 영화는 재미있다."]),
        ("gb18030", ["这本书很无聊。", "这本书很有趣。"]),
    ],
)
def test_a_code_page_is_refused_with_its_line_until_it_is_named(read, encoding, pair):
    content = f"text,cf\r\na,b\r\n{','.join(pair)}\r\n".encode(encoding)
    with pytest.raises(ValueError, match=r'line 3 is not text in utf-8.*Excel.*encoding="cp1252"'):
        read(content)
    assert texts(read(content, encoding=encoding)) == [["a", "b"], pair]


def test_a_byte_order_mark_overrules_the_encoding(read):
    for encoding in "utf-8-sig", "utf-16":
        assert texts(read("text,cf\né,ñ".encode(encoding), encoding="cp1252")) == [["é", "ñ"]]
    with pytest.raises(ValueError, match="utf-16-le"):
        read("text,cf\na,b".encode("utf-16-le"))
    assert texts(read("text,cf\né,ñ".encode("utf-16-le"), encoding="utf-16-le")) == [["é", "ñ"]]


def test_utf8_is_no_guess(read):
    assert texts(read(CSV + b"x" * 300_000 + ",café".encode()))[1][1] == "café"
    assert texts(read("text,perturbed_text\n\x1b[91ma\x1b[0m,\x1b[92mb\x1b[0m")) == [["a", "b"]]


TEXT = st.text('a "\t\n,;\\', min_size=1, max_size=8).filter(lambda text: "a" in text)


@settings(
    max_examples=150, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    st.lists(st.lists(TEXT, min_size=2, max_size=2), min_size=1, max_size=4),
    st.sampled_from(",\t;|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_pandas_writes_is_read_unaltered(read, rows, sep, quoting):
    frame = pd.DataFrame(rows, columns=FRAME.columns)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*lines that look like rows")
        assert texts(read(frame.to_csv(sep=sep, index=False, quoting=quoting))) == rows


def test_a_quoted_tsv_that_was_cut_short_loses_only_its_last_row(read):
    with pytest.warns(UserWarning, match="1 ragged"):
        assert texts(read('text\tcf\n"a ""b"""\tc\nd\t"cut ""sh')) == [['a "b"', "c"]]


def test_quotes_escaped_by_a_backslash(read):
    assert texts(read('text,cf\n"a \\"dull\\" one, too",b')) == [['a "dull" one, too', "b"]]


@pytest.mark.parametrize(
    "content",
    [
        "left,x,right,y\nIt was a cold day.,old,It was a warm day.,new",
        "left,x,right,y\ncold,before,warm,after\nwet,after,dry,before",
        "left\tright\nbefore, after, and later\tnever\nnow\tthen",
        "Notes\n\nleft;right\nOne, two, three, four;Five, six, seven\nEight;Nine",
        "Notes,,\n,left,right\n0,a,b\n1,c,d",
    ],
)
def test_a_row_of_data_is_not_the_header(read, content):
    with pytest.raises(ValueError, match=r"columns are \[('column_1', )?'left'.*'right'"):
        read(content)


def test_a_title_with_commas_is_no_header(read):
    assert texts(read(b"My pairs, December\n" + CSV)) == [PAIR]


def test_files_joined_with_their_columns_swapped_are_refused(read):
    with pytest.raises(ValueError, match="line 3 is the header in another order"):
        read("text,cf\na,b\ncf,text\nd,c")


WIDE = ",".join(f"a rather long name for column {i}" for i in range(900))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (WIDE, {}, r"column 0'.* more\. Check"),
        ("x" * 5000 + ",y", {}, "'y'"),
        ("left,right\na,b", {"original": "left"}, "original='left', counterfactual='right'"),
        ("left,right\na,b", {"text": "left"}, "text='left', pair_id="),
        ("left,right\na,b", {"original": "left", "counterfactual": "rihgt"}, "mean 'right'"),
        ("left,right\na,b", {"original": "left", "counterfactual": "left"}, "same column"),
        ("a,a,b\n1,2,3", {"original": "a", "counterfactual": "b"}, "several columns"),
        ("k,t\n1a,x\n1b,y", {"text": "t", "pair_id": "k"}, "no two rows make a pair by 'k'"),
        ("text,cf\na,b", {"encoding": "klingon"}, "no encoding called"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_is_short_and_names_the_cause(read, content, options, message):
    with pytest.raises(ValueError, match=message) as caught:
        read(content, **options)
    assert len(str(caught.value)) < 1200
