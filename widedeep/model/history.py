"""The record of a training, kept in the ModelRun artifact."""

from pydantic import BaseModel
from upath import UPath


class Epoch(BaseModel):
    train_loss: float
    """The mean over the epoch's steps."""
    train_auc: float | None
    """On a sample of the rows trained on, at the end of the epoch."""
    held_out_loss: float
    held_out_auc: float | None
    towers: dict[str, float]
    """The standard deviation of each tower's logits over the held-out rows."""


class History(BaseModel):
    epochs: list[Epoch] = []
    best_epoch: int = 0
    """Counted from 1."""
    rows_per_second: int = 0
    """Rows trained on over the whole fit, with tracing and input."""
    warnings: list[str] = []
    notes: list[str] = []
    """What a warm start carried over, and where a killed training resumed."""
    reference_scores: list[float] | list[list[float]] = []
    """The trained model's scores of the first eval rows, for the gate to compare the exported one with."""

    @property
    def best(self) -> Epoch:
        return self.epochs[self.best_epoch - 1]

    def save(self, model_run: UPath) -> None:
        (model_run / "history.json").write_bytes(self.model_dump_json().encode())

    @classmethod
    def load(cls, model_run: UPath) -> "History":
        return cls.model_validate_json((model_run / "history.json").read_bytes())
