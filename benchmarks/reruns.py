"""What a daily job costs: an unchanged rerun against the first run, and ExampleGen on a new day."""

import argparse
import tempfile
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import yaml

from benchmarks.measuring import WORK, click_log, widedeep

FIRST_DAY = date(2025, 1, 1)


def write_days(log: Path, folder: Path, days: int) -> Path:
    """Deal the log's rows out over dated files, one more than the window holds. Returns the spec."""
    settings = yaml.safe_load((log / "clicks.yaml").read_text())
    files = sorted((log / settings["data"]["train"]).glob("*.csv"))
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(pyarrow.csv.open_csv(files[0]).schema.names, pa.string())
    )
    rows = pa.concat_tables(pyarrow.csv.read_csv(file, convert_options=as_text) for file in files)
    size = len(rows) // (days + 1)
    (folder / "logs").mkdir()
    for day in range(days + 1):
        pyarrow.csv.write_csv(rows.slice(day * size, size), folder / f"logs/{FIRST_DAY + timedelta(day)}.csv")
    spec = folder / "daily.yaml"
    spec.write_text(yaml.safe_dump(settings | {"data": {"path": "logs", "window": days}}, sort_keys=False))
    return spec


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--days", type=int, default=10, help="in the window")
    arguments = parser.parse_args()
    log, last = click_log(arguments.rows), FIRST_DAY + timedelta(arguments.days - 1)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        spec = write_days(log, Path(folder), arguments.days)
        print("| run | seconds | of the first | ExampleGen, s | days read |\n|---|--:|--:|--:|--:|")
        first, read = None, 0
        for name, day in [("first", last), ("unchanged", last), ("next day", last + timedelta(1))]:
            # Forced, so that the gate's verdict on a day does not decide whether there is a figure.
            run = widedeep("run", spec, "--workdir", f"{folder}/work", "--date", day, "--force", "--json")
            first, before, read = first or run, read, len(list(Path(folder, "work/days").iterdir()))
            share, example_gen = run.seconds / first.seconds, run.output["seconds"]["ExampleGen"]
            print(f"| {name} | {run.seconds:.2f} | {share:.0%} | {example_gen:.2f} | {read - before} |")


if __name__ == "__main__":
    main()
