"""What an evaluation found. Light to import, so that results are read without TensorFlow."""

from pydantic import BaseModel
from upath import UPath


class Metrics(BaseModel):
    rows: int
    auc: float | None
    """None where the rows have one class."""
    log_loss: float


class SliceMetrics(Metrics):
    slice: dict[str, str]


class Summary(BaseModel):
    metrics: Metrics
    slices: list[SliceMetrics]
    reasons: list[str]
    """Why the gate refuses the model; empty if it does not."""

    def save(self, evaluation: UPath) -> None:
        (evaluation / "summary.json").write_bytes(self.model_dump_json().encode())

    @classmethod
    def load(cls, evaluation: UPath) -> "Summary":
        return cls.model_validate_json((evaluation / "summary.json").read_bytes())
