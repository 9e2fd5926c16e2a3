import errno
import signal
import subprocess
import sys

import pytest

import widedeep
from tests.pipeline.support import STEPS, version_folders, wait_until
from tests.support import cli, write_project
from widedeep.pipeline.full_disk import full_disk_explained


def test_ctrl_c_ends_a_run_quietly_and_the_next_one_resumes(tmp_path):
    spec, work = write_project(tmp_path), tmp_path / "work"
    command = [sys.executable, "-m", "widedeep", "run", spec, "--workdir", work]
    # A shell ignores SIGINT in its background jobs, and the child would inherit that.
    listen = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as running:
        wait_until((work / "artifacts/Trainer/model_run").exists)
        running.send_signal(signal.SIGINT)
        printed = running.communicate()[1]
    assert (running.returncode, "Traceback" in printed, version_folders(work)) == (130, False, [])
    assert list(work.glob("artifacts/Trainer/model/*")) == []
    assert widedeep.run(spec, work).cached == STEPS[:5]


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.ENOSPC, "No space left on device"),
        OSError(errno.EDQUOT, "Disk quota exceeded"),
        RuntimeError("Error when executing query: database or disk is full query: INSERT"),
    ],
)
def test_a_full_disk_gets_one_message(tmp_path, error):
    with pytest.raises(widedeep.InputError, match="The disk is full"), full_disk_explained(tmp_path):
        raise error


def test_an_unwritable_or_remote_work_folder_is_explained(tmp_path):
    spec = write_project(tmp_path)
    for workdir, problem in [(spec / "work", "Cannot write to the work folder"), ("gs://bucket/work", "on a disk")]:
        refused = cli("run", spec, "--workdir", workdir)
        assert (refused.returncode, problem in refused.stderr, "Traceback" in refused.stderr) == (2, True, False)


@pytest.mark.parametrize("flag", ["--runner=NoSuchRunner", "--direct_num_workers=many"])
def test_a_wrong_beam_flag_is_explained(tmp_path, flag):
    with pytest.raises(widedeep.InputError, match="--beam-arg"):
        widedeep.run(write_project(tmp_path), tmp_path / "work", beam_args=[flag])
