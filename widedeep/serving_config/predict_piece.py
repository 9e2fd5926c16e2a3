"""What a worker of `predict` does."""

import pyarrow as pa
from upath import UPath

from widedeep.data.columns import convert
from widedeep.data.reader import Piece
from widedeep.errors import InputError
from widedeep.folders import replacing
from widedeep.serving_config.scorer import Scorer
from widedeep.spec.column_types import TEXT


def score_piece(model: UPath, schema: pa.Schema, keep: list[str], threads: int, job: tuple[Piece, UPath]) -> int:
    """Write the piece's rows of the output to its part, as an Arrow stream. Returns their number."""
    (piece, part), scorer, rows = job, Scorer(model), 0
    # A number or time that is copied too must keep its spelling, so then all is read as text and typed here.
    quantities = {name: kind for name, kind in scorer.columns.items() if kind.kind != "text"}
    late = quantities if quantities.keys() & keep else {}

    def score(table: pa.Table) -> None:
        nonlocal rows
        typed = {name: table[name] for name in scorer.columns}
        typed |= {name: convert(table[name], name, kind, piece.sources[0].dialect) for name, kind in late.items()}
        scores = scorer.in_bulk(pa.table(typed), threads).reshape(len(table), len(schema) - len(keep))
        writer.write_table(pa.table([*(table[name] for name in keep), *map(pa.array, scores.T)], schema=schema))
        rows += len(table)

    try:
        with (
            replacing(part, durable=False) as draft,
            draft.open("wb") as stream,
            pa.ipc.new_stream(stream, schema) as writer,
        ):
            piece.read(dict.fromkeys(keep, TEXT) | scorer.columns, score, typed=not late)
    except OSError as error:
        raise InputError(f"Cannot write to {part.parent}: {error.strerror or error}. Make room there.") from error
    return rows
