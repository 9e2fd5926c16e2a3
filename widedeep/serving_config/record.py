"""What each exported model says of itself."""

from datetime import date, datetime, timezone
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from upath import UPath

from widedeep.errors import InputError
from widedeep.spec import Spec

RECORD_FILE = "assets.extra/widedeep.json"


class Origin(BaseModel):
    """The data and the verdict behind a pushed model."""

    pushed_at: datetime = Field(default_factory=lambda: datetime.now(timezone.utc).replace(microsecond=0))
    rows: dict[str, int] = {}
    """By split."""
    last_day: date | None = None
    """The last day of its data, where the data are dated."""
    metrics: dict[str, Any] = {}
    """On the whole eval split."""
    forced: bool = False
    reasons: list[str] = []
    """The objections that `--force` overruled."""


class Record(BaseModel):
    """Stored in `assets.extra`, which TensorFlow leaves alone, so that it travels with the model."""

    format: int = 1
    model_id: str
    """Made anew by each training."""
    spec: Spec
    origin: Origin | None = None
    """Added by the push."""

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=1, exclude_none=True).encode()

    def save(self, model: UPath) -> None:
        file = model / RECORD_FILE
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(self.to_bytes())

    @classmethod
    def load(cls, model: UPath) -> "Record":
        try:
            return cls.model_validate_json((model / RECORD_FILE).read_bytes())
        except (FileNotFoundError, ValidationError) as error:
            problem = "is damaged, or from a later release" if isinstance(error, ValidationError) else "is missing"
            raise InputError(
                f"{model / RECORD_FILE} {problem}, so widedeep cannot use this model. "
                "Serve another version with `widedeep rollback`, or push to another folder."
            ) from error
