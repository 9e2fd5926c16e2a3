"""The report of real runs, in a real browser."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from upath import UPath

import widedeep
from tests.report.browser import DESKTOP, PHONE, chromium
from tests.support import click_log, write_project
from widedeep.evaluation.summary import ClassMetrics, Metrics, SliceMetrics, Summary
from widedeep.report.facts import Facts
from widedeep.report.rendering import render

MARKUP = {
    "Lyon": "</script>",
    "Oslo": "<a href='x.html'>a</a>",
    "東京": "<img src=x.png> &lt; <!--",
    "Windhoek": "%{x} {{7*7}} $a$ <br>",
}
CHARTS = {"slice-auc", "roc", "precision-recall", "calibration", "score-distribution"}
CHARTS |= {"learning-loss", "learning-auc", "towers", "importance"}


@pytest.fixture(scope="module")
def visit():
    with chromium() as opener:
        yield opener


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    """A pushed version, and then a model that learnt one city's clicks upside down. Every city's name is markup."""
    folder = tmp_path_factory.mktemp("refused")
    train, held = (click_log(rows, seed).replace({"city": MARKUP}) for rows, seed in ((6000, 0), (4000, 1)))
    widedeep.run(write_project(folder, train, held), folder / "work")
    train.loc[train.city == "</script>", "click"] ^= 1
    result = widedeep.run(write_project(folder, train, held), folder / "work")
    return SimpleNamespace(result=result, page=Path(result.paths.report))


@pytest.fixture(scope="module")
def opened(visit, refused):
    return visit(refused.page)


def rewritten(refused, file, **changes):
    file.write_bytes(render(Facts.load(UPath(refused.page.parent)).model_copy(update=changes), []))
    return file


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_draws_every_chart_offline_and_fits_the_screen(visit, refused, tmp_path, viewport):
    alone = tmp_path / "alone.html"
    alone.write_bytes(refused.page.read_bytes())
    seen = visit(alone, viewport)
    assert set(seen.charts()) == CHARTS | {"slice-change", "drift"}
    assert all(seen.charts().values())
    assert (seen.complaints, seen.requests) == ([], [])
    assert seen.page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
    labels = seen.page.locator("#slice-auc .ytick text, #slice-auc .annotation-text").all_text_contents()
    assert {f"city={name}" for name in MARKUP.values()} <= set(labels)
    assert seen.page.locator("main a:not(nav a), main img").count() == 0


def test_opens_with_the_verdict_and_its_reasons(opened, refused):
    sections = opened.page.locator("section").evaluate_all("all => all.map(section => section.id)")
    assert sections == ["verdict", "slices", "scores", "training", "features", "data", "versions", "spec"]
    verdict = opened.page.inner_text("#verdict")
    assert verdict.startswith("Refused") and "Version 1" in verdict
    assert any("city=</script>" in reason for reason in refused.result.reasons)
    assert all(reason in verdict for reason in refused.result.reasons)
    assert opened.column("version-table", "State") == ["served"]


def test_slices_show_the_results_figures_with_the_worst_change_first(opened, refused):
    names, worst = opened.column("slice-table", "Slice"), refused.result.slices
    worst = next(part for part in worst if part.slice == {"city": "</script>"})
    assert names[:2] == ["overall", "city=</script>"] and len(names) == 1 + len(refused.result.slices)
    assert opened.column("slice-table", "AUC")[1] == f"{worst.auc:.4f}"
    assert opened.column("slice-table", "Served")[1] == f"{worst.comparison.baseline_auc:.4f}"
    assert opened.column("slice-table", "Detectable drop")[1] == f"{worst.detectable_drop:.3f}"
    candidate, served = opened.page.evaluate("document.getElementById('slice-auc').data")
    assert (candidate["x"][1], served["x"][1]) == (worst.auc, worst.comparison.baseline_auc)
    assert candidate["x"][1] + candidate["error_x"]["array"][1] == pytest.approx(worst.auc_high)
    assert candidate["x"][1] - candidate["error_x"]["arrayminus"][1] == pytest.approx(worst.auc_low)


def test_the_data_section_describes_the_train_split(opened, refused):
    train = click_log(6000)
    titles = ("Column", "Missing", "Mean", "Distinct")
    described = {
        name: rest for name, *rest in zip(*(opened.column("column-table", key) for key in titles), strict=True)
    }
    assert described["price"] == [f"{train.price.isna().mean():.1%}", f"{train.price.mean():.4g}", "–"]
    assert described["user"] == ["0.0%", "–", "50"]
    drift = dict(zip(*(opened.column("drift-table", key) for key in ("Column", "Since version 1")), strict=True))
    assert drift["price"] == "0.000" and float(drift["click"]) > 0.05  # Only labels changed between the runs.


def test_markup_stays_text_in_hovers_and_weights(opened):
    hovered = []
    for point in opened.page.locator("#slice-change .point").all():
        point.hover(force=True)
        opened.page.wait_for_function(
            "seen => { const line = document.querySelector('#slice-change .hovertext .line');"
            " return line && !seen.includes(line.textContent) }",
            arg=hovered,
        )
        hovered.append(opened.page.locator("#slice-change .hovertext .line").first.text_content())
        assert opened.page.locator("#slice-change a").count() == 0
    assert {f"city={name}" for name in MARKUP.values()} <= set(hovered)
    assert any("city=</script>" in key for key in opened.column("weight-table", "Key"))
    assert (opened.complaints, opened.requests) == ([], [])


def test_a_thousand_slices_can_be_sorted_and_searched(visit, refused, tmp_path):
    slices = [
        SliceMetrics(slice={"shop": f"s{n}"}, rows=n * 7 % 1000 * 11, auc=0.5 + n / 4000 if n % 10 else None)
        for n in range(1000)
    ]
    summary = Summary(metrics=Metrics(rows=9000, auc=0.7), slices=slices, reasons=[])
    seen = visit(rewritten(refused, tmp_path / "page.html", summary=summary, version=2))
    assert seen.charts()["slice-auc"] == 21 and "20 of the 1,000 slices" in seen.page.inner_text("#slices")
    assert set(seen.column("slice-table", "Detectable drop")) == {"too few rows"}

    seen.page.click("#slice-table th:has-text('Rows')")
    rows = [int(text.replace(",", "")) for text in seen.column("slice-table", "Rows")]
    assert rows == sorted([9000, *(part.rows for part in slices)])
    for first in ("0.5002", "0.7498"):
        seen.page.click("#slice-table th:has-text('AUC')")
        aucs = seen.column("slice-table", "AUC")
        assert aucs[0] == first and aucs[-100:] == ["–"] * 100
    seen.page.fill("#slices input", "S99")
    assert sorted(seen.column("slice-table", "Slice")) == sorted(f"shop=s{n}" for n in (99, *range(990, 1000)))
    assert seen.complaints == []


def test_classes_get_a_curve_each_and_their_names_stay_text(visit, refused, tmp_path):
    curve = Facts.load(UPath(refused.page.parent)).summary.curves[0]
    names = list(MARKUP.values())
    metrics = Metrics(rows=90, auc=0.7, classes={name: ClassMetrics(positives=30, auc=0.7) for name in names})
    curves = [curve.model_copy(update={"label": name}) for name in names]
    summary = Summary(metrics=metrics, slices=[], reasons=[], curves=curves)
    seen = visit(rewritten(refused, tmp_path / "page.html", summary=summary, version=2))
    assert seen.page.locator("#roc .legendtext").all_text_contents() == names == seen.column("class-table", "Class")
    assert seen.complaints == []


@pytest.mark.parametrize(
    ("version", "reasons", "heading"),
    [
        (2, [], "Passed: pushed as version 2"),
        (2, ["Too low."], "Forced: pushed as version 2 against the gate"),
        (None, ["Too low."], "Refused: this model was not pushed"),
        (None, [], "Passed, but not pushed"),
    ],
)
def test_names_each_outcome_even_with_no_figure_defined(refused, tmp_path, version, reasons, heading):
    summary = Summary(metrics=Metrics(rows=5), slices=[], reasons=reasons)
    page = rewritten(refused, tmp_path / "page.html", summary=summary, version=version, warnings=["<i>Mind</i>"])
    text = page.read_text(encoding="utf-8")
    assert f"<h1>{heading}</h1>" in text and "&lt;i&gt;Mind&lt;/i&gt;" in text and 'id="slice-auc"' not in text
