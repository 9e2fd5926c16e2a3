import os
import shutil
from datetime import date

import pytest
from upath import UPath

from tests.data.ingesting import Examples, ingested, write
from widedeep import InputError
from widedeep.data.day_store import DayStore, is_entry
from widedeep.data.ingest import ingest
from widedeep.data.sources import source_fingerprint
from widedeep.data.window import day_of
from widedeep.engine import Engine

WINDOW = {"path": "logs", "window": 3}


def write_day(folder, day, x=None):
    write(folder / f"logs/2024-03-{day:02}.csv", f"click,x\n1,{x or day}\n0,{x or day}\n")


@pytest.fixture
def logs(tmp_path):
    for day in (1, 2, 3, 4, 5):
        write_day(tmp_path, day)
    return tmp_path


@pytest.fixture
def store(tmp_path):
    return DayStore(UPath(tmp_path / "days"), "0.1")


def days(examples):
    return [examples.column(split, "x")[::2] for split in ("train", "eval")]


@pytest.mark.parametrize(
    "name",
    [
        "2024-03-05.csv",
        "clicks_20240305.csv.gz",
        "clicks-2024030523.csv",
        "2024_03_05/part-0.csv",
        "2024/03/05/12/part-0.csv",
        "day=2024-03-05/exported-20240307.parquet",
        "year=2024/month=3/day=5/part-0.parquet",
        "run-20249999/2024-03-05T10.jsonl",
    ],
)
@pytest.mark.parametrize("location", ["/dump/2020-01-01/logs", "/dump/2020-01-01/logs/**/*"])
def test_a_file_has_the_date_in_its_path(name, location):
    assert day_of(UPath("/dump/2020-01-01/logs", name), location) == date(2024, 3, 5)


def test_the_window_ends_at_the_latest_day(logs):
    examples = ingested(logs, WINDOW)
    assert days(examples) == [["3", "4"], ["5"]]
    assert examples.made.last_day == date(2024, 3, 5)
    assert days(ingested(logs, {"path": "logs", "window": {"days": 4, "eval_days": 2}})) == [["2", "3"], ["4", "5"]]


def test_a_backfill_sees_no_later_data(logs):
    day = date(2024, 3, 3)
    examples = ingested(logs, WINDOW, day)
    assert days(examples) == [["1", "2"], ["3"]]
    before = source_fingerprint(examples.spec, day)
    write(logs / "logs/2024-03-04.csv", "broken")
    assert source_fingerprint(examples.spec, day) == before
    assert days(ingested(logs, WINDOW, day)) == [["1", "2"], ["3"]]


def test_a_window_with_a_split_of_its_rows(tmp_path, store):
    for day in (1, 2, 3):
        write(tmp_path / f"logs/2024-03-0{day}.csv", "click,x\n" + "".join(f"{n % 2},{day}-{n}\n" for n in range(200)))
    examples = ingested(tmp_path, {"path": "logs", "window": 2, "split": {"eval": 0.2}}, store=store)
    assert {x[0] for x in examples.column("eval", "x")} == {"2", "3"}
    assert sum(examples.made.rows.values()) == 400


@pytest.mark.parametrize(
    ("day", "message"),
    [
        (date(2024, 4, 1), "window is empty.*3 days up to 2024-04-01.*from 2024-03-01 to 2024-03-05"),
        (date(2024, 3, 1), "no day to train on"),
    ],
)
def test_a_window_without_enough_days(logs, day, message):
    with pytest.raises(InputError, match=message):
        ingested(logs, WINDOW, day)


def test_an_undated_file_is_not_left_out_in_silence(logs):
    write(logs / "logs/latest.csv", "click,x\n")
    with pytest.raises(InputError, match=r"latest\.csv has no date"):
        ingested(logs, WINDOW)


def test_only_new_and_mended_days_are_read(logs, store):
    assert ingested(logs, WINDOW, store=store).made.days_read == 3
    write_day(logs, 6)
    examples = ingested(logs, WINDOW, store=store)
    assert (examples.made.days_read, days(examples)) == (1, [["4", "5"], ["6"]])

    mended = logs / "logs/2024-03-04.csv"
    status = mended.stat()
    write_day(logs, 4, x="m")
    os.utime(mended, ns=(status.st_atime_ns, status.st_mtime_ns))
    examples = ingested(logs, WINDOW, store=store)
    assert (examples.made.days_read, days(examples)) == (1, [["m", "5"], ["6"]])

    assert all(is_entry(entry.name) for entry in store.folder.iterdir())
    shutil.rmtree(store.folder)
    assert days(examples) == [["m", "5"], ["6"]]


def test_days_are_read_again_when_what_is_made_of_them_changes(logs, store):
    ingested(logs, WINDOW, store=store)
    assert ingested(logs, {"path": "logs", "window": 4}, store=store).made.days_read == 1
    assert ingested(logs, WINDOW, store=store, features={"x": "numeric"}).column("eval", "x") == [5, 5]
    assert ingested(logs, WINDOW, store=store, label={"column": "click", "positive": 0}).made.days_read == 3
    assert ingested(logs, WINDOW, store=DayStore(store.folder, "0.2")).made.days_read == 3


def test_the_store_and_the_examples_need_not_be_on_a_disk(logs):
    spec, root = ingested(logs, WINDOW).spec, UPath(f"memory://{logs.name}")
    first, second = (ingest(spec, root / run, Engine(), store=DayStore(root / "days", "0.1")) for run in "ab")
    assert (first.days_read, second.days_read) == (3, 0)
    assert days(Examples(spec, root / "b", second)) == [["3", "4"], ["5"]]


def test_a_damaged_or_unfinished_entry_is_not_used(logs, store):
    first, second, _ = ingested(logs, WINDOW, store=store).made.entries
    part = next((store.folder / first).glob("*.parquet"))
    part.write_bytes(bytes(part.stat().st_size))
    (store.folder / second / "day.json").write_text('{"par')
    examples = ingested(logs, WINDOW, store=store)
    assert (examples.made.days_read, days(examples)) == (2, [["3", "4"], ["5"]])
