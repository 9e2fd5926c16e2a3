"""A DAG for Airflow 2 and 3."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template

from widedeep.errors import InputError
from widedeep.pipeline.exports.job import Job
from widedeep.pipeline.stepping import VERDICT

_PRESETS = ("@hourly", "@daily", "@weekly", "@monthly", "@quarterly", "@yearly")
_FIELD_LIMITS = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 7))
_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat|l"


@dataclass(frozen=True)
class Airflow:
    schedule: str | None

    def __post_init__(self) -> None:
        if self.schedule is not None and self.schedule not in _PRESETS and not _is_cron(self.schedule):
            raise InputError(
                f"--schedule takes five cron fields, such as '30 4 * * *', or one of {', '.join(_PRESETS)}, "
                f"but got {self.schedule!r:.60}."
            )

    def render(self, job: Job, steps: list[str]) -> str:
        values = {
            "name": job.spec.name,
            "schedule": self.schedule,
            "command": [sys.executable, "-m", "widedeep", "step", str(job.spec_file)],
            "flags": [f"--workdir={job.workdir.root}", *job.flags],
            "steps": [*steps, VERDICT],
        }
        template = Template(Path(__file__).with_name("airflow_dag.txt").read_text(encoding="utf-8"))
        # As Python literals, so that they stay text.
        return template.substitute({name: ascii(value) for name, value in values.items()})

    def advice(self, job: Job) -> str:
        return f"Put it in Airflow's DAG folder. Its workers need {sys.executable}, the spec and {job.workdir.root}."


def _is_cron(schedule: str) -> bool:
    fields = schedule.lower().split()
    part = rf"(\*|(\d+|{_NAMES})(-(\d+|{_NAMES}))?)(/[1-9]\d*|#[1-5])?"
    return len(fields) == len(_FIELD_LIMITS) and all(
        re.fullmatch(rf"{part}(,{part})*", field)
        and all(low <= int(number) <= high for number in re.findall(r"(?<![/#\d])\d+", field))
        for field, (low, high) in zip(fields, _FIELD_LIMITS, strict=True)
    )
