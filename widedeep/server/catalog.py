"""The versions in memory, kept in step with `models.config`."""

import gc
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from grpc import StatusCode
from tensorflow_serving.apis.get_model_status_pb2 import ModelVersionStatus
from tensorflow_serving.apis.model_pb2 import ModelSpec

from widedeep.errors import listed
from widedeep.server import metrics
from widedeep.server.loaded import LoadedModel
from widedeep.server.refusal import Refusal
from widedeep.serving_config.versions import Versions

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 2.0, 60.0


@dataclass(frozen=True)
class Servable:
    name: str
    version: int
    fingerprint: bytes
    model: LoadedModel


@dataclass(frozen=True)
class _Failure:
    version: int
    cause: str
    at: float
    pause: float


class Catalog:
    """One thread calls `refresh` while another reads. The public dictionaries are replaced, never changed."""

    def __init__(self, versions: Versions, report: Callable[[str], None]) -> None:
        self._versions, self._report = versions, report
        self.serving: dict[str, Servable] = {}
        self.states: dict[tuple[str, int], ModelVersionStatus] = {}
        self._failures: dict[str, _Failure] = {}
        self._config_fault = ""
        self._dropped = False

    def find(self, spec: ModelSpec) -> Servable:
        """The version that a request names, or TF Serving's refusal."""
        if not spec.name:
            raise Refusal("ModelSpec has no name specified.")
        choice = spec.WhichOneof("version_choice")
        if choice == "version_label":
            raise Refusal(f"Unrecognized servable version label: {spec.version_label}")
        serving = self.serving
        found = serving.get(spec.name)
        if found is None or (choice and spec.version.value != found.version):
            wanted = f"Specific({spec.name}, {spec.version.value})" if choice else f"Latest({spec.name})"
            served = listed(f"{each.name}/versions/{each.version}" for each in serving.values())
            raise Refusal(f"Servable not found for request: {wanted}. Served: {served}.", StatusCode.NOT_FOUND)
        return found

    def numbers(self) -> dict[str, int]:
        return {name: servable.version for name, servable in self.serving.items()}

    def known(self, name: str) -> str:
        """The name if it is served, else nothing."""
        return name if name in self.serving else ""

    def refresh(self) -> None:
        """Serve what `models.config` lists. Whatever goes wrong, what was served stays served."""
        if self._dropped:
            gc.collect()  # A graph is full of cycles, and its last requests have ended by now.
            self._dropped = False
        wanted = self._read_config()
        for name, version in wanted.items():
            self._follow(name, version)
        for name in self.serving.keys() - wanted.keys() if wanted else ():
            self._switch(name, None)
        self._failures = {name: failure for name, failure in self._failures.items() if name in wanted}

    def _read_config(self) -> dict[str, int]:
        wanted: dict[str, int] = {}
        try:
            wanted = self._versions.listed()
            fault = "" if wanted else "it is missing, or lists no version of this model"
        except Exception as error:
            fault = str(error)
        if fault and fault != self._config_fault:
            self._report(f"Cannot follow models.config: {fault}")
        self._config_fault = fault
        return wanted

    def _follow(self, name: str, version: int) -> None:
        current, failure = self.serving.get(name), self._failures.get(name)
        if failure and failure.version != version:
            failure = None
        if failure and time.monotonic() < failure.at + failure.pause:
            return
        fingerprint = self._fingerprint(version)
        # A number comes back with another model when the folder is deleted and the spec is run again.
        unchanged = current and current.version == version
        if current and unchanged and fingerprint in (current.fingerprint, b""):
            self._failures.pop(name, None)
            return
        twins = [each for each in self.serving.values() if (each.version, each.fingerprint) == (version, fingerprint)]
        if not unchanged and not failure:
            self._set_state(name, version, ModelVersionStatus.LOADING)
        try:
            model = twins[0].model if twins else LoadedModel(self._versions.folder(version))
        except Exception as error:
            self._fail(name, version, error, failure)
        else:
            self._failures.pop(name, None)
            self._switch(name, Servable(name, version, fingerprint, model))

    def _fingerprint(self, version: int) -> bytes:
        with suppress(Exception):  # If it matters, the load fails too, and says why.
            return (self._versions.shelf.model(version) / "fingerprint.pb").read_bytes()
        return b""

    def _switch(self, name: str, new: Servable | None) -> None:
        old = self.serving.get(name)
        others = {key: each for key, each in self.serving.items() if key != name}
        self.serving = others | {name: new} if new else others
        if old and not (new and new.version == old.version):
            self._set_state(name, old.version, ModelVersionStatus.END)
        self._dropped |= old is not None
        if new:
            self._set_state(name, new.version, ModelVersionStatus.AVAILABLE)
            metrics.SERVED.labels(name).set(new.version)
        else:
            metrics.SERVED.remove(name)
        self._report(f"{name} serves version {new.version}." if new else f"{name} is no longer served.")

    def _fail(self, name: str, version: int, error: Exception, earlier: _Failure | None) -> None:
        cause = " ".join(str(getattr(error, "message", error)).split())[-500:] or type(error).__name__
        pause = min(2 * earlier.pause, _LAST_RETRY_SECONDS) if earlier else _FIRST_RETRY_SECONDS
        self._failures[name] = _Failure(version, cause, time.monotonic(), pause)
        self._dropped = True
        metrics.LOAD_FAILURES.inc()
        current = self.serving.get(name)
        if not current or current.version != version:
            self._set_state(name, version, ModelVersionStatus.END, cause)
        if not earlier or earlier.cause != cause:
            outcome = f"Version {current.version} stays in service." if current else ""
            self._report(f"Version {version} of {name} does not load: {cause.rstrip('.')}. {outcome}".strip())

    def _set_state(self, name: str, version: int, state: int, error: str = "") -> None:
        status = {"error_code": "UNKNOWN" if error else "OK", "error_message": error}
        self.states = self.states | {(name, version): ModelVersionStatus(version=version, state=state, status=status)}
