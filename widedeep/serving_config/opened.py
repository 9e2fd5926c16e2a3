"""Finds a spec's pushed versions. Imports no TensorFlow."""

from upath import UPath

from widedeep.folders import reaching
from widedeep.serving_config.versions import Versions
from widedeep.spec import Spec
from widedeep.workdir import Workdir


def versions_of(spec: Spec, workdir: Workdir) -> Versions:
    with reaching(location := spec.serve.folder or workdir.serving):
        return Versions(UPath(location), spec.name, spec.serve.base_path)
