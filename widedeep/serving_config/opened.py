"""Finds a spec's pushed versions. Imports no TensorFlow."""

from upath import UPath

from widedeep.serving_config.versions import Versions
from widedeep.spec import Spec
from widedeep.workdir import Workdir


def versions_of(spec: Spec, workdir: Workdir) -> Versions:
    return Versions(UPath(spec.serve.folder or workdir.serving), spec.name, spec.serve.base_path)
