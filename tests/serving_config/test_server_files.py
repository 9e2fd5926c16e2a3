import json
import os
import shutil
import subprocess
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from upath import UPath

from tests.serving_config.pushes import pusher
from widedeep.serving_config.versions import Versions

BASE_PATH = '/mödels/$HOME "a": b/clicks'


@pytest.fixture
def root(tmp_path):
    pushes = pusher(Versions(UPath(tmp_path, "out"), "clicks", BASE_PATH), tmp_path)
    pushes("a"), pushes("b", {"canary": True})
    return tmp_path / "out"


def compose_command():
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]) and not subprocess.run([*command, "version"], capture_output=True).returncode:
            return command
    return pytest.skip("Docker Compose is not installed.")


def test_compose_mounts_the_versions_where_the_config_expects_them(root):
    done = subprocess.run([*compose_command(), "config"], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    [service] = yaml.safe_load(done.stdout)["services"].values()
    mounts = {mount["target"].replace("$$", "$"): Path(mount["source"]) for mount in service["volumes"]}
    assert (mounts[BASE_PATH] / "2/saved_model.pb").exists()
    files = [Path(flag.partition("_file=")[2]) for flag in service["command"] if "_file=" in flag]
    assert len(files) == 3 and all((mounts[str(file.parent)] / file.name).exists() for file in files)
    assert service["image"] == "tensorflow/serving:" + {"2.16": "2.16.1", "2.21": "2.21.0"}[version("tensorflow")[:4]]
    assert {port["host_ip"] for port in service["ports"]} == {"127.0.0.1"}


def test_a_push_keeps_what_a_user_wrote(root):
    mine = {"batching.config": "max_batch_size { value: 7 }", "compose.yaml": "services: {}"}
    for name, text in mine.items():
        (root / name).write_text(text)
    (root / "models.config").write_bytes(b"# Ask before editing.\n" + (root / "models.config").read_bytes())
    pusher(Versions(UPath(root), "clicks"), root.parent)("c")
    assert {name: (root / name).read_text() for name in mine} == mine
    assert (root / "models.config").read_bytes().startswith(b"# Ask before editing.\nmodel_config_list")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "proto", "message"),
    [
        ("models.config", "config/model_server_config", "ModelServerConfig"),
        ("batching.config", "servables/tensorflow/session_bundle_config", "BatchingParameters"),
        ("monitoring.config", "config/monitoring_config", "MonitoringConfig"),
    ],
)
def test_tf_servings_own_protos_parse_the_configs(root, file, proto, message):
    """tensorflow-serving-api lacks the last two, so they come from a checkout. See `make test-serving-config`."""
    source = os.environ.get("TF_SERVING_SOURCE") or pytest.skip("TF_SERVING_SOURCE names no checkout of TF Serving.")
    headers = Path(find_spec("tensorflow").origin).parent / "include"
    paths = [f"-I{path}" for path in (source, headers, *headers.glob("external/*xla"), *headers.glob("external/*tsl"))]
    command = ["protoc", *paths, f"--encode=tensorflow.serving.{message}", f"tensorflow_serving/{proto}.proto"]
    done = subprocess.run(command, input=(root / file).read_bytes(), capture_output=True)
    assert done.returncode == 0 and done.stdout, done.stderr.decode()
    flags = (Path(source) / "tensorflow_serving/model_servers/main.cc").read_text()
    [service] = yaml.safe_load((root / "compose.yaml").read_text())["services"].values()
    assert all(json.dumps(flag[2:].partition("=")[0]) in flags for flag in service["command"])
