"""The pushed versions of a model, and which of them is served."""

import shutil
import uuid
from pathlib import Path

from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig
from upath import UPath

from widedeep.errors import InputError, listed


class Versions:
    """`ROOT/NAME/1`, `ROOT/NAME/2`, … and `ROOT/models.config`, which lists the served one."""

    def __init__(self, root: Path, name: str) -> None:
        self._root, self._name = root, name
        self._base, self._config = root / name, root / "models.config"

    def numbers(self) -> list[int]:
        return sorted(int(folder.name) for folder in self._base.glob("*") if folder.name.isdecimal())

    def served(self) -> int | None:
        entries = [entry for entry in self._read_config().model_config_list.config if entry.name == self._name]
        return entries[0].model_version_policy.specific.versions[0] if entries else None

    def folder(self, version: int | None = None) -> UPath:
        """The folder of a version; by default, of the served one."""
        version = self.served() if version is None else version
        if version is None:
            raise InputError(f"No version of {self._name!r} is in {self._root}. Run the spec first, or give --workdir.")
        if version not in self.numbers():
            raise InputError(f"{self._base} has no version {version}. It has {listed(self.numbers()) or 'none'}.")
        return UPath(self._base / str(version))

    def push(self, model: UPath) -> int:
        """Add the model as a new version and serve it."""
        version = max([0, *self.numbers(), self.served() or 0]) + 1
        # TF Serving takes any numbered folder under the base path for a version, complete or not.
        staging = self._root / f".staging-{uuid.uuid4().hex}"
        self._base.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copytree(str(model), staging)
            staging.rename(self._base / str(version))
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        self.serve(version)
        return version

    def serve(self, version: int) -> None:
        config = self._read_config()
        entries = config.model_config_list.config
        entry = next((entry for entry in entries if entry.name == self._name), None) or entries.add()
        entry.name, entry.base_path, entry.model_platform = self._name, str(self._base), "tensorflow"
        entry.model_version_policy.specific.versions[:] = [version]
        draft = self._root / ".models.config.new"
        draft.write_bytes(text_format.MessageToBytes(config, as_utf8=True))
        draft.replace(self._config)

    def _read_config(self) -> ModelServerConfig:
        return text_format.Parse(self._config.read_bytes() if self._config.exists() else "", ModelServerConfig())
