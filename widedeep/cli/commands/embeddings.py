"""`widedeep embeddings`."""

from typing import Annotated

import typer

from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.cli.pushed import FeatureArgument, VersionOption, find_version, show, working


def embeddings(
    spec: SpecFile,
    feature: FeatureArgument,
    out: Annotated[str, typer.Option(metavar="FILE", help="The .csv, .tsv or .parquet file to write.")],
    version: VersionOption = None,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a feature's tokens and their vectors."""
    from widedeep.serving_config.embeddings import read_embeddings
    from widedeep.serving_config.table_files import is_parquet, output_file, write_tables

    _, folder, model = find_version(spec, workdir, version)
    file = output_file(out)
    with working("Embeddings", folder):
        learnt = read_embeddings(model, feature)
        table = learnt.table(one_list=is_parquet(file))
        warnings = write_tables(file, table.schema, [table])
    tokens, width = learnt.vectors.shape
    outcome = {"tokens": tokens, "dim": width, "version": int(model.name), "out": out}
    show(outcome, f"Wrote {tokens:,} vectors of {width} numbers from version {model.name} to {out}", warnings, as_json)
