"""What each exported model says of itself."""

from pydantic import BaseModel
from upath import UPath

from widedeep.spec import Spec


class Record(BaseModel):
    """Stored in `assets.extra`, which TensorFlow leaves alone, so that it travels with the model."""

    format: int = 1
    model_id: str
    """Made anew by each training."""
    spec: Spec

    def save(self, model: UPath) -> None:
        file = _file(model)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(self.model_dump_json(indent=1, exclude_none=True).encode())

    @classmethod
    def load(cls, model: UPath) -> "Record":
        return cls.model_validate_json(_file(model).read_bytes())


def _file(model: UPath) -> UPath:
    return model / "assets.extra" / "widedeep.json"
