"""`widedeep predict`."""

from typing import Annotated

import typer
from upath import UPath

from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.cli.pushed import VersionOption, find_version, show, working
from widedeep.cli.run_options import BeamArgsOption, WorkersOption
from widedeep.engine import Engine
from widedeep.options import RunOptions
from widedeep.runtime import heavy_imports


def predict(
    spec: SpecFile,
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file, folder or glob. It needs no label.")],
    out: Annotated[str, typer.Option(metavar="FILE", help="The .csv, .tsv, .csv.gz or .parquet file to write.")],
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column to copy beside the score. Repeat it for more.")
    ] = None,
    version: VersionOption = None,
    workers: WorkersOption = 1,
    beam_arg: BeamArgsOption = None,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Score files with a pushed version: a `score` column, in input order."""
    from widedeep.data.sources import pieces_at
    from widedeep.locks import scratch_folder
    from widedeep.serving_config.predict import Prediction
    from widedeep.serving_config.table_files import output_file

    options = RunOptions(beam_args=beam_arg or (), workers=workers)
    settings, folder, model = find_version(spec, workdir, version)
    job = Prediction(
        model, pieces_at(data, settings.data, settings.label.column), output_file(out), list(dict.fromkeys(keep or ()))
    )
    with working("Predict", folder), scratch_folder(UPath(folder.root / "predicting")) as scratch:
        rows, warnings = job.run(_engine(options, scratch), scratch)
    outcome = {"rows": rows, "version": int(model.name), "out": out}
    show(outcome, f"Version {model.name} scored {rows:,} rows into {out}", warnings, as_json)


def _engine(options: RunOptions, scratch: UPath) -> Engine:
    if options.workers == 1 and not options.beam_args:
        return Engine()  # What Beam would run in this process, without the seconds that its import takes.
    with heavy_imports():
        import apache_beam as beam

        from widedeep.components.beam_engine import BeamEngine

    return BeamEngine(beam.Pipeline(argv=options.beam_flags), scratch)
