from datetime import date

import pytest

from tests.data.ingesting import write
from tests.support import SETTINGS, click_log
from widedeep import InputError
from widedeep.options import RunOptions
from widedeep.pipeline.local import run_until


def test_daily_runs_read_only_what_is_new_up_to_their_day(tmp_path):
    spec = SETTINGS | {"data": {"path": str(tmp_path / "logs"), "window": 3}}

    def run(day):
        with run_until(spec, tmp_path / "work", "ExampleGen", RunOptions(day=day)) as steps:
            examples = steps["ExampleGen"].outputs["examples"]
        numbers = [examples.properties[name] for name in ("days_read", "train_rows", "eval_rows")]
        return examples.properties["last_day"], *numbers, len(examples.warnings)

    for day in (1, 2, 3, 4, 5):
        write(tmp_path / f"logs/2024-03-0{day}.csv", click_log(100 * day, seed=day))
    assert run(None) == ("2024-03-05", 3, 700, 500, 0)
    assert run(date(2024, 3, 3)) == ("2024-03-03", 2, 300, 300, 0)
    write(tmp_path / "logs/2024-03-01.csv", click_log(150))
    assert run(date(2024, 3, 3)) == ("2024-03-03", 1, 350, 300, 0)
    with pytest.raises(InputError, match="window is empty"):
        run(date(2024, 5, 1))

    spec["data"]["window"] = 5
    assert run(date(2024, 3, 7)) == ("2024-03-05", 0, 700, 500, 1)
