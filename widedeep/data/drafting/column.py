"""What a sample shows of one column."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from propcache.api import cached_property

from widedeep.data.cells import CellError
from widedeep.data.columns import convert
from widedeep.data.times import date_order
from widedeep.spec.column_types import NUMBER, TIME, ColumnType
from widedeep.spec.dialect import Dialect

_PLACEHOLDERS = ["?", "-", "--", ".", "na", "#n/a", "#na", "nil", "none", "unknown", "missing", "undefined"]


class Column:
    def __init__(self, name: str, cells: pa.Array) -> None:
        self.name, self.cells = name, cells
        encoded = cells.dictionary_encode()
        self.values: pa.Array = encoded.dictionary
        self.codes: np.ndarray = encoded.indices.to_numpy()
        self.filled = pc.not_equal(cells, "").to_numpy(zero_copy_only=False)

    @cached_property
    def words(self) -> list[str]:
        """The words of its name: `userID`, `user_id` and `User Id` have the same."""
        return re.findall(r"[^\W\d_]+|\d+", re.sub(r"([a-z])([A-Z])", r"\1 \2", self.name).lower())

    def is_called(self, pattern: str) -> bool:
        """Whether its words, joined by `_`, are this regular expression."""
        return bool(re.fullmatch(pattern, "_".join(self.words)))

    def mentions(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in self.words)

    @property
    def distinct(self) -> int:
        """How many values it has, not counting the empty cell."""
        return len(self.values) - (not self.filled.all())

    def share_matching(self, pattern: str) -> float:
        """The share of filled cells in which this regular expression is found."""
        found = pc.match_substring_regex(self.values, pattern).to_numpy(zero_copy_only=False)
        return float(found[self.codes][self.filled].mean())

    @cached_property
    def placeholders(self) -> list[str]:
        """Its values that people write for a number that they do not have."""
        return self.values.filter(pc.is_in(pc.ascii_lower(self.values), pa.array(_PLACEHOLDERS))).to_pylist()

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """Each row's number or NaN, if it is a column of numbers."""
        return self._read_as(NUMBER, Dialect(missing=self.placeholders)) if self._has_digits else None

    @cached_property
    def integers(self) -> np.ndarray | None:
        """Its present numbers, if they are all whole."""
        present = None if self.numbers is None else self.numbers[np.isfinite(self.numbers)]
        return present if present is not None and (present == np.floor(present)).all() else None

    @cached_property
    def date_order(self) -> str | None:
        return date_order(self.values) if self._has_digits and self.numbers is None else None

    def times(self, time_format: str | None) -> np.ndarray | None:
        """Each row's seconds or NaN, if it reads as times. Any number does."""
        dialect = Dialect(missing=self.placeholders, time_format=time_format)
        return self._read_as(TIME, dialect) if self._has_digits else None

    @cached_property
    def _has_digits(self) -> bool:
        return bool(pc.any(pc.match_substring_regex(self.values, r"\d")).as_py())

    def _read_as(self, kind: ColumnType, dialect: Dialect) -> np.ndarray | None:
        with suppress(CellError):
            if len(self.values) > 1000:  # Most columns are ruled out by their first values, at far less cost.
                convert(self.values[:1000], self.name, kind, dialect)
            read = convert(self.values, self.name, kind, dialect).to_numpy(zero_copy_only=False)
            if np.isfinite(read).any():
                return np.where(np.isfinite(read), read, np.nan)[self.codes]
        return None
