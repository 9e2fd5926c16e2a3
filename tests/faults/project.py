"""A small project, and what must hold of it after any fault."""

import hashlib
import json
import re

import numpy as np

import widedeep
from tests.faults.runs import Run
from tests.pipeline.support import edit
from tests.support import click_log, write_project

TRAIN_ROWS, EVAL_ROWS = 3000, 1000
TRAIN = {"epochs": 3, "batch_size": 128, "checkpoint_seconds": 0}
_PROBE = click_log(50, seed=9)


class Project:
    def __init__(self, folder, workdir=None, train=TRAIN):
        self.folder, self.workdir = folder, workdir or folder / "work"
        self._train, self._loaded = train, {}
        self.renew_data()

    def renew_data(self):
        """The same rows in new files: the next run has every step to do, and must come to the same model."""
        spec = write_project(self.folder, click_log(TRAIN_ROWS), click_log(EVAL_ROWS, seed=1))
        self.spec = edit(spec, train=self._train)

    def start(self, **holding):
        return Run("run", self.spec, "--workdir", self.workdir, "--json", **holding)

    def run(self):
        with self.start() as run:
            return run.result()

    def versions(self):
        """Every folder that TF Serving would take for a version."""
        return sorted(int(folder.name) for folder in self.workdir.glob("serving/clicks/*"))

    def served(self):
        config = self.workdir / "serving/models.config"
        if not config.exists():
            return None
        [version] = re.findall(r"versions: (\d+)", config.read_text())
        return int(version)

    def checkpoint_epoch(self):
        """The epoch, from 1, in which a training would resume."""
        for file in self.workdir.glob("artifacts/Trainer/checkpoints/*.npz"):
            with np.load(file) as saved:
                return len(json.loads(str(saved["arr_0"]))["history"]["epochs"]) + 1
        return None

    def scores(self, version):
        """A version is loaded when it is first seen. From then on, its bytes must stay the same."""
        folder = self.workdir / f"serving/clicks/{version}"
        digests = {file: hashlib.sha256(file.read_bytes()).digest() for file in folder.rglob("*") if file.is_file()}
        if version not in self._loaded:
            self._loaded[version] = digests, widedeep.load(folder).predict(_PROBE)
        assert digests == self._loaded[version][0]
        return self._loaded[version][1]

    def assert_servable(self, expected_scores):
        """No version is lost, each is whole, and `models.config` names one of them."""
        assert set(self._loaded) <= set(self.versions())
        assert self.served() in [None, *self.versions()]
        for version in self.versions():
            np.testing.assert_allclose(self.scores(version), expected_scores, atol=1e-5)


def start_of(step):
    """For `hold_at`: the step makes its first output folder."""
    return rf"os.mkdir .*/artifacts/{step}/\w+/\d+$"
