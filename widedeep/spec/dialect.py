"""How to read a file."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt, field_validator

from widedeep.spec.section import Section, Texts, mistake

MAX_COLUMNS = 10_000
DATE_ORDERS = ("day_first", "month_first")
SPREADSHEET = "spreadsheet"
TICKS_PER_SECOND = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}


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

    columns: Texts | None = Field(None, max_length=MAX_COLUMNS)
    """Column names, for CSV files without a header."""
    skip_lines: SkipLines = SkipLines()
    """Stray lines at the top of each text file. A title above a header needs no skipping."""
    missing: Texts = []
    """More spellings of an empty cell."""
    encoding: str = "utf-8"
    """The encoding of text files, such as `cp1252` or `utf-16`. It is never guessed."""
    separator: str | None = None
    """The character between a CSV file's cells, or `tab`. By default each file's own: `,`, `;`, tab or `|`."""
    quotes: bool = True
    """Whether a `"` at the start of a CSV cell quotes it. If false, every `"` is text."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark in CSV files. By default, the one that each file's numbers show."""
    time_format: str | None = None
    """How times are written, where they do not show it: `day_first`, `month_first`, `seconds`, `milliseconds`,
    `microseconds`, `nanoseconds`, `spreadsheet` (days since 1900), or a `strptime` pattern such as
    `"%d/%m/%y %H:%M"`."""

    @field_validator("columns")
    @classmethod
    def _distinct(cls, columns: list[str] | None) -> list[str] | None:
        if columns and len(set(columns)) < len(columns):
            raise mistake(f"{max(columns, key=columns.count)!r} is listed twice. Give each column its own name.")
        return columns

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise mistake(f"unknown encoding {encoding!r:.60}. Name one such as utf-8, utf-16 or cp1252.") from None
        return encoding

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator in ("tab", r"\t"):
            return "\t"
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
            raise mistake(f'give one ASCII character, such as ";", or the word tab. Got {separator!r:.60}.')
        return separator

    @field_validator("time_format")
    @classmethod
    def _known_time_format(cls, name: str | None) -> str | None:
        words = (*DATE_ORDERS, *TICKS_PER_SECOND, SPREADSHEET)
        if name is not None and name not in words and "%" not in name:
            raise mistake(f'give {", ".join(words)} or a pattern such as "%d/%m/%Y %H:%M". Got {name!r:.60}.')
        return name
