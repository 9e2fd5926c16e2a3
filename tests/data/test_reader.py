import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data.reading import WRITERS, cut_finely, read, write
from widedeep import InputError
from widedeep.data import reader
from widedeep.data.cells import CellError
from widedeep.data.columns import convert
from widedeep.data.files import find_files
from widedeep.spec.column_types import NUMBER, TEXT, TIME, ColumnType
from widedeep.spec.dialect import Dialect

WANTED = {"n": NUMBER, "id": TEXT, "word": TEXT, "price": NUMBER, "tags": ColumnType("text", "|"), "at": TIME}
WORDS = st.text(st.characters(codec="utf-8"), max_size=5).map(lambda word: f"<{word}>")
ROWS = st.fixed_dictionaries(
    {
        "id": st.none() | st.integers(-(2**63), 2**63 - 1),
        "word": st.none() | WORDS.filter(lambda word: "\0" not in word),  # Python 3.10 cannot write a NUL as CSV.
        "price": st.none() | st.integers(-999_999, 999_999).map(lambda cents: cents / 100),
        "tags": st.lists(st.text("abc, ", min_size=1, max_size=3).map(lambda tag: f"<{tag}>"), max_size=3),
        "at": st.integers(10**9, 2 * 10**9),
    }
)


def pieces(location):
    return reader.plan(find_files(str(location)), Dialect())


@pytest.mark.parametrize("name", WRITERS)
@given(st.lists(ROWS, max_size=6), st.booleans())
def test_any_table_reads_back_from_any_format(tmp_path_factory, name, rows, finely):
    rows = [{"id": 7, "word": "NA", "price": 0.1, "tags": ["x"], "at": 1}, *rows] * 3
    rows = [{"n": n, **row} for n, row in enumerate(rows)]
    file = write(tmp_path_factory.getbasetemp() / name, WRITERS[name](rows))
    with pytest.MonkeyPatch.context() as patch:
        if finely:
            cut_finely(patch, line=300, block=250, piece=800)
        found = read(file, WANTED)
    assert found == [
        row
        | {"id": "" if row["id"] is None else str(row["id"]), "word": row["word"] or "", "tags": "|".join(row["tags"])}
        for row in rows
    ]


@pytest.mark.parametrize("name", WRITERS)
def test_text_converts_to_what_a_typed_read_gives(tmp_path, name):
    rows = [{"n": 1, "id": 7, "word": "x", "price": 15.86, "tags": ["a", "b"], "at": 1711377000}]
    (piece,), tables = pieces(write(tmp_path / name, WRITERS[name](rows))), []
    pickle.loads(pickle.dumps(piece)).read(WANTED, tables.append, typed=False)
    assert tables[0].to_pylist() == [
        {"n": "1", "id": "7", "word": "x", "price": "15.86", "tags": "a|b", "at": "1711377000"}
    ]
    typed = {column: convert(tables[0][column], column, kind, Dialect())[0].as_py() for column, kind in WANTED.items()}
    assert [typed] == read(tmp_path, WANTED)


def test_formats_mix_in_a_folder_and_need_no_suffix(tmp_path):
    for index, name in enumerate(WRITERS):
        id = [7, "7", 7.0][index % 3]
        write(tmp_path / name, WRITERS[name]([{"id": id, "n": index}])).rename(tmp_path / f"part-{index}")
    assert read(tmp_path, {"id": TEXT, "n": NUMBER}) == [{"id": "7", "n": n} for n in range(len(WRITERS))]


@pytest.mark.parametrize("name", ["log.parquet", "log.csv"])
def test_hive_keys_become_columns(tmp_path, name):
    for folder in ("Day=2024-03-01/city=S%C3%A3o%2FP/id=9", "Day=2024-03-02/city=__HIVE_DEFAULT_PARTITION__/id=9"):
        write(tmp_path / "run=1" / "logs" / folder / name, WRITERS[name]([{"id": 7}]))
    assert read(tmp_path, {"day": TIME, "id": TEXT}) == [
        {"day": 1709251200, "id": "7", "city": "São/P"},
        {"day": 1709337600, "id": "7", "city": ""},
    ]


