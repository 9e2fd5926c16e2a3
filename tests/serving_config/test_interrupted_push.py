"""A push is killed, or meets a full disk, at each of its file operations in turn."""

import json
import subprocess
import sys

import pytest
from upath import UPath

from tests.s3 import bucket, s3_server  # noqa: F401
from tests.serving_config.pushes import is_whole, pusher
from widedeep import folders, locks
from widedeep.serving_config import shelf
from widedeep.serving_config.versions import Versions

# A process of its own, because forking one that has loaded TensorFlow is not safe.
INTERRUPTING = """
import errno, itertools, json, os, shutil, signal, sys
from upath import UPath
from tests.serving_config.pushes import model_folder, pusher
from tests.support import make_spec
from widedeep import InputError
from widedeep.serving_config.pushing import Candidate, push
from widedeep.serving_config.versions import Versions

folder, fault = UPath(sys.argv[1]), sys.argv[2]
pusher(Versions(folder / "start", "clicks"), folder)("a")
candidate = Candidate(make_spec(), model_folder(folder, "b"), baseline=1, kept=[model_folder(folder, "kept")])
for moment in itertools.count():
    shutil.copytree(folder / "start", folder / str(moment))
    if not (child := os.fork()):
        count = itertools.count()

        def hook(event, arguments):
            writes = event in ("os.rename", "os.mkdir") or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            if writes and next(count) >= moment:
                if fault == "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        sys.addaudithook(hook)
        try:
            push(Versions(folder / str(moment), "clicks"), candidate)
        except InputError as error:
            os._exit(2 if "No space left" in str(error) else 1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL if fault == "kill" else 2), status
    if not status:
        break
print(moment)
"""


@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_every_version_stays_whole_and_the_next_push_finishes(tmp_path, fault, pytestconfig):
    command = [sys.executable, "-c", INTERRUPTING, tmp_path, fault]
    done = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) > 20
    for moment in range(json.loads(done.stdout)):
        versions = Versions(UPath(tmp_path, str(moment)), "clicks")
        assert versions.served() == 1
        assert all(is_whole(folder) for folder in versions.shelf.base.iterdir())
        version = pusher(versions, tmp_path)("b", kept=[UPath(tmp_path, "models/kept")]).version
        assert versions.numbers() == [1, version] and versions.served() == version
        assert is_whole(versions.folder()) and is_whole(versions.shelf.kept(version))
        assert not [name for name in folders.files_under(versions.root) if "staging" in name or ".partial" in name]


def test_a_store_lists_no_half_copied_version_and_a_dead_holders_lock_lapses(bucket, tmp_path, monkeypatch):  # noqa: F811
    versions = Versions(bucket / "push", "clicks")
    pushes = pusher(versions, tmp_path)
    pushes("a")

    def dies_before_the_last_file(source, target):
        if target.name == "saved_model.pb":
            patch.setattr(shelf.Shelf, "_sweep", lambda _: None)
            raise KeyboardInterrupt
        folders.copy_file(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shelf, "copy_file", dies_before_the_last_file)
        pushes("b")
    (versions.root / "_widedeep/.lock").write_bytes(b"of a killed process")
    assert folders.files_under(versions.root / "clicks/2") and versions.numbers() == [1] == [versions.served()]
    monkeypatch.setattr(locks, "LEASE_SECONDS", 0.3)
    assert pushes("b").version == 3 and is_whole(versions.folder())
    assert not folders.files_under(versions.root / "clicks/2")
