import json

from tests.support import cli, write_project
from widedeep.model.tuning import tune
from widedeep.spec import load_spec


def test_a_search_resumes_and_starts_from_the_spec_as_it_stands(clicks, tmp_path):
    first, more = (tune(clicks.spec, clicks.examples, clicks.graph, tmp_path, trials, None) for trials in (1, 2))
    assert (first.trials, more.trials) == (1, 3)
    assert first.best.model == clicks.spec.model
    assert more.held_out_loss <= more.untuned_held_out_loss == clicks.fit().history.best.held_out_loss


def test_the_command_writes_a_spec_that_reads_the_same_data_and_pushes_nothing(tmp_path):
    spec = write_project(tmp_path / "project")
    tuned = cli("tune", spec, "--trials", 2, "--out", tmp_path / "best.yaml", "--workdir", tmp_path / "work", "--json")
    assert json.loads(tuned.stdout)["trials"] == 2
    assert "project/train.csv" in (tmp_path / "best.yaml").read_text().replace(str(tmp_path / "project"), "")
    assert load_spec(tmp_path / "best.yaml").data == load_spec(spec).data
    assert not (tmp_path / "work/serving").exists()
