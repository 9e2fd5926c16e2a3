"""`widedeep versions`."""

import json

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.spec import load_spec
from widedeep.workdir import Workdir

_METRICS = {"auc": "AUC", "gauc": "GAUC", "log_loss": "log loss", "calibration": "calibration"}


def versions(spec: SpecFile, workdir: WorkdirOption = None, as_json: JsonFlag = False) -> None:
    """List the pushed versions, with their dates, metrics and states."""
    from widedeep.serving_config.opened import versions_of

    settings = load_spec(spec)
    pushed = versions_of(settings, Workdir.of(settings, workdir))
    history = [version for version in pushed.history() if version.path]
    if as_json:
        listed, rows = pushed.listed(), [version.model_dump(mode="json") for version in history]
        print(
            json.dumps({"served": listed.get(pushed.name), "canary": listed.get(pushed.canary_name), "versions": rows})
        )
        return
    if not history:
        print(f"No version of {settings.name!r} is in {pushed.root}.")
        return
    metrics = [key for key in _METRICS if any(version.metrics.get(key) is not None for version in history)]
    table = Table("version", "pushed (UTC)", "state", *map(_METRICS.get, metrics), box=box.SIMPLE_HEAD, show_edge=False)  # type: ignore[arg-type]
    for version in history:
        figures = [version.metrics.get(key) for key in metrics]
        table.add_row(
            str(version.version),
            f"{version.pushed_at:%Y-%m-%d %H:%M}",
            version.state + (", forced" if version.forced else ""),
            *("–" if figure is None else f"{figure:.4f}" for figure in figures),
            style="bold" if version.state == "served" else None,
        )
    console = Console(highlight=False)
    console.width = max(console.width, 100)
    console.print(table)
    for version in history:
        for reason in version.reasons:
            console.print(Text(f"Version {version.version} was forced although: {reason}"), soft_wrap=True)
