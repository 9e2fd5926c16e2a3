"""`widedeep similar`."""

from typing import Annotated, Any

import typer

from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.cli.pushed import FeatureArgument, VersionOption, find_version, show, working
from widedeep.errors import InputError
from widedeep.printable import printable


def similar(
    spec: SpecFile,
    feature: FeatureArgument,
    items: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ITEM]...", help="One item, a user's history of items, or none for the whole table."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="K", min=1, max=10_000, help="How many items to give.")] = 10,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="A .csv, .tsv or .parquet file to write.")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Compare all pairs, however many items there are.")] = False,
    version: VersionOption = None,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """The items nearest to one item or to a user's history, or the whole item-to-item table."""
    from widedeep.serving_config.embeddings import read_embeddings
    from widedeep.serving_config.similar import PAIRS, Neighbours
    from widedeep.serving_config.table_files import output_file, write_tables

    if not items and not out:
        raise InputError("Name an item or several, or give --out FILE for the whole item-to-item table.")
    _, folder, model = find_version(spec, workdir, version)
    file = output_file(out) if out else None
    outcome: dict[str, Any] = {"version": int(model.name), "out": out}
    with working("Similar", folder):
        neighbours = Neighbours(read_embeddings(model, feature))
        if items:
            table, warnings = neighbours.candidates(items, top)
            warnings += write_tables(file, table.schema, [table]) if file else []
            outcome["items"] = table.to_pylist()
            message = f"Wrote {len(table):,} items to {out}" if file else _listing(outcome["items"], len(items) > 1)
        elif file:
            outcome["exact"] = exact = exact or neighbours.is_exact()
            warnings = write_tables(file, PAIRS, neighbours.all_pairs(top, exact))
            message = f"Wrote each item's nearest items to {out}, by {'exact' if exact else 'approximate'} search"
    show(outcome, message, warnings, as_json)


def _listing(rows: list[dict[str, Any]], with_cause: bool) -> str:
    return "\n".join(
        f"{row['similarity']:7.4f}  {printable(row['item'])}" + with_cause * f"  (near {printable(row['because'])})"
        for row in rows
    )
