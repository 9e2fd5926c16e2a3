"""How to read a file."""

from typing import Any

from pydantic import NonNegativeInt, field_validator

from widedeep.spec.section import Section, Texts, mistake


class SkipLines(Section):
    """Stray lines at the top of each file. One number stands for both splits."""

    train: NonNegativeInt = 0
    """Lines to skip in each train file."""
    eval: NonNegativeInt = 0
    """Lines to skip in each eval file."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"train": value, "eval": value} if isinstance(value, str | int) else value


class Dialect(Section):
    """The keys of `data` that say how to read a file."""

    columns: Texts | None = None
    """Column names, for files without a header."""
    skip_lines: SkipLines = SkipLines()
    """Stray lines at the top of each file."""
    missing: Texts = []
    """More spellings of an empty cell."""

    @field_validator("columns")
    @classmethod
    def _distinct(cls, columns: list[str] | None) -> list[str] | None:
        if columns and len(set(columns)) < len(columns):
            raise mistake(f"{max(columns, key=columns.count)!r} is listed twice. Give each column its own name.")
        return columns
