"""A pushed model, for use from Python."""

import os
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from widedeep.data.cells import CellError
from widedeep.data.columns import convert
from widedeep.data.names import match_names
from widedeep.engine import THREADS
from widedeep.errors import InputError, did_you_mean
from widedeep.runtime import heavy_imports
from widedeep.serving_config.opened import versions_of
from widedeep.serving_config.record import RECORD_FILE
from widedeep.spec import SpecSource, load_spec
from widedeep.workdir import Workdir

_CHUNK_ROWS = 1 << 17


class LoadedModel:
    """Scores tables as `widedeep predict` scores files.

    model = widedeep.load("clicks.yaml")
    candidates["score"] = model.predict(candidates)
    """

    def __init__(self, folder: UPath) -> None:
        with heavy_imports():
            from widedeep.serving_config.scorer import Scorer

        self.folder, self._scorer = folder, Scorer(folder)
        self.spec = self._scorer.spec

    def predict(self, table: Any) -> np.ndarray:
        """A probability per row of a pandas or Arrow table; with `label.classes`, a column per class."""
        is_arrow = isinstance(table, pa.Table | pa.RecordBatch)
        if not is_arrow and not hasattr(table, "iloc"):
            raise InputError(f"predict takes a pandas DataFrame or an Arrow table, not a {type(table).__name__}.")
        names = [str(name) for name in (table.schema.names if is_arrow else table.columns)]
        found, cells = match_names(self._scorer.columns, names), {}
        for name in self._scorer.columns:
            if name not in found:
                raise InputError(f"The table has no column {name!r}. {did_you_mean(name, names)}")
            if names.count(found[name]) > 1:
                raise InputError(f"The table has two columns {found[name]!r}. Drop one.")
            place = names.index(found[name])
            cells[name] = table.column(place) if is_arrow else _from_pandas(table.iloc[:, place])
        rows = pa.table(cells)
        return np.concatenate([self._score(rows, start) for start in range(0, max(len(rows), 1), _CHUNK_ROWS)])

    def _score(self, rows: pa.Table, start: int) -> np.ndarray:
        chunk, columns = rows.slice(start, _CHUNK_ROWS), self._scorer.columns.items()
        try:
            typed = {name: convert(chunk[name], name, kind, self.spec.data) for name, kind in columns}
        except CellError as error:
            raise InputError(f"Row {start + error.row} (from 0), column {error.column!r}: {error.problem}") from None
        return self._scorer.in_bulk(pa.table(typed), THREADS)


def load(
    source: SpecSource, workdir: str | os.PathLike[str] | None = None, *, version: int | None = None
) -> LoadedModel:
    """The served version of a spec, or the named one. `source` may also be the folder of a version."""
    if isinstance(source, str | os.PathLike) and (UPath(source) / RECORD_FILE).exists():
        if workdir is not None or version is not None:
            raise InputError(f"{source} is one version's folder already. Give neither workdir nor version with it.")
        return LoadedModel(UPath(source))
    spec = load_spec(source)
    return LoadedModel(versions_of(spec, Workdir.of(spec, workdir)).folder(version))


def _from_pandas(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Mixed types, or integers beyond 64 bits: as in a CSV file.
        return pa.array(column.astype(str), pa.string(), mask=column.isna().to_numpy())
