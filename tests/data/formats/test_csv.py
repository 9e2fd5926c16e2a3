import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.data.reading import as_csv, cut_finely, read, refusal, write
from widedeep.data.files import find_files
from widedeep.data.reader import plan, sample
from widedeep.spec.column_types import NUMBER, TEXT
from widedeep.spec.dialect import Dialect

WANTED = {"click": TEXT, "city": TEXT, "price": NUMBER}
CLEAN = "click,city,price\n1,Zürich,1234.5\n0,Oslo,\n1,NA,2000\n"
ROWS = [
    {"click": "1", "city": "Zürich", "price": 1234.5},
    {"click": "0", "city": "Oslo", "price": None},
    {"click": "1", "city": "NA", "price": 2000},
]
SEMICOLONS = CLEAN.replace(",", ";")
SAME_AS_CLEAN = {
    "bom": "\ufeff" + CLEAN,
    "bom and a quoted name": '\ufeff"click"' + CLEAN[5:],
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": 'click, "city" , price\n1, "Zürich" , "1,234.5"\n0,  "Oslo", ""\n "1", NA, 2000\n',
    "all quoted": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace("1234.5", "1.234,5").replace("2000", "2.000"),
    "empty rows": "\n\n" + CLEAN.replace("\n0", "\n\n  \n,,\n\t\n,\n0") + ",,\n\n\x1a",
    "title": "Clicks, March\n\n" + CLEAN,
    "title from a spreadsheet": "Clicks;;\n;;\n" + SEMICOLONS,
    "export details": "Report: clicks\nExported,2024-03-01\n\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "separator after every line": CLEAN.replace("\n", ",\n"),
    "separator after the rows": CLEAN.replace("\n", ",\n").replace("price,", "price"),
    "separator after the header": CLEAN.replace("price", "price,"),
    "index from pandas": ",click,city,price\n0,1,Zürich,1234.5\n1,0,Oslo,\n2,1,NA,2000\n",
}


@pytest.fixture
def log(tmp_path):
    return lambda content, name="log.csv": write(tmp_path / name, content)


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_dialect_reads_as_the_clean_file(log, content):
    assert read(log(content), WANTED) == ROWS
    unguided = sample([*find_files(str(log(content)))], Dialect(), 10)
    assert unguided.to_pydict() == {
        "click": ["1", "0", "1"],
        "city": ["Zürich", "Oslo", "NA"],
        "price": ["1234.5", "", "2000"],
    }


def test_each_file_has_its_own_header_and_dialect(log, tmp_path):
    log(CLEAN, "1.csv"), log("PRICE;City ;Click\n2,5;7.0;0\n", "2.csv"), log("city,click,price\n", "3.csv")
    log("", "4.csv"), log("city,click,price,new\n7,1,,x\n", "5.csv")
    rows = read(tmp_path, WANTED)
    assert [{name: row[name] for name in WANTED} for row in rows] == [
        *ROWS,
        {"click": "0", "city": "7", "price": 2.5},
        {"click": "1", "city": "7", "price": None},
    ]
    assert [row["new"] for row in rows] == ["", "", "", "", "x"]


def test_one_column_s_decimal_comma_settles_the_others(log):
    rows = read(log("a;b;c;tags\n1,5;1.234;1,234;1,2\n"), {"b": NUMBER, "c": NUMBER, "tags": TEXT})
    assert rows == [{"a": "1.5", "b": 1234, "c": 1.234, "tags": "1,2"}]
    assert read(log("a;b\n1.234;x,y\n"), {"a": NUMBER})[0]["a"] == 1.234
    assert read(log("a;b\n1.234;x\n"), {"a": NUMBER}, decimal=",")[0]["a"] == 1234


def test_a_file_of_one_column_is_not_split(log):
    assert read(log("tags\na|b\nc|d\n"), {"tags": TEXT}) == [{"tags": "a|b"}, {"tags": "c|d"}]


