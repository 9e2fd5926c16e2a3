"""ML Metadata on real database servers, started on loopback."""

import glob
import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from tfx.orchestration.local.local_dag_runner import LocalDagRunner

import widedeep
from tests.pipeline.support import STEPS, edit, free_port, version_folders, wait_until
from tests.support import SETTINGS, cli, make_spec, write_project
from widedeep import progress
from widedeep.pipeline.workspace import hold_workspace
from widedeep.spec import load_spec
from widedeep.spec.metadata import PASSWORD_VARIABLES

PASSWORD = "s3cret 'pass\"word"
AWKWARD = ["\\N", "it's", '"東京"']
# Neither server runs as root.
AS_USER = {"user": "nobody"} if os.geteuid() == 0 else {}


def program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *glob.glob("/usr/lib/postgresql/*/bin")]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"{name} is not installed")


def postgresql(folder, port):
    (folder / "password").write_text(PASSWORD)
    setup = [program("initdb"), "-N", "-U", "ml", "-A", "md5", "--pwfile", folder / "password", folder / "data"]
    return setup, [program("postgres"), "-D", folder / "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]


def mysql(folder, port):
    quoted = PASSWORD.replace("'", "''")
    (folder / "users.sql").write_text(f"GRANT ALL ON lineage.* TO ml@'127.0.0.1' IDENTIFIED BY '{quoted}';\n")
    data = ["--no-defaults", f"--datadir={folder}/data", "--skip-name-resolve", "--innodb-log-file-size=8M"]
    place = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
    serve = [program("mariadbd"), *data, *place, f"--init-file={folder}/users.sql"]
    return [program("mariadb-install-db"), *data, "--skip-test-db"], serve


@contextmanager
def running(command, port):
    def answers():
        assert server.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, cwd="/", **AS_USER) as server:
        try:
            wait_until(answers)
            if "postgres" in command[0]:
                ready = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
                wait_until(lambda: subprocess.call(ready) == 0)
            yield server
        finally:
            server.send_signal(2 if "postgres" in command[0] else 15)


@pytest.mark.parametrize("kind", [postgresql, mysql])
def test_runs_against_a_server(kind, tmp_path, monkeypatch, caplog):
    port, variable, work = free_port(), PASSWORD_VARIABLES[kind.__name__], tmp_path / "work"
    settings = {"kind": kind.__name__, "host": "127.0.0.1", "port": port, "database": "lineage", "user": "ml"}
    spec = write_project(tmp_path, metadata=settings, data=SETTINGS["data"] | {"missing": AWKWARD})
    with tempfile.TemporaryDirectory() as folder:
        setup, serve = kind(Path(folder), port)
        if AS_USER:
            shutil.chown(folder, **AS_USER)
        subprocess.run(setup, check=True, cwd="/", **AS_USER)

        down = cli("run", spec, "--workdir", work)
        assert down.returncode == 2
        assert down.stderr.startswith(f"Error: Cannot reach the metadata server {kind.__name__}://ml@127.0.0.1:{port}")

        with running(serve, port) as server:
            monkeypatch.delenv(variable, raising=False)
            with pytest.raises(widedeep.InputError, match=f"Set the password in {variable}"):
                widedeep.run(spec, work)
            monkeypatch.setenv(variable, "s3cret but wrong")
            with pytest.raises(widedeep.InputError, match=f"Check the password in {variable}"):
                widedeep.run(spec, work)
            monkeypatch.setenv(variable, PASSWORD)

            class Outage(progress.Listener):
                def step_started(self, step):
                    if step == "Trainer":
                        server.send_signal(2 if kind is postgresql else 15)
                        server.wait()

            with progress.listening(Outage()), pytest.raises(widedeep.InputError, match="Cannot reach"):
                widedeep.run(spec, work)

        with running(serve, port):
            result = widedeep.run(spec, work)
            assert (result.version, result.cached) == (1, STEPS[:5])
            assert result.paths.metadata == f"{kind.__name__}://ml@127.0.0.1:{port}/lineage"
            assert widedeep.run(spec, work).cached == STEPS
            with hold_workspace(load_spec(spec), work) as held:
                given = held.lineage.executions()[0].custom_properties["spec"].string_value
            assert json.loads(given)["data"]["missing"] == AWKWARD
            if kind is postgresql:
                with pytest.raises(widedeep.InputError, match="not safe on PostgreSQL"):
                    widedeep.pipeline.build(spec, work)
            else:
                caplog.set_level("INFO", "absl")
                LocalDagRunner().run(widedeep.pipeline.build(edit(spec, evaluate={"slices": ["genre"]}), work))
                assert (sorted(widedeep.run(spec, work).cached), version_folders(work)) == (sorted(STEPS), [1])
                assert "connection config" in caplog.text

        assert not (work / "metadata.db").exists()
        stored = [*work.rglob("*"), *Path(folder, "data").rglob("*")]
        assert [file for file in stored if file.is_file() and b"s3cret" in file.read_bytes()] == []
        assert "s3cret" not in caplog.text


@pytest.mark.parametrize(
    ("metadata", "problem"),
    [
        ("mysql://ml:s3cret@db/lineage", "no URL"),
        ({"url": "mysql://ml:s3cret@db/lineage"}, "no URL"),
        ({"kind": "mysql", "host": "db", "database": "a", "user": "ml", "password": "s3cret"}, "MYSQL_PWD"),
        ({"kind": "mysql", "host": "db", "user": "ml"}, "metadata.database: this key is required"),
        ({"kind": "mysql", "host": "db", "user": "ml", "database": "a; DROP DATABASE b"}, "metadata.database"),
        ({"host": "db"}, "kind: postgresql"),
    ],
)
def test_a_wrong_section_is_explained_without_repeating_a_password(metadata, problem):
    with pytest.raises(widedeep.InputError, match=problem) as refused:
        make_spec(metadata=metadata)
    assert "s3cret" not in str(refused.value)


def test_a_damaged_sqlite_file_is_explained_and_left_alone(tmp_path):
    (tmp_path / "metadata.db").write_text("not a database " * 100)
    with pytest.raises(widedeep.InputError, match=r"Cannot open the metadata store .*move it away"):
        widedeep.run(write_project(tmp_path), tmp_path)
    assert (tmp_path / "metadata.db").read_text() == "not a database " * 100
