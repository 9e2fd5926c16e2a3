"""Turns the spec's files into the Examples artifact."""

from collections import Counter
from contextlib import ExitStack
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from widedeep.data.columns import feature_columns
from widedeep.data.examples import LABEL, SPLITS, part_file, split_folder
from widedeep.data.files import fingerprint
from widedeep.data.labels import parse_labels, require_both_classes
from widedeep.data.reader import Piece
from widedeep.data.sources import split_pieces
from widedeep.engine import Engine
from widedeep.spec import Spec
from widedeep.spec.column_types import TEXT


def source_fingerprint(spec: Spec) -> str:
    """Changes when any of the spec's files does."""
    return fingerprint(piece.file for split in SPLITS for piece in split_pieces(spec.data, split))


def ingest(spec: Spec, examples: UPath, engine: Engine) -> dict[str, int]:
    """Write both splits, and return their numbers of rows."""
    jobs = [(split, *job) for split in SPLITS for job in enumerate(split_pieces(spec.data, split))]
    for split in SPLITS:
        split_folder(examples, split).mkdir(parents=True, exist_ok=True)
    labels = engine.map_reduce("Read", partial(_convert, spec, examples), jobs)
    for split in SPLITS:
        require_both_classes(split, labels[split], spec.label)
    return {split: int(labels[split].total()) for split in SPLITS}


def _convert(spec: Spec, examples: UPath, job: tuple[str, int, Piece]) -> dict[str, Counter[str]]:
    split, index, piece = job
    seen: Counter[str] = Counter()
    writer = None

    def write(table: pa.Table) -> None:
        nonlocal writer
        classes, counts = parse_labels(table[spec.label.column].combine_chunks(), spec.label, spec.data.missing)
        seen.update(counts)
        table = table.append_column(LABEL, classes)
        if writer is None:
            stream = files.enter_context(part_file(examples, split, index).open("wb"))
            writer = files.enter_context(
                pq.ParquetWriter(stream, table.schema, use_dictionary=False, write_statistics=False)
            )
        writer.write_table(table)

    with ExitStack() as files:
        piece.read(feature_columns(spec) | {spec.label.column: TEXT}, write)
    return {split: seen}
