import io
from datetime import datetime

import pandas as pd
import pyarrow as pa
import pytest

from tests.data.reading import as_parquet, cut_finely, read, refusal, write
from widedeep.spec.column_types import NUMBER, TEXT, TIME


def test_stored_types(tmp_path):
    table = pa.table(
        {
            "id": pa.array([2**64 - 1, None], pa.uint64()),
            "city": pa.array(["Oslo", None]).dictionary_encode(),
            "at": pa.array([86_400_500, None], pa.timestamp("ms", "Asia/Tokyo")),
            "seen": [datetime(2024, 3, 5, 10), None],
            "user": [{"age": 3}, None],
            "nothing": pa.nulls(2),
            "image": [b"\xff\xd8", None],
            "counts": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int64())),
        }
    )
    file = write(tmp_path / "000000_0", as_parquet(table, row_group_size=1))
    assert read(file, {"at": TIME, "user.age": NUMBER, "nothing": NUMBER}) == [
        {"id": str(2**64 - 1), "city": "Oslo", "at": 86400.5, "seen": "2024-03-05 10:00:00", "user.age": 3}
        | {"nothing": None},
        {"id": "", "city": "", "at": None, "seen": "", "user.age": None, "nothing": None},
    ]
    assert "row 1, column 'image': b'\\xff\\xd8' is not UTF-8 text" in refusal(file, {"image": TEXT})
    assert "row 1, column 'counts': it holds map" in refusal(file, {"counts": TEXT})


def test_categories_and_the_index_of_pandas(tmp_path):
    for name, cities in (("1", ["a", "b"]), ("2", ["c", "a"])):
        out = io.BytesIO()
        pd.DataFrame({"city": pd.Categorical(cities)}, index=[7, 3]).to_parquet(out)
        write(tmp_path / f"{name}.parquet", out.getvalue())
    assert read(tmp_path, {"city": TEXT}) == [{"city": city} for city in "abca"]


def test_a_fault_is_placed_in_any_piece(tmp_path, monkeypatch):
    cut_finely(monkeypatch)
    rows = [{"price": "cheap" if row == 76 else "1"} for row in range(100)]
    file = write(tmp_path / "log.parquet", as_parquet(rows, row_group_size=10))
    assert "log.parquet, row 77, column 'price': 'cheap' is not a number" in refusal(file, {"price": NUMBER})


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:4] + bytes(30) + data[34:]])
def test_a_damaged_file(tmp_path, damage):
    file = write(tmp_path / "log.parquet", damage(as_parquet([{"price": 1.0}] * 50)))
    assert f"Cannot read {file} as Parquet" in refusal(file, {"price": NUMBER})
