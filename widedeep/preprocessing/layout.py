"""What the transform's outputs hold: all that a model needs to know of it."""

from typing import Literal

from pydantic import BaseModel
from upath import UPath

IDS = "ids"
"""int32 [rows, fields]: for each field, a row of that field's table."""
NUMBERS = "numbers"
"""float32 [rows, numbers]: the scaled numeric features. Absent if there are none."""
BAG = "bag/"
"""With a bag's name after it, a ragged int32 [rows, None]: any number of rows of that bag's table."""

Kind = Literal["token", "bucket", "time", "position", "cross"]


class IdField(BaseModel):
    """A column of `ids`, or a bag."""

    name: str
    kind: Kind
    size: int
    """The rows of its table. But for a cross, row 0 is the unknown token or the missing value."""
    table: str
    """Its own name, unless it shares another feature's vocabulary and embeddings."""
    sources: list[str]
    """The features that it is made from."""
    members: list[str] = []
    """For a cross, the fields that it crosses."""
    hashed: bool = False
    """Whether a hash picks the row, so that several keys can have the same one."""


class TableHealth(BaseModel):
    """How the train split fills one table."""

    name: str
    kind: Kind
    size: int
    distinct: int
    """The distinct tokens, buckets or combinations seen. An estimate for a cross with very many."""
    collision_rate: float | None = None
    """For a hashed table: the share of distinct keys whose row is also another key's."""
    unknown_share: float | None = None
    """For a vocabulary: the share of values that fall to the row of unknown tokens."""
    empty_share: float | None = None
    """For a cross: the share of rows in which one of its features is missing."""


class Layout(BaseModel):
    fields: list[IdField]
    bags: list[IdField] = []
    """Lists, and crosses with a list."""
    numbers: list[str]
    tables: list[TableHealth] = []

    def save(self, transform: UPath) -> None:
        (transform / "layout.json").write_bytes(self.model_dump_json().encode())

    @classmethod
    def load(cls, transform: UPath) -> "Layout":
        return cls.model_validate_json((transform / "layout.json").read_bytes())
