"""Names each table's rows, and says how well the train split fills it."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from widedeep.preprocessing.analysis import Analysis
from widedeep.preprocessing.hashing import hashed_rows
from widedeep.preprocessing.layout import IdField, TableHealth
from widedeep.preprocessing.names import MISSING, RARE, write_row_names
from widedeep.preprocessing.tally import CrossTally
from widedeep.spec.crosses import MAX_HASH_BUCKETS

OVERFULL = 0.5
NEARLY_ALWAYS = 0.9


def describe_tables(analysis: Analysis, tallies: Mapping[str, Any], transform: UPath) -> list[str]:
    """Write the names of rows, and the layout with each table's health. Returns warnings."""
    encoder_of = {table: encoder for encoder in analysis.encoders for table in encoder.tables}
    key_names = cache(lambda table: encoder_of[table].key_names(table))
    layout, tables = analysis.layout, []
    warnings = [warning for encoder in analysis.encoders for warning in encoder.warnings]
    for field in [*layout.fields, *layout.bags]:
        if field.table != field.name:
            continue
        if field.members:
            tally = tallies[field.name]
            names = _cross_names(field, tally, lambda member: key_names(analysis.table_of[member]))
            distinct, shares = tally.distinct, {"empty_share": tally.empty_rows / analysis.profile.rows}
            warnings += _cross_warnings(field, tally, shares["empty_share"])
        else:
            table = analysis.tables[field.name]
            names, distinct, shares = table.names, table.distinct, {"unknown_share": table.unknown_share}
            if field.name in tallies:
                names, distinct = (
                    names.append_column("count", [tallies[field.name]]),
                    np.count_nonzero(tallies[field.name]),
                )
        write_row_names(transform, field.name, names)
        rate = _collision_rate(names["row"].to_numpy(), distinct, field.size) if field.hashed else None
        if rate and rate > OVERFULL:
            warnings.append(_overfull(field, distinct, rate))
        tables.append(
            TableHealth(
                name=field.name, kind=field.kind, size=field.size, distinct=distinct, collision_rate=rate, **shares
            )
        )
    layout.model_copy(update={"tables": tables}).save(transform)
    return warnings


def _cross_names(cross: IdField, tally: CrossTally, key_names: Callable[[str], pa.Table]) -> pa.Table:
    order = np.lexsort([tally.keys, -tally.counts])
    parts = []
    for member, keys in zip(cross.members, tally.members[:, order], strict=True):
        known = key_names(member)
        values = known["name"].take(pc.index_in(pa.array(keys), known["key"].combine_chunks())).fill_null(RARE)
        parts.append(pc.binary_join_element_wise(member, pc.if_else(pc.equal(values, ""), MISSING, values), "="))
    keys = tally.keys[order]
    return pa.table(
        {
            "row": hashed_rows(keys, cross.size).numpy(),
            "name": pc.binary_join_element_wise(*parts, " × "),
            "count": tally.counts[order],
            "key": keys,
        }
    )


def _collision_rate(rows: np.ndarray, distinct: int, size: int) -> float:
    """Counted if every key's row is known, and else what an even hash gives."""
    if len(rows) < distinct:
        return float(-np.expm1((distinct - 1) * np.log1p(-1 / size)))
    keys_in_row = np.unique(rows, return_counts=True)[1]
    return float(keys_in_row[keys_in_row > 1].sum() / max(1, distinct))


def _overfull(field: IdField, distinct: int, rate: float) -> str:
    key, rows = ("buckets", field.size) if field.members else ("hash_buckets", field.size - 1)
    return (
        f"The table of {field.name!r} is overfull: {distinct:,} distinct keys are hashed into {rows:,} rows, "
        f"a collision rate of {rate:.0%}. Raise its {key} to {min(4 * distinct, MAX_HASH_BUCKETS):,} or more."
    )


def _cross_warnings(cross: IdField, tally: CrossTally, empty_share: float) -> list[str]:
    if empty_share >= NEARLY_ALWAYS:
        return [
            f"The cross {cross.name!r} is nearly always empty: one of its features is missing in {empty_share:.1%} "
            "of train rows. Remove it, or cross features that are filled together."
        ]
    if tally.distinct >= NEARLY_ALWAYS * tally.total:
        return [
            f"The cross {cross.name!r} hardly ever repeats: its {tally.total:,} train values have {tally.distinct:,} "
            "distinct keys, so there is little to learn. Remove it, or cross coarser features."
        ]
    return []
