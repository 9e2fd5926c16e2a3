"""`models.config`: which version TF Serving loads under which name, and how each model came to that state."""

from contextlib import suppress

from google.protobuf import text_format
from pydantic import BaseModel, TypeAdapter, ValidationError
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig
from upath import UPath

from widedeep.errors import InputError
from widedeep.folders import reaching, write_whole

MODELS_CONFIG = "models.config"
_MARK = b"# widedeep history: "


class Past(BaseModel):
    earlier: list[int] = []
    """The versions that were served before the present one, oldest first."""
    rolled_back: list[int] = []


_PASTS = TypeAdapter(dict[str, Past])


class ModelsConfig:
    """The file as it was when read. The history is a comment in it, so that one write changes both or neither."""

    def __init__(self, root: UPath) -> None:
        self._file = root / MODELS_CONFIG
        text = b""
        with reaching(self._file), suppress(FileNotFoundError, NotADirectoryError):
            text = self._file.fs.cat_file(self._file.path)
        comments = [line for line in text.splitlines() if line.lstrip().startswith(b"#")]
        history = next((line.removeprefix(_MARK) for line in comments if line.startswith(_MARK)), b"{}")
        self._remarks = b"".join(line + b"\n" for line in comments if not line.startswith(_MARK))
        try:
            self._config = text_format.Parse(text, ModelServerConfig())
            self._pasts = _PASTS.validate_json(history)
        except (text_format.ParseError, UnicodeDecodeError, ValidationError) as error:
            raise InputError(
                f"Cannot read {self._file}: {str(error)[:200]}\nMend it, or delete it and choose the version "
                "to serve with `widedeep promote --version N`."
            ) from None
        self._entries = self._config.model_config_list.config

    def past(self, name: str) -> Past:
        """To read and to change."""
        return self._pasts.setdefault(name, Past())

    def version(self, name: str) -> int | None:
        """The version that answers a request to `name`."""
        policies = [entry.model_version_policy for entry in self._entries if entry.name == name]
        return max((version for policy in policies for version in policy.specific.versions), default=None)

    def base_paths(self) -> dict[str, str]:
        return {entry.name: entry.base_path for entry in self._entries}

    def list(self, name: str, version: int, base_path: str) -> None:
        entry = next((entry for entry in self._entries if entry.name == name), None) or self._entries.add()
        entry.name, entry.base_path, entry.model_platform = name, base_path, "tensorflow"
        entry.model_version_policy.specific.versions[:] = [version]

    def unlist(self, name: str) -> None:
        for entry in [entry for entry in self._entries if entry.name == name]:
            self._entries.remove(entry)

    def save(self) -> None:
        self._config.model_config_list.SetInParent()
        body = text_format.MessageToBytes(self._config, as_utf8=True)
        write_whole(self._file, self._remarks + body + _MARK + _PASTS.dump_json(self._pasts) + b"\n")
