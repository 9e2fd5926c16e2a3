import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig
from upath import UPath

from tests.s3 import bucket, s3_server  # noqa: F401
from tests.serving_config.pushes import is_whole, pusher
from tests.support import cli, write_project
from widedeep import InputError
from widedeep.serving_config.record import Record
from widedeep.serving_config.versions import Versions

CANARY = {"canary": True}
on_both = pytest.mark.parametrize("versions", ["disk", "store"], indirect=True)


@pytest.fixture
def versions(request, tmp_path):
    on_store = getattr(request, "param", "disk") == "store"
    return Versions((request.getfixturevalue("bucket") if on_store else UPath(tmp_path)) / "push [é]", "clicks")


@pytest.fixture
def pushes(versions, tmp_path):
    return pusher(versions, tmp_path)


def config_of(versions):
    """As TF Serving reads it."""
    config = text_format.Parse((versions.root / "models.config").read_text("utf-8"), ModelServerConfig())
    assert not any(entry.version_labels for entry in config.model_config_list.config)
    return {
        entry.name: (entry.base_path, list(entry.model_version_policy.specific.versions))
        for entry in config.model_config_list.config
    }


def states(versions):
    return {version.version: version.state for version in versions.history()}


@on_both
def test_push_canary_promote_and_roll_back(versions, pushes):
    base = str(versions.root / "clicks")
    assert [pushes("a").version, pushes("b").version, pushes("c", CANARY).version] == [1, 2, 3]
    assert config_of(versions) == {"clicks": (base, [2]), "clicks-canary": (base, [3])}
    assert versions.promote() == 3
    assert config_of(versions) == {"clicks": (base, [3])}
    assert [versions.rollback(), versions.rollback()] == [2, 1]
    assert states(versions) == {1: "served", 2: "rolled back", 3: "rolled back"}
    with pytest.raises(InputError, match="served earlier"):
        versions.rollback()
    assert all(is_whole(versions.folder(number)) for number in (1, 2, 3))


def test_rollback_goes_to_the_version_served_before_and_not_to_the_number_before(versions, pushes):
    pushes("a"), pushes("b"), versions.rollback(), pushes("never served", CANARY), pushes("d")
    assert versions.listed() == {"clicks": 4}
    assert versions.rollback() == 1


def test_rollback_to_a_named_version_in_either_direction(versions, pushes):
    pushes("a"), pushes("b"), pushes("c")
    versions.rollback(1)
    assert states(versions) == {1: "served", 2: "idle", 3: "rolled back"}
    versions.rollback(3)
    assert states(versions) == {1: "idle", 2: "idle", 3: "served"}
    with pytest.raises(InputError, match=r"no version 9\. It has 1, 2, 3"):
        versions.rollback(9)
    assert versions.rollback() == 1


def test_the_same_model_or_run_is_never_pushed_twice(versions, pushes):
    assert [pushes("a", run_key="k").version, pushes("a", run_key="l").version] == [1, 1]
    assert pushes("trained again", run_key="k").version == 1
    assert [pushes("b").version, pushes("a").version] == [2, 1]
    assert (versions.numbers(), versions.served(), versions.find("l").version) == ([1, 2], 1, 1)


def test_an_idle_version_does_not_return_on_a_verdict_about_another_model(versions, pushes):
    pushes("a", run_key="k"), pushes("b")
    assert pushes("trained again", run_key="k").version == 3
    assert Record.load(versions.folder()).model_id == "trained again"


@pytest.mark.parametrize("serve", [{}, CANARY])
def test_a_rolled_back_model_returns_only_by_force(versions, pushes, serve):
    pushes("a"), pushes("b", serve, run_key="k")
    versions.withdraw_canary() if serve else versions.rollback()
    for held in (pushes("b", serve), pushes("trained again", serve, run_key="k")):
        assert held.version is None and "was rolled back" in held.warnings[0]
    assert versions.listed() == {"clicks": 1}
    assert pushes("b", force=True).version == versions.served() == 2
    assert versions.history()[1].forced


def test_force_is_on_record_only_where_it_overruled_something(versions, pushes):
    refused = {"reasons": ["AUC fell."]}
    assert pushes("a", origin=refused).version is None and not versions.root.exists()
    pushes("a", origin=refused, force=True), pushes("b", force=True)
    assert [(version.forced, version.reasons) for version in versions.history()] == [(True, ["AUC fell."]), (False, [])]
    assert Record.load(versions.folder(1)).origin.forced


