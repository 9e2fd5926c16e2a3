import json
import os
import socket
import subprocess
import sys

import portpicker
import pytest
from sklearn.metrics import roc_auc_score

from tests.support import SETTINGS, click_log
from widedeep import InputError, progress
from widedeep.model.cluster.listening import confine_listener
from widedeep.model.cluster.tasks import training_workers


@pytest.fixture
def cluster():
    """Two workers and two parameter servers on loopback: the chief's TF_CONFIG, and the workers' processes."""
    sizes = {"chief": 1, "worker": 2, "ps": 2}
    addresses = {job: [f"127.0.0.1:{portpicker.pick_unused_port()}" for _ in range(n)] for job, n in sizes.items()}

    def config(job, index):
        return json.dumps({"cluster": addresses, "task": {"type": job, "index": index}})

    tasks = [
        subprocess.Popen(
            [sys.executable, "-m", "widedeep", "worker"], env=os.environ | {"TF_CONFIG": config(job, index)}
        )
        for job in ("worker", "ps")
        for index in range(2)
    ]
    yield config("chief", 0), tasks[:2]
    for task in tasks:
        task.kill()
        task.wait()


def test_parameter_servers_train_as_well_though_a_worker_dies(cluster, transformed, monkeypatch):
    chief, workers = cluster
    rows = click_log(70_000)
    features = SETTINGS["features"] | {"device": {"type": "list", "separator": "|"}}
    log = transformed(
        rows, click_log(10_000, 1), features=features, crosses=[{"of": ["city", "genre"], "buckets": 200_000}]
    )
    settings = {"train": {"epochs": 2, "batch_size": 512}}
    alone = log.fit(**settings)

    class KillWorker(progress.Listener):
        def advanced(self, done, total, note):
            if done == 3:
                workers[0].kill()

    monkeypatch.setenv("TF_CONFIG", chief)
    with progress.listening(KillWorker()):
        together = log.fit(**settings)
    assert workers[0].poll() is not None
    assert roc_auc_score(log.labels, together.scores) == pytest.approx(
        roc_auc_score(log.labels, alone.scores), abs=0.005
    )
    # The wide table was in two shards, and is whole again.
    variables = len(alone.model.weights)
    assert together.history.notes == [f"Trained on 2 workers, with {variables + 1} variables on 2 parameter servers."]
    assert [weight.shape for weight in together.model.weights] == [weight.shape for weight in alone.model.weights]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("{", "Invalid JSON"),
        ('{"cluster": {"chief": ["a:1"], "worker": ["b:1"]}, "task": {"type": "chief"}}', "one worker and one ps"),
        ('{"cluster": {"ps": ["a:1"], "worker": ["b:1"]}, "task": {"type": "ps"}}', "Start `widedeep worker` here"),
    ],
)
def test_a_wrong_tf_config_is_explained(monkeypatch, config, message):
    monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(InputError, match=message):
        training_workers()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ties a socket to an interface")
def test_a_listener_is_tied_to_the_interface_of_its_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert confine_listener(f"localhost:{listener.getsockname()[1]}") == "lo"
        assert listener.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16) == b"lo\0"
