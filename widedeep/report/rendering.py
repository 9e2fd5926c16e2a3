"""Fills the page's template."""

import importlib.util
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from widedeep.printable import printable
from widedeep.report import data, features, slices, training, wording
from widedeep.report.curves import CurveCharts
from widedeep.report.facts import Facts
from widedeep.report.versions import version_table
from widedeep.serving_config.versions import Version

PAGE = "report.html"
_TEMPLATES = Path(__file__).parent / "page"


def render(facts: Facts, versions: Sequence[Version]) -> bytes:
    """The whole page, with its scripts and styles."""
    page = _template().render(
        dict(facts),
        slices=slices.Slices(facts.summary),
        class_table=slices.class_table(facts.summary.metrics),
        curves=CurveCharts(facts.summary.curves),
        training=training,
        features=features,
        column_table=data.column_table(facts.columns),
        drift=data.DriftView(facts.drift),
        versions=version_table(versions, facts.version),
        state=next((version.state for version in versions if version.version == facts.version), None),
        style=_trusted(_TEMPLATES / "style.css"),
        script=_trusted(_TEMPLATES / "script.js"),
        plotly=_trusted(_plotly_script()),
    )
    return page.encode()


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": wording.figure, "printable": printable, "shortened": wording.shortened}
    environment.globals["interval"] = wording.interval
    return environment.get_template(PAGE)


def _plotly_script() -> Path:
    """Found without importing the package."""
    package = importlib.util.find_spec("plotly")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'plotly'", name="plotly")
    return Path(package.origin).parent / "package_data" / "plotly.min.js"


def _trusted(file: Path) -> Markup:
    return Markup(file.read_text(encoding="utf-8"))
