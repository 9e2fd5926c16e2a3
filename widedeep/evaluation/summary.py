"""What an evaluation found. Light to import, so that results are read without TensorFlow.

A summary is stored with each pushed version, so a new field needs a default. An undefined figure is None.
"""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel
from upath import UPath

FILE = "summary.json"


class Difference(BaseModel):
    """One model's AUC minus another's on the same rows, with its paired 95% interval."""

    rows: int
    auc: float | None = None
    baseline_auc: float | None = None
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None


class SliceDifference(Difference):
    slice: dict[str, str]


class Comparison(Difference):
    """The candidate against the served version, on the rows that the served version did not train on."""

    baseline_auc_low: float | None = None
    baseline_auc_high: float | None = None
    baseline_log_loss: float | None = None
    baseline_calibration: float | None = None
    margin: float = 0
    """The drop that the gate allows here."""
    worse: bool = False
    """Whether the gate found a drop beyond the margin."""


class ClassMetrics(BaseModel):
    """One class against the rest."""

    positives: int | None = None
    auc: float | None = None
    auc_low: float | None = None
    auc_high: float | None = None
    pr_auc: float | None = None
    calibration: float | None = None
    """The mean score over the rate of positives."""


class Metrics(ClassMetrics):
    """With several classes, the AUCs are means over the classes, and `calibration` is the one furthest from 1."""

    rows: int
    log_loss: float | None = None
    gauc: float | None = None
    classes: dict[str, ClassMetrics] | None = None
    detectable_drop: float | None = None
    """The drop in AUC that the gate would catch nine times in ten. None where the rows are too few to be judged."""
    comparison: Comparison | None = None


class SliceMetrics(Metrics):
    slice: dict[str, str]


class Curves(BaseModel):
    """Binned curves of one class against the rest. The lists under each comment have one length."""

    model: Literal["candidate", "served"]
    label: str | None = None
    """The class, if there are several."""
    # Along falling thresholds. Recall is the true positive rate.
    false_positive_rate: list[float]
    recall: list[float]
    precision: list[float]
    # In bins of about equal weight.
    mean_score: list[float]
    positive_rate: list[float]
    # Each class's share of weight per bin of scores. There is one more edge than there are bins.
    score_edges: list[float]
    positive_shares: list[float]
    negative_shares: list[float]


class Check(BaseModel):
    """One finding of the gate. A check that fails in several places has a finding for each."""

    name: Literal["scores", "skew", "leak", "chance", "min_auc", "calibration", "baseline"]
    passed: bool | None
    """None if it could not be made."""
    message: str
    slice: dict[str, str] = {}


class Summary(BaseModel):
    format: int = 1
    metrics: Metrics
    slices: list[SliceMetrics]
    reasons: list[str]
    """Why the gate refuses the model; empty if it does not."""
    checks: list[Check] = []
    notes: list[str] = []
    """What limits the verdict. These are the Evaluator's warnings in the run's result."""
    baseline_version: int | None = None
    """The version that was served, whether or not it could be compared."""
    curves: list[Curves] = []

    def save(self, folder: UPath) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FILE).write_bytes(self.model_dump_json().encode())

    @classmethod
    def load(cls, folder: UPath) -> "Summary":
        """From an evaluation artifact, or from a version's kept files."""
        return cls.model_validate_json((folder / FILE).read_bytes())


def slice_name(values: Mapping[str, str]) -> str:
    return ", ".join(map("=".join, values.items())) or "overall"