def test_quotes_can_be_plain_text(log):
    assert read(log('a\tb\n"x\t1\ny"\t2\n'), {"a": TEXT}, quotes=False) == [
        {"a": '"x', "b": "1"},
        {"a": 'y"', "b": "2"},
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-32", "mac-roman"])
@pytest.mark.parametrize("name", ["log.csv", "log.csv.gz"])
def test_an_encoding_is_named_and_never_guessed(log, encoding, name):
    file = log(CLEAN.encode(encoding), name)
    message = refusal(file, WANTED)
    assert name in message and "data.encoding" in message
    assert read(file, WANTED, encoding=encoding) == ROWS


def test_a_wrong_encoding_is_refused(log):
    assert "not ascii text, as data.encoding says" in refusal(log(CLEAN), WANTED, encoding="ascii")


def test_files_without_a_header(log):
    columns, body = list(WANTED), CLEAN.partition("\n")[2]
    assert read(log(body), WANTED, columns=columns) == ROWS
    assert read(log('|"stray\n' + body.replace(",", ";")), WANTED, skip_lines=1, columns=columns) == ROWS
    assert read(log("price,click,city\n3,1,x\n"), WANTED, columns=columns) == [{"click": "1", "city": "x", "price": 3}]


def test_rows_to_score_may_lack_the_label(log):
    wanted, options = {"city": TEXT, "price": NUMBER}, {"columns": list(WANTED)}
    assert read(log("Oslo,2\n,\n"), wanted, label="click", **options) == [
        {"city": "Oslo", "price": 2},
        {"city": "", "price": None},
    ]
    assert read(log("1,Oslo,2\n,,\n"), wanted, label="click", **options) == [{"click": "1", "city": "Oslo", "price": 2}]
    assert "line 1: 2 cells where there are 3 columns" in refusal(log("Oslo,2\n"), wanted, **options)


MANY = "0,x,1\n" * 300
FAULTS = {
    "short row": (b"0,b\n", "line 307: 2 cells where there are 3 columns: '0,b'"),
    "long row": (b"0,b,c,\n", "line 307: 4 cells where there are 3 columns"),
    "text for a number": (b"\n,,\n \n0,b,cheap\n", "line 310, column 'price': 'cheap' is not a number"),
    "not utf-8": (b"0,Z\xfcrich,1\n", "line 307: the bytes"),
    "open quote": (b'0,"b,1\n', "line 307: a quote opens a cell"),
    "quote that takes in rows": (b'0,"b,1\n0,5" tv,1\n', "line 307: a quote opens a cell"),
}


@pytest.mark.parametrize(("fault", "message"), FAULTS.values(), ids=FAULTS)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("form", ["whole", "in pieces", "gzip"])
def test_a_fault_is_placed(log, monkeypatch, fault, message, line_end, form):
    if form != "whole":
        cut_finely(monkeypatch)
    content = f'Title\nclick,city,price\n1,"a\n\nb",2\n\n{MANY}'.encode() + fault + MANY.encode()
    file = log(content.replace(b"\n", line_end), "log.csv.gz" if form == "gzip" else "log.csv")
    assert f"{file}, {message}" in refusal(file, WANTED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("click,city,prize\n1,a,1\n", "has no column 'price'. Did you mean 'prize'?"),
        ("1,a,1\n0,b,2\n", "set data.columns"),
        ("something went wrong\n", "has no column 'click'"),
        ("click,city,price,price\n1,a,1,2\n", "two columns named 'price'"),
        ("click,city,Price,PRICE\n1,a,1,2\n", "'price' may mean 'Price' or 'PRICE'"),
        ("0,a,1\nclick,city,price\n1,a,1\n", "line 1: this looks like a row, but the header comes later (line 2)"),
        ("click;city;price\n1;a;7\n1;a;1,234\n", "line 3, column 'price': '1,234' has a comma"),
        ("click,city,price\n1,a,1,5\n0,b,2,5\n", "line 2: 4 cells"),
        ("click,city,price\n" + "1,a,1,\n" * 200 + "1,a,b,2\n", "line 202: 4 cells"),
        ("PK\x03\x04...", "is a zip archive or a workbook"),
    ],
)
def test_an_unclear_file_names_the_cause(log, content, message):
    assert message in refusal(log(content), WANTED)


