"""Scores files with a pushed version."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from widedeep.data.sources import pieces_at
from widedeep.errors import InputError
from widedeep.serving_config.scorer import Scorer
from widedeep.serving_config.inputs import SCORE
from widedeep.spec import Spec


def predict_files(spec: Spec, scorer: Scorer, location: str, out: Path) -> int:
    """Write a score per input row, in order, and return their number. `out` appears whole or not at all."""
    pieces = pieces_at(location, spec.data)
    if out.exists() and any(out.samefile(str(piece.file)) for piece in pieces):
        raise InputError(f"{out} is one of the input files. Name another with --out.")
    draft, rows = out.with_name(f".{out.name}.partial"), 0

    def write(table: pa.Table) -> None:
        nonlocal rows
        writer.write_table(pa.table({SCORE: scorer(table)}))
        rows += len(table)

    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with pyarrow.csv.CSVWriter(str(draft), pa.schema({SCORE: pa.float32()})) as writer:
            for piece in pieces:
                piece.read(scorer.columns, write)
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)
    return rows
