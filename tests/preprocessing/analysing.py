"""Fits the transform to examples, without the rest of the pipeline."""

import tempfile

from upath import UPath

from widedeep.data.statistics.collecting import profile_splits
from widedeep.preprocessing.analysis import Analysis


def analyze(spec, examples, engine):
    with tempfile.TemporaryDirectory() as scratch:
        return Analysis(spec, profile_splits(spec, examples, engine, UPath(scratch))["train"])
