"""The work folder is on a small file system, which fills up as each step begins."""

import os
import shutil
import subprocess

import pytest

from tests.faults.project import Project, start_of
from tests.pipeline.support import STEPS

pytestmark = pytest.mark.slow


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder], check=False).returncode:
        pytest.skip("mounting a tmpfs needs Linux and root; try `unshare --map-root-user --mount make faults`")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, spare_bytes):
    with (disk / "ballast").open("wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(disk).free - spare_bytes)


# With a little room, a step's first files are written, and a later one or the metadata store meets the end.
@pytest.mark.parametrize("spare_bytes", [0, 16 << 10])
def test_a_full_disk_in_each_step_is_explained_and_loses_nothing(tmp_path, disk, undisturbed, spare_bytes):
    project = Project(tmp_path, workdir=disk / "work")
    project.run()
    project.renew_data()
    for done, step in enumerate(STEPS):
        with project.start(hold_at=start_of(step)) as run:
            run.wait_until_held()
            fill(disk, spare_bytes)
            run.release()
            assert run.wait() == 2, f"{step}: {run.text}"
        assert "Traceback" not in run.text
        assert "no space" in run.text.lower(), f"{step}: {run.text}"
        assert {name for name, cached in run.finished.items() if not cached} == set(STEPS[:done][-1:])
        assert (project.served() == 1) == (step != "Reporter")
        project.assert_servable(undisturbed.scores)
        (disk / "ballast").unlink()
    result = project.run()
    assert (project.versions(), result["cached"]) == ([1, result["version"]], STEPS[:-1])
