"""`widedeep ablate`."""

from typing import Annotated

import typer

from widedeep.cli.findings import print_ablation
from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.cli.run_options import BeamArgsOption, DayOption, WorkersOption
from widedeep.cli.terminal import showing_progress
from widedeep.options import RunOptions
from widedeep.spec import load_spec


def ablate(
    spec: SpecFile,
    crosses: Annotated[bool, typer.Option("--crosses", help="Also drop each cross in turn.")] = False,
    features: Annotated[bool, typer.Option("--features", help="Also drop each feature, with its crosses.")] = False,
    workers: WorkersOption = 1,
    beam_args: BeamArgsOption = None,
    day: DayOption = None,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Train wide only, deep only and both, and show what each part adds to the AUC. Pushes nothing."""
    settings = load_spec(spec)
    from upath import UPath

    from widedeep.pipeline.local import run_until

    options = RunOptions(beam_args=beam_args or (), day=day, workers=workers)
    with showing_progress(), run_until(settings, workdir, "Transform", options) as steps:
        from widedeep.evaluation import ablation

        outputs = steps["ExampleGen"].outputs | steps["Transform"].outputs
        examples, transform, transformed = (
            UPath(outputs[key].uri) for key in ("examples", "transform_graph", "transformed_examples")
        )
        found = ablation.ablate(settings, examples, transform, transformed, crosses=crosses, features=features)
    if as_json:
        print(found.model_dump_json())
    else:
        print_ablation(found)
