"""The exact way to read JSON Lines, for the blocks that Arrow cannot take: new keys, mixed types, long IDs, faults."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from widedeep.data.formats import text
from widedeep.data.formats.source import BLOCK_CELLS, Batch, require_few_columns
from widedeep.errors import InputError

MAX_DEPTH = 32

_NESTED = pa.list_(pa.struct([]))
"""Stands for a list of lists or of objects, which no feature can read."""


class ExactRows:
    """Lines parsed one by one."""

    def __init__(self, block: text.Block, starts: np.ndarray, ends: np.ndarray) -> None:
        self.block = block
        self.starts: list[int] = []
        self.objects: list[dict[str, Any]] = []
        self.cells: list[dict[str, Any]] = []
        self.names: dict[str, Any] = {}
        self.paths: set[str] = set()
        for start, end in zip(starts.tolist(), ends.tolist(), strict=False):
            if line := block.records.data[start:end].decode().strip():
                self._add(line, start)

    def _add(self, line: str, start: int) -> None:
        cells: dict[str, Any] = {}
        try:
            row = json.loads(line)
            if not isinstance(row, dict):
                raise ValueError("expected an object")
            self._flatten(row, "", 1, cells)
            if "\\u" in line:
                json.dumps(row, ensure_ascii=False).encode()
        except RecursionError:
            problem = f"nested more than {MAX_DEPTH} levels deep, which is the limit. Export flatter rows."
            raise InputError(f"{self.block.place(start)}: {problem}") from None
        except ValueError as error:
            cause = f"{error.msg} at character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{self.block.place(start)}: not a JSON object ({cause!s:.100}): {line!r:.80}. "
                "Give one whole object a line."
            ) from None
        self.names |= cells
        require_few_columns(len(self.paths), self.block.source.file)
        self.starts.append(start)
        self.objects.append(row)
        self.cells.append(cells)

    def _flatten(self, row: dict[str, Any], prefix: str, depth: int, cells: dict[str, Any]) -> None:
        if depth > MAX_DEPTH:
            raise RecursionError
        for key, value in row.items():
            self.paths.add(name := prefix + key)
            if isinstance(value, dict):
                self._flatten(value, f"{name}.", depth + 1, cells)
            elif not isinstance(value, list):
                cells[name] = _scalar(value)
            elif depth == MAX_DEPTH:
                raise RecursionError
            elif nested := [item for item in value if isinstance(item, dict | list)]:
                for item in nested:  # Only to hold it to the limits.
                    self._flatten({"": item}, name, depth + 1, {})
                cells[name] = _NESTED
            else:
                cells[name] = list(map(_scalar, value))

    def batches(self) -> Iterator[Batch]:
        step = BLOCK_CELLS // max(len(self.names), 1)
        for first in range(0, len(self.cells), step):
            rows = self.cells[first : first + step]
            columns = {name: _column([row.get(name) for row in rows]) for name in self.names}
            table = pa.table(columns or {"": pa.nulls(len(rows))})
            yield Batch(table, partial(self.block.place_of_row, self.starts[first : first + step]))


def _scalar(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float) and value != value:
        return None
    return str(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 else value)


def _column(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values))
    if type(_NESTED) in kinds:
        return pa.array([[] if value is _NESTED else None for value in values], _NESTED)
    if list in kinds:
        return pa.array([[value] if isinstance(value, str) else value for value in values], pa.list_(pa.string()))
    return pa.array(values, pa.string())
