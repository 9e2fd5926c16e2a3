"""What the transform's outputs hold: all that a model needs to know of it."""

from typing import Literal

from pydantic import BaseModel
from upath import UPath

IDS = "ids"
"""int32 [rows, fields]: for each field, a row of that field's table."""
NUMBERS = "numbers"
"""float32 [rows, numbers]: the scaled numeric features."""
BAG = "bag/"
"""With a bag's name after it, a ragged int32 [rows, None]: any number of rows of that bag's table."""


class IdField(BaseModel):
    """A column of `ids`, or a bag."""

    name: str
    kind: Literal["token", "bucket", "time", "position", "cross"]
    size: int
    """The rows of its table. But for a cross, row 0 is the unknown token or the missing value."""
    table: str
    """Its own name, unless it shares another feature's vocabulary and embeddings."""
    sources: list[str]
    """The features that it is made from."""


class Layout(BaseModel):
    fields: list[IdField]
    bags: list[IdField] = []
    """Lists, and crosses with a list."""
    numbers: list[str]

    def save(self, transform: UPath) -> None:
        (transform / "layout.json").write_bytes(self.model_dump_json().encode())

    @classmethod
    def load(cls, transform: UPath) -> "Layout":
        return cls.model_validate_json((transform / "layout.json").read_bytes())
