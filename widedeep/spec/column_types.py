"""The types that the reader gives a column. Each feature type names the one that it takes."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ColumnType:
    kind: Literal["text", "number", "time"]
    separator: str | None = None
    """For text: what the reader joins a native list's elements with."""


TEXT = ColumnType("text")
"""A string, never null: an empty cell is ""."""
NUMBER = ColumnType("number")
"""A float64: a missing value is null or not finite."""
TIME = ColumnType("time")
"""A float64 of seconds since 1970 in UTC: a missing value is null."""
