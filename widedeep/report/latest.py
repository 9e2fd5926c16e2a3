"""Finds a work folder's latest report, and writes its page again."""

from pathlib import Path

from upath import UPath

from widedeep.errors import InputError
from widedeep.folders import write_whole
from widedeep.report import facts
from widedeep.report.rendering import PAGE, render
from widedeep.serving_config.opened import versions_of
from widedeep.spec import Spec
from widedeep.workdir import Workdir


def rewrite_latest(spec: Spec, workdir: Workdir, out: Path | None = None) -> UPath:
    """Write the page, with the versions as they stand now, over the run's own or to `out`. Returns where."""
    # TFX names an artifact's folder for its execution, and those are numbered in order.
    found = UPath(workdir.artifacts).glob(f"Reporter/report/*/{facts.FILE}")
    newest_first = sorted((file.parent for file in found), key=lambda folder: -int(folder.name))
    for folder in newest_first:
        if (known := facts.Facts.load(folder)).name == spec.name:
            break
    else:
        raise InputError(f"No report of {spec.name!r} is in {workdir.root}. Run the spec first, or give --workdir.")
    page = UPath(out.absolute()) if out else folder / PAGE
    content = render(known, versions_of(spec, workdir).history())
    try:
        write_whole(page, content)
    except OSError as error:
        raise InputError(f"Cannot write {page}: {error.strerror}. Name another file with --out.") from error
    return page
