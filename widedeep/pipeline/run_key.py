"""What makes two runs the same run: the data, the spec and the package."""

import hashlib
from functools import cache
from pathlib import Path

import widedeep
from widedeep.data import files
from widedeep.spec import Spec

_NOT_CODE = (".pyc", ".gz", "")


def run_key(spec: Spec, fingerprint: str) -> str:
    """`fingerprint` stands for the data. The baseline is left out, since each push changes it."""
    settings = spec.model_dump_json(exclude={"metadata"}, exclude_none=True)
    vectors = [getattr(feature, "pretrained", None) for feature in spec.features.values()]
    other_files = files.fingerprint(file for named in vectors if named for file in files.find_files(named.file))
    return hashlib.sha256("\n".join([fingerprint, other_files, settings, package_digest()]).encode()).hexdigest()


@cache
def package_digest() -> str:
    """The version and a hash of the code, since installs from git share a version."""
    found = Path(widedeep.__file__).parent.rglob("*")
    sources = sorted(file for file in found if file.is_file() and file.suffix not in _NOT_CODE)
    return f"{widedeep.__version__}+{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:12]}"
