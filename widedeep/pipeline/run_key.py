"""What makes two runs the same run: the data, the spec and the package."""

import hashlib
from functools import cache
from pathlib import Path

import widedeep
from widedeep.spec import Spec


def run_key(spec: Spec, fingerprint: str) -> str:
    """`fingerprint` stands for the data. The baseline is left out, since each push changes it."""
    settings = spec.model_dump_json(exclude={"metadata"}, exclude_none=True)
    return hashlib.sha256("\n".join([fingerprint, settings, package_digest()]).encode()).hexdigest()


@cache
def package_digest() -> str:
    """The version and a hash of the code, since installs from git share a version."""
    sources = sorted(Path(widedeep.__file__).parent.rglob("*.py"))
    return f"{widedeep.__version__}+{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:12]}"
