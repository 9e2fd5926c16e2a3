"""The record of a training, kept in the ModelRun artifact."""

from pydantic import BaseModel
from upath import UPath


class Epoch(BaseModel):
    train_loss: float
    held_out_loss: float


class History(BaseModel):
    epochs: list[Epoch]
    best_epoch: int
    rows_per_second: int
    """Rows trained on over the whole fit, with tracing and input."""

    def save(self, model_run: UPath) -> None:
        (model_run / "history.json").write_text(self.model_dump_json(indent=1))

    @classmethod
    def load(cls, model_run: UPath) -> "History":
        return cls.model_validate_json((model_run / "history.json").read_bytes())
