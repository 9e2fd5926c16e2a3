"""Whole runs on several processes and on Dask, against one in process."""

from contextlib import nullcontext

import pyarrow.dataset
import pytest

import widedeep
from tests.pipeline.dask_cluster import dask_cluster
from tests.support import click_log, write_project

pytestmark = pytest.mark.slow


def tables(workdir):
    """Each table's row names and counts, and the transformed rows."""
    [graph] = workdir.glob("artifacts/Transform/transform_graph/*")
    [rows] = workdir.glob("artifacts/Transform/transformed_examples/*")
    paths = [*sorted(graph.rglob("*.parquet")), rows / "Split-train", rows / "Split-eval"]
    return [pyarrow.dataset.dataset(path).to_table().to_pydict() for path in paths]


@pytest.mark.parametrize("runner", ["workers", "dask"])
def test_the_rows_vocabularies_and_counts_are_those_of_one_process(tmp_path, runner):
    spec = write_project(tmp_path, data={"train": "train*.csv", "eval": "eval*.csv"})
    for seed, name in enumerate(["train2", "train3", "eval2"], 2):
        click_log(2000, seed).to_csv(tmp_path / f"{name}.csv", index=False)
    alone = widedeep.run(spec, tmp_path / "alone")
    with dask_cluster(tmp_path) if runner == "dask" else nullcontext(([], [])) as (flags, _):
        spread = widedeep.run(spec, tmp_path / "spread", workers=1 if flags else 2, beam_args=flags)
    assert (spread.version, spread.rows) == (1, alone.rows)
    expected = tables(tmp_path / "alone")
    assert len(expected) > 4
    for table, other in zip(tables(tmp_path / "spread"), expected, strict=True):
        assert table.keys() == other.keys()
        for name, values in table.items():
            assert values == (pytest.approx(other[name], abs=1e-5) if isinstance(values[0], float) else other[name])
    assert [(part.slice, part.rows) for part in spread.slices] == [(part.slice, part.rows) for part in alone.slices]
    assert spread.metrics.auc == pytest.approx(alone.metrics.auc, abs=0.003)