@pytest.mark.parametrize("kept", [-1, -8, 5000, 12])
def test_a_cut_off_gzip(tmp_path, kept):
    content = gzip.compress((CLEAN + "".join(f"0,c{row * 7919},{row}\n" for row in range(3000))).encode())[:kept]
    (tmp_path / "log.csv.gz").write_bytes(content)
    whole_lines = gzip.zlib.decompressobj(31).decompress(content).count(b"\n")
    assert f"log.csv.gz, line {whole_lines + 1}: the gzip file is cut off" in refusal(tmp_path, WANTED)


def test_gzip_members_follow_each_other(tmp_path):
    (tmp_path / "part-0").write_bytes(gzip.compress(CLEAN[:25].encode()) + gzip.compress(CLEAN[25:].encode()))
    assert read(tmp_path, WANTED) == ROWS


@pytest.mark.parametrize("before", ["", CLEAN, CLEAN + MANY])
def test_the_limit_of_a_line(log, before):
    message = refusal(log(before + "x" * (5 << 20)), WANTED)
    assert f"line {before.count(chr(10)) + 1}: the line is longer than 4 MiB" in message


@pytest.mark.parametrize("columns", [None, list(WANTED)])
def test_a_long_cell_below_the_limit(log, columns):
    cell = "x, y\n" * 600_000 + "z"
    content = ("" if columns else "click,city,price\n") + f'1,"{cell}",2\n' * 2
    assert [row["city"] for row in read(log(content), WANTED, columns=columns)] == [cell, cell]


def test_the_limit_of_columns(log):
    assert len(read(log(as_csv([{f"c{n}": n for n in range(10_000)}])), {"c7": NUMBER})[0]) == 10_000
    assert "more than 10,000 columns" in refusal(log(as_csv([{f"c{n}": n for n in range(10_001)}])), {"c7": NUMBER})


CELLS = st.text('ab",;\t\n\r é', max_size=6).map(lambda cell: cell.strip(" \t"))


@settings(max_examples=120)
@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=12),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(40, 150),
    st.integers(300, 500),
)
def test_any_cells_survive_any_boundary(tmp_path_factory, cells, separator, quoting, block, piece):
    rows = [{"a": a, "n": str(n), "b": b} for n, (a, b) in enumerate(cells * (60 // len(cells)))]
    file = write(tmp_path_factory.getbasetemp() / "cells.csv", as_csv(rows, delimiter=separator, quoting=quoting))
    with pytest.MonkeyPatch.context() as patch:
        cut_finely(patch, line=80, block=block, piece=piece)
        assert read(file, dict.fromkeys("anb", TEXT)) == rows


@given(st.lists(st.sampled_from(['5" tv', '"a\n5,b"', '""', 'x""', "plain", '",\n"', '"""q"""']), min_size=1))
def test_lone_quotes_and_quoted_cells_mix(tmp_path_factory, cells):
    content = "n,cell\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells * (150 // len(cells) + 1)))
    file = write(tmp_path_factory.getbasetemp() / "lone.csv", content)
    with pytest.MonkeyPatch.context() as patch:
        cut_finely(patch, line=60)
        assert read(file, {"cell": TEXT}) == list(csv.DictReader(io.StringIO(content)))


@pytest.mark.parametrize("cell", ["plain", '"two\nlines"'])
def test_the_pieces_of_a_file_share_its_rows(log, monkeypatch, cell):
    cut_finely(monkeypatch, piece=1000)
    file, shares = log("n,cell\n" + "".join(f"{n:03},{cell}\n" for n in range(999))), []
    for piece in plan(find_files(str(file)), Dialect()):
        shares.append([])
        piece.read({"n": TEXT}, lambda table: shares[-1].extend(table["n"].to_pylist()))
    assert len(shares) >= 10 and all(50 < len(share) < 110 for share in shares)
