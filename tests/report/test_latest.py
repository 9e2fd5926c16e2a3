import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from upath import UPath

from tests.support import cli, make_spec
from widedeep.errors import InputError
from widedeep.report.facts import Facts, spec_text
from widedeep.report.latest import rewrite_latest
from widedeep.workdir import Workdir


def copy_report(pushed, workdir, execution, **changes):
    folder = UPath(workdir / "artifacts/Reporter/report" / str(execution))
    folder.mkdir(parents=True)
    Facts.load(UPath(pushed.result.paths.report).parent).model_copy(update=changes).save(folder)
    return folder


def test_the_command_writes_the_same_page_again_without_tensorflow(pushed, tmp_path):
    shutil.copytree(pushed.workdir, tmp_path / "work")
    page = tmp_path / "work" / Path(pushed.result.paths.report).relative_to(pushed.workdir)
    written = page.read_bytes()
    page.unlink()
    command = [sys.executable, "-X", "importtime", "-m", "widedeep", "report", pushed.spec, "--json"]
    done = subprocess.run([*command, "--workdir", tmp_path / "work"], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == {"report": str(tmp_path / "work/latest-report.html")}
    assert page.read_bytes() == (tmp_path / "work/latest-report.html").read_bytes() == written
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "jinja2" in imported and not imported & {"tensorflow", "tfx.types", "plotly", "apache_beam"}


def test_takes_the_latest_report_of_this_spec(pushed, tmp_path):
    copy_report(pushed, tmp_path, 9)
    copy_report(pushed, tmp_path, 18, warnings=["The later run."])
    copy_report(pushed, tmp_path, 27, name="another")
    copy = rewrite_latest(make_spec(), Workdir(tmp_path), tmp_path / "new folder/copy.html")
    assert b"The later run." in copy.read_bytes()


def test_shows_the_versions_as_they_stand_and_leaves_the_runs_own_page(pushed, tmp_path):
    own = copy_report(pushed, tmp_path, 9, version=1) / "report.html"
    own.write_text("as the run wrote it")
    assert "1 (this run)" not in rewrite_latest(make_spec(), Workdir(tmp_path)).read_text(encoding="utf-8")
    shutil.copytree(pushed.workdir / "serving", tmp_path / "serving")
    assert "1 (this run)" in rewrite_latest(make_spec(), Workdir(tmp_path)).read_text(encoding="utf-8")
    assert own.read_text() == "as the run wrote it"


def test_a_damaged_record_is_named_and_no_older_report_is_shown_in_its_place(pushed, tmp_path):
    copy_report(pushed, tmp_path, 9)
    (copy_report(pushed, tmp_path, 18) / "report.json").write_text("{")
    with pytest.raises(InputError, match=r"18/report\.json is damaged"):
        rewrite_latest(make_spec(), Workdir(tmp_path))


def test_says_what_to_do_before_the_first_run(tmp_path):
    with pytest.raises(InputError, match="Run the spec first"):
        rewrite_latest(make_spec(), Workdir(tmp_path))


def test_will_not_write_over_a_file_of_another_kind(pushed, tmp_path):
    (tmp_path / "train.csv").write_text("a,b")
    done = cli("report", pushed.spec, "--workdir", pushed.workdir, "--out", tmp_path / "train.csv")
    assert done.returncode == 2 and ".html" in done.stderr and (tmp_path / "train.csv").read_text() == "a,b"


def test_the_spec_is_shown_without_passwords():
    text = spec_text(make_spec(data={"train": "sftp://ann:secret@files/train.csv", "eval": "eval.csv"}))
    assert "sftp://files/train.csv" in text and "secret" not in text and "metadata" not in text
