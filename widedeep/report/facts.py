"""All that a report says of its run. It lies beside the page, which can so be written again without TensorFlow."""

import re
from datetime import datetime, timezone

import yaml
from pydantic import BaseModel, Field
from upath import UPath

import widedeep
from widedeep.data.statistics.drift import Drift
from widedeep.evaluation.importance import Importances
from widedeep.evaluation.summary import Summary
from widedeep.evaluation.wide_weights import WideWeight
from widedeep.model.history import History
from widedeep.preprocessing.layout import TableHealth
from widedeep.report.data import ColumnFacts
from widedeep.spec import Spec

FILE = "report.json"


class Facts(BaseModel):
    """Later releases read it, so a new field needs a default."""

    format: int = 1
    release: str = widedeep.__version__
    made_at: datetime = Field(default_factory=lambda: datetime.now(timezone.utc))
    name: str
    spec: str
    """As YAML."""
    rows: dict[str, int]
    """By split."""
    version: int | None
    """None if the model was not pushed."""
    warnings: list[str] = []
    summary: Summary
    history: History
    importances: Importances = Importances()
    weights: list[WideWeight] = []
    tables: list[TableHealth] = []
    columns: list[ColumnFacts] = []
    drift: Drift

    def save(self, report: UPath) -> None:
        (report / FILE).write_bytes(self.model_dump_json(exclude={"history": {"reference_scores"}}).encode())

    @classmethod
    def load(cls, report: UPath) -> "Facts":
        return cls.model_validate_json((report / FILE).read_bytes())


def spec_text(spec: Spec) -> str:
    """The spec with its defaults. Reports get passed around, so it lacks `metadata` and the passwords of URLs."""
    settings = spec.model_dump(mode="json", exclude_none=True, exclude={"metadata"})
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
    return re.sub(r"://[^/\s]*@", "://", text)
