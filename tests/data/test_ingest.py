import gzip

import pytest
from upath import UPath

from widedeep import InputError
from widedeep.data.examples import LABEL, shards
from widedeep.data.ingest import ingest
from widedeep.engine import Engine
from widedeep.spec import load_spec

HEADER = "click,id,price\n"


def read(folder, content, name="log.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    data = {"train": str(folder / name), "eval": str(folder / name)}
    spec = load_spec(
        {"name": "m", "data": data, "label": "click", "features": {"id": "categorical", "price": "numeric"}}
    )
    ingest(spec, UPath(folder / "out"), Engine())
    return shards(UPath(folder / "out"), "train")[0].read(["id", "price", LABEL]).to_pydict()


def test_ids_never_pass_through_a_number(tmp_path):
    ids = ["007", "7", "9007199254740992", "9007199254740993", "1" * 25, "NA"]
    assert read(tmp_path, HEADER + "".join(f"{i % 2},{id},1\n" for i, id in enumerate(ids)))["id"] == ids


def test_gzip_and_quotes(tmp_path):
    rows = read(tmp_path, gzip.compress(f'{HEADER}yes,"a,\nb",1.5\n0,5" tv,\n'.encode()), "log.csv.gz")
    assert rows == {"id": ["a,\nb", '5" tv'], "price": [1.5, None], LABEL: [1, 0]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "1,a,1\n0,b\n", "log.csv, line 3: 2 cells where there are 3 columns"),
        (HEADER + '1,"a\nb",1\n0,b,cheap\n', "log.csv, line 4, column 'price': 'cheap' is not a number"),
        (HEADER + "1,a,1\n2,b,1\n", "line 3, column 'click': the label '2' is not 0/1"),
        (HEADER + "1,a,1\n,b,1\n", "line 3, column 'click': the label is empty"),
        (HEADER + "1,a,1\n1,b,1\n", "Every row of the train split is positive"),
        ("click,id,prize\n1,a,1\n", "has no column 'price'. Did you mean 'prize'?"),
    ],
)
def test_bad_data_names_file_line_and_column(tmp_path, content, message):
    with pytest.raises(InputError) as error:
        read(tmp_path, content)
    assert message in str(error.value)
