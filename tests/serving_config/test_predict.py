import os

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from upath import UPath

import widedeep
from tests.s3 import bucket, s3_server  # noqa: F401
from tests.serving_config.commands import command
from tests.support import cli
from widedeep import InputError
from widedeep.folders import copy_folder
from widedeep.locks import scratch_folder


def predict(rich, data, out, *options):
    return command("predict", rich.spec, data, "--out", out, "--workdir", rich.workdir, *options)


def read(file):
    if file.suffix == ".parquet":
        return pq.read_table(file).to_pandas()
    return pd.read_csv(file, sep="\t" if ".tsv" in file.name else ",", dtype=str, keep_default_na=False)


@pytest.mark.parametrize("name", ["s.csv", "s.tsv", "s.csv.gz", "new folder/s.parquet"])
def test_each_format_has_the_scores_and_the_copied_columns(rich, tmp_path, name):
    outcome = predict(rich, rich.folder / "rows.csv", tmp_path / name, "--keep", "zip", "--keep", "slot")
    written = read(tmp_path / name)
    assert (outcome["rows"], outcome["version"], list(written)) == (40, 1, ["zip", "slot", "score"])
    np.testing.assert_allclose(written["score"].astype(float), rich.scores, rtol=0, atol=1e-6)
    assert written["zip"].tolist() == rich.rows["zip"].astype(str).tolist()


def test_a_copied_time_keeps_its_spelling_and_its_meaning(rich, tmp_path):
    spelled = pd.to_datetime(rich.rows["at"], unit="s").dt.strftime("%Y-%m-%d %H:%M:%S").fillna("")
    rich.rows.assign(at=spelled).drop(columns="slot").to_csv(tmp_path / "in.csv", index=False)
    predict(rich, tmp_path / "in.csv", tmp_path / "out.csv", "--keep", "at")
    written = read(tmp_path / "out.csv")
    assert written["at"].tolist() == spelled.tolist()
    np.testing.assert_allclose(written["score"].astype(float), rich.scores, rtol=0, atol=1e-6)


def test_a_formula_stays_text_in_csv_and_whole_in_parquet(rich, tmp_path):
    notes = ["=1+1", "@SUM(A1)", "-2+cmd|' /C calc'!A0", "-5", "@alice", "a=b"]
    rich.rows[:6].assign(note=notes).to_csv(tmp_path / "in.csv", index=False)
    assert "3" in predict(rich, tmp_path / "in.csv", tmp_path / "out.csv", "--keep", "note")["warnings"][0]
    assert read(tmp_path / "out.csv")["note"].tolist() == [f"'{note}" for note in notes[:3]] + notes[3:]
    predict(rich, tmp_path / "in.csv", tmp_path / "out.parquet", "--keep", "note")
    assert read(tmp_path / "out.parquet")["note"].tolist() == notes


@pytest.fixture
def logs(rich, tmp_path):
    """Files of several formats and sizes, whose rows are numbered."""
    rows = pd.concat([rich.rows] * 250, ignore_index=True).rename_axis("number").reset_index()
    (tmp_path / "logs").mkdir()
    rows[:9000].to_csv(tmp_path / "logs/a.csv.gz", index=False)
    rows[:0].to_csv(tmp_path / "logs/b.csv", index=False)
    pq.write_table(pa.Table.from_pandas(rows[9000:9900], preserve_index=False), tmp_path / "logs/c.parquet")
    rows[9900:].to_csv(tmp_path / "logs/d.csv", index=False)
    return tmp_path / "logs"


def assert_in_order(rich, file):
    written = pd.read_csv(file)
    assert written["number"].tolist() == list(range(10_000))
    np.testing.assert_allclose(written["score"], np.tile(rich.scores, 250), rtol=0, atol=1e-6)


def test_rows_keep_their_order_across_files(rich, logs, tmp_path):
    predict(rich, logs, tmp_path / "out.csv", "--keep", "number")
    assert_in_order(rich, tmp_path / "out.csv")


@pytest.mark.slow
def test_workers_give_the_same_file(rich, logs, tmp_path):
    options = ["--out", tmp_path / "out.csv", "--keep", "number", "--workers", 2, "--workdir", rich.workdir]
    done = cli("predict", rich.spec, logs, *options)
    assert done.returncode == 0, done.stderr
    assert_in_order(rich, tmp_path / "out.csv")


def test_a_bad_row_leaves_the_old_output_and_nothing_else(rich, logs, tmp_path):
    rich.rows[:3].assign(price=["1", "2", "cheap"], user="u1").to_csv(logs / "e.csv", index=False)
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError, match=r"e\.csv, line 4.*cheap"):
        predict(rich, logs, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["logs", "out.csv"] and not list(rich.workdir.glob("predicting/scratch*"))


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("rows.csv", [], "one of the input files"),
        ("work", [], "not a file"),
        ("out.xlsx", [], r"ends in \.csv"),
        ("rows.csv/out.csv", [], "Cannot write"),
        ("out.csv", ["--keep", "score"], "two columns 'score'"),
        ("out.csv", ["--keep", "devise"], "Did you mean 'device'"),
        ("out.csv", ["--version", 9], "no version 9"),
    ],
)
def test_a_wrong_call_is_refused(rich, out, options, message):
    with pytest.raises(InputError, match=message):
        predict(rich, rich.folder / "rows.csv", rich.folder / out, *options)
    assert not (rich.folder / "out.csv").exists()


def test_scratch_of_a_killed_process_is_deleted_and_that_of_a_live_one_is_not(tmp_path):
    (tmp_path / "scratch-dead").mkdir()
    with scratch_folder(UPath(tmp_path)) as live, scratch_folder(UPath(tmp_path)):
        assert live.exists() and not (tmp_path / "scratch-dead").exists()


def test_the_model_and_the_output_can_be_on_a_store(rich, bucket, tmp_path):  # noqa: F811
    copy_folder(UPath(rich.workdir / "serving"), bucket / "push")
    spec = tmp_path / "spec.yaml"
    spec.write_text(rich.spec.read_text() + f"serve: {{folder: {bucket / 'push'}}}\n")
    command("predict", spec, rich.folder / "rows.csv", "--out", bucket / "out.csv")
    with (bucket / "out.csv").open() as stream:
        np.testing.assert_allclose(pd.read_csv(stream)["score"], rich.scores, rtol=0, atol=1e-6)


def test_python_scores_pandas_and_arrow_whatever_their_types(rich):
    model, rows = widedeep.load(rich.spec, rich.workdir), rich.rows
    native = rows.assign(
        user=rows["user"].replace("", np.nan).astype("category"),
        liked=rows["liked"].map(lambda cell: cell.split("|") if cell else None),
        at=pd.to_datetime(rows["at"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo"),
    ).rename(columns={"city": "City"})
    mixed = rows.assign(zip=[str(cell) if place % 2 else cell for place, cell in enumerate(rows["zip"])])
    for table in (native, pa.Table.from_pandas(native), mixed.set_index(rows.index[::-1])):
        np.testing.assert_allclose(model.predict(table), rich.scores, rtol=0, atol=1e-6)
    assert model.predict(rows[:0]).shape == (0,)
    with pytest.raises(InputError, match="no column 'price'"):
        model.predict(rows.drop(columns="price"))
    with pytest.raises(InputError, match=r"Row 1 .*'price'.*cheap"):
        model.predict(rows[:2].assign(price=[1, "cheap"]))
