"""What the transform's outputs hold: all that a model needs to know of it."""

from pydantic import BaseModel
from upath import UPath

IDS = "ids"
"""int32 [rows, fields]: for each field, a row of that field's table."""
NUMBERS = "numbers"
"""float32 [rows, numbers]: the scaled numeric features."""


class IdField(BaseModel):
    """A column of `ids`: a categorical feature's token, a numeric feature's bucket, or a cross's hashed key."""

    name: str
    size: int
    """The rows of its table. For a feature, row 0 is the unknown token or the missing number."""


class Layout(BaseModel):
    fields: list[IdField]
    numbers: list[str]

    def save(self, transform: UPath) -> None:
        (transform / "layout.json").write_bytes(self.model_dump_json().encode())

    @classmethod
    def load(cls, transform: UPath) -> "Layout":
        return cls.model_validate_json((transform / "layout.json").read_bytes())
