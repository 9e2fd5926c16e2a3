"""Finds a work folder's latest report, and writes its page again."""

from pathlib import Path

from pydantic import ValidationError
from upath import UPath

from widedeep.errors import InputError
from widedeep.folders import write_whole
from widedeep.report import facts
from widedeep.report.rendering import PAGE, render
from widedeep.serving_config.opened import versions_of
from widedeep.spec import Spec
from widedeep.workdir import Workdir

LATEST_PAGE = "latest-report.html"


def rewrite_latest(spec: Spec, workdir: Workdir, out: Path | None = None) -> UPath:
    """Write the page anew, with the versions as they stand now, and return where."""
    folder, known = _latest(spec, workdir)
    content = render(known, versions_of(spec, workdir).history())
    page = UPath(out.absolute() if out else workdir.root / LATEST_PAGE)
    try:
        write_whole(page, content)
        # The run's own page is only restored: an artifact that has changed is taken for damaged and made again.
        if not (folder / PAGE).exists():
            write_whole(folder / PAGE, content)
    except OSError as error:
        raise InputError(f"Cannot write {page}: {error.strerror}. Name another file with --out.") from error
    return page


def _latest(spec: Spec, workdir: Workdir) -> tuple[UPath, facts.Facts]:
    # TFX names an artifact's folder for its execution, and those are numbered in order.
    found = UPath(workdir.artifacts).glob(f"Reporter/report/[0-9]*/{facts.FILE}")
    for file in sorted(found, key=lambda file: -int(file.parent.name)):
        try:
            known = facts.Facts.load(file.parent)
        except ValidationError:
            raise InputError(f"{file} is damaged. Run the spec again for a new report.") from None
        if known.name == spec.name:
            return file.parent, known
    raise InputError(f"No report of {spec.name!r} is in {workdir.root}. Run the spec first, or give --workdir.")