def test_small_files_are_read_together_and_a_consumer_s_error_is_still_placed(tmp_path):
    for index in range(300):
        write(tmp_path / f"{index:03}.csv", f"a,b\n{index},x\n{index},y\n")

    def refuse(table):
        assert len(table) == 2 * reader.PIECE_FILES
        raise CellError(15, "b", "no good.")

    first, second = pieces(tmp_path)
    assert [file.name for file in first.files + second.files] == [f"{index:03}.csv" for index in range(300)]
    assert first.size + second.size == sum(file.stat().st_size for file in tmp_path.iterdir())
    with pytest.raises(InputError, match=r"007\.csv, line 3, column 'b': no good"):
        first.read({"a": NUMBER}, refuse)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("verb", ["changed", "vanished"])
def test_a_file_that_changes_after_the_plan(tmp_path, name, verb):
    file = write(tmp_path / name, WRITERS[name]([{"a": 1}]))
    (piece,) = pieces(file)
    write(file, WRITERS[name]([{"b": 2}] * 9)) if verb == "changed" else file.unlink()
    with pytest.raises(InputError, match=f"{name} {verb} while it was being read"):
        piece.read({"a": NUMBER}, lambda table: None)


def test_a_file_that_grows_while_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_BYTES", 1)
    cut_finely(monkeypatch, piece=10**6)
    file = write(tmp_path / "log.csv", "a,b\n" + "1,2\n" * 200)

    def append(table):
        with file.open("a") as out:
            out.write("\n")

    with pytest.raises(InputError, match="changed while it was being read"):
        pieces(file)[0].read({"a": NUMBER}, append)


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl", "log.parquet", "log.tfrecord"])
def test_a_sample_is_bounded_and_covers_a_sorted_file(tmp_path, monkeypatch, name):
    cut_finely(monkeypatch)
    monkeypatch.setattr(reader, "BLOCK_BYTES", 64)
    monkeypatch.setattr(reader, "SAMPLE_BYTES", 4000)
    files = find_files(str(write(tmp_path / name, WRITERS[name]([{"N": n, "b": "x"} for n in range(5000)]))))
    numbers = list(map(int, reader.sample(files, Dialect(), 50, expected=["n"])["n"].to_pylist()))
    assert len(set(numbers)) == 50 and numbers == sorted(numbers) and numbers[0] < 1000 and numbers[-1] > 4000
    assert len(reader.sample(files, Dialect(), 5000)) < 1500


def test_a_sample_covers_many_files(tmp_path):
    for index in range(100):
        write(tmp_path / f"{index:03}.csv", "a,b\n" + f"{index},x\n" * 10)
    files = find_files(str(tmp_path))
    assert {int(a) // 25 for a in reader.sample(files, Dialect(), 60)["a"].to_pylist()} == {0, 1, 2, 3}
    assert len(reader.sample(files, Dialect(), 5000)) == 1000


def test_no_format_imports_tensorflow(tmp_path):
    for name, writer in WRITERS.items():
        write(tmp_path / name, writer([{"a": 1}]))
    code = (
        "import sys; from widedeep.data import files, reader; from widedeep.spec.dialect import Dialect;"
        "print(len(reader.sample(files.find_files(sys.argv[1]), Dialect(), 99)), 'tensorflow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == f"{len(WRITERS)} False\n"


def test_a_file_that_vanishes_after_its_rows_are_read(tmp_path):
    file = write(tmp_path / "log.csv", "a,b\n1,x\n")
    (piece,) = pieces(file)
    file.unlink()
    with pytest.raises(InputError, match="vanished while it was being read"):
        piece.example_types(["a"])