@pytest.mark.parametrize("force", [False, True])
def test_a_rollback_during_a_run_stands(versions, pushes, force):
    pushes("a"), pushes("b"), versions.rollback()
    held = pushes("c", baseline=2, force=force)
    assert held.version is None and "changed from 2 to 1" in held.warnings[0]
    assert (versions.served(), versions.numbers()) == (1, [1, 2])


def test_a_backfill_does_not_replace_newer_data_unasked(versions, pushes):
    pushes("new", origin={"last_day": "2025-03-10"})
    held = pushes("old", origin={"last_day": "2025-03-01"})
    assert held.version is None and "2025-03-01" in held.warnings[0]
    assert pushes("same day", origin={"last_day": "2025-03-10"}).version == 2
    assert pushes("old", {"allow_older_data": True}, {"last_day": "2025-03-01"}).version == 3


@on_both
def test_removal_spares_what_is_needed_and_frees_no_number(versions, pushes):
    pushes("a"), pushes("b"), pushes("c"), pushes("d", CANARY), pushes("e", CANARY), versions.withdraw_canary()
    (versions.folder(1) / "notes.txt").write_text("mine")
    assert [number for number in range(1, 6) if versions.remove(number)] == [1, 4, 5]
    assert versions.numbers() == [2, 3]
    assert (versions.root / "clicks/1/notes.txt").read_text() == "mine"
    assert pushes("e").version is None
    assert pushes("f").version == 6


def test_a_number_is_not_reused_after_a_deletion_by_hand(versions, pushes):
    pushes("a"), pushes("b")
    shutil.rmtree(versions.root / "clicks/2")
    (versions.root / "models.config").unlink()
    assert pushes("c").version == 3


@on_both
def test_kept_files_stay_outside_the_model(versions, pushes, tmp_path):
    for name in ("examples/trained_on/0.bin", "evaluation/summary.json"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(name)
    pushes("a", kept=[UPath(tmp_path, name) for name in ("examples", "evaluation", "absent")])
    assert (versions.shelf.kept(1) / "trained_on/0.bin").read_text() == "examples/trained_on/0.bin"
    assert (versions.shelf.kept(1) / "summary.json").exists()
    assert not [name for name in versions.root.fs.find(versions.shelf.base.path) if "trained_on" in name]


@on_both
def test_models_that_share_a_folder_lose_no_change(versions, tmp_path):
    models = [Versions(versions.root, name, f"/models/{name}") for name in "abc"]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda model: [pusher(model, tmp_path)(f"{model.name}{turn}") for turn in range(2)], models))
    assert config_of(versions) == {name: (f"/models/{name}", [2]) for name in "abc"}


def test_a_damaged_config_is_left_alone_and_the_remedy_works(versions, pushes):
    pushes("a")
    (versions.root / "models.config").write_text("model_config_list {{")
    with pytest.raises(InputError, match="promote --version"):
        pushes("b", baseline=1)
    (versions.root / "models.config").unlink()
    assert versions.promote(1) == versions.served() == 1


def test_the_commands_answer_without_tensorflow(tmp_path):
    spec = write_project(tmp_path, serve={"folder": "out"})
    pushes = pusher(Versions(UPath(tmp_path, "out"), "clicks"), tmp_path)
    pushes("a", origin={"metrics": {"auc": 0.75}})
    pushes("b", CANARY, {"metrics": {"auc": 0.5}, "reasons": ["[red]AUC fell."]}, force=True)
    script = "import sys; from widedeep.cli.main import make_app\n" + "".join(
        f"make_app()({[*command, str(spec)]}, standalone_mode=False)\n"
        for command in (["versions"], ["promote"], ["rollback"], ["versions", "--json"])
    )
    done = subprocess.run(
        [sys.executable, "-c", script + "assert 'tensorflow' not in sys.modules"], capture_output=True
    )
    assert done.returncode == 0, done.stderr
    *table, listed = done.stdout.decode().splitlines()
    assert all(text in "".join(table) for text in ("0.7500", "canary, forced", "[red]AUC fell."))
    assert [row["state"] for row in json.loads(listed)["versions"]] == ["served", "rolled back"]
    refused = cli("promote", spec)
    assert refused.returncode == 2 and "has no canary" in refused.stderr
