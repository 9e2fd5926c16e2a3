"""The pushed versions of a model, and which of them is served."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from upath import UPath

from widedeep.errors import InputError, listed
from widedeep.locks import locked
from widedeep.serving_config.models_config import ModelsConfig
from widedeep.serving_config.record import Origin
from widedeep.serving_config.shelf import OWN_FOLDER, Shelf
from widedeep.spec.serve import CANARY_SUFFIX

State = Literal["served", "canary", "rolled back", "idle"]


class Version(Origin):
    version: int
    state: State
    model_id: str
    run_keys: list[str]
    path: str | None
    """None once the model is deleted."""


class Versions:
    """`ROOT/NAME/1`, `ROOT/NAME/2`, … and `ROOT/models.config`, which lists the served one and the canary.

    Each call reads the files anew, and each change is one rewrite of `models.config` under a lock.
    """

    def __init__(self, root: UPath, name: str, base_path: str | None = None) -> None:
        self.root, self.name, self.canary_name = UPath(root), name, name + CANARY_SUFFIX
        self.shelf = Shelf(self.root, name)
        self.base_path = base_path or str(self.shelf.base)

    def numbers(self) -> list[int]:
        return self.shelf.numbers()

    def listed(self) -> dict[str, int]:
        """The version under `NAME` and the one under `NAME-canary`, where they are listed."""
        config = ModelsConfig(self.root)
        return {name: version for name in (self.name, self.canary_name) if (version := config.version(name))}

    def served(self) -> int | None:
        return self.listed().get(self.name)

    def canary(self) -> int | None:
        return self.listed().get(self.canary_name)

    def folder(self, version: int | None = None) -> UPath:
        """The SavedModel of a version; by default, of the served one."""
        served = self.served()
        version = served if version is None else version
        if version is None and (canary := self.canary()):
            raise InputError(
                f"No version of {self.name!r} is served yet. Promote the canary, or name version {canary}."
            )
        if version is None:
            raise InputError(f"No version of {self.name!r} is in {self.root}. Run the spec first, or give --workdir.")
        if not self.shelf.is_whole(version):
            raise InputError(f"{self.shelf.base} has no version {version}. It has {listed(self.numbers()) or 'none'}.")
        return self.shelf.model(version)

    def history(self) -> list[Version]:
        """Oldest first. A deleted version is in it only if it was rolled back, so that it is not pushed again."""
        config, whole = ModelsConfig(self.root), self.numbers()
        states: dict[int | None, State] = dict.fromkeys(config.past(self.name).rolled_back, "rolled back")
        states |= {config.version(self.canary_name): "canary", config.version(self.name): "served"}
        return [
            Version(
                **dict(label.origin),
                version=number,
                state=states.get(number, "idle"),
                model_id=label.model_id,
                run_keys=label.run_keys,
                path=str(self.shelf.model(number)) if number in whole else None,
            )
            for number in sorted({*whole, *config.past(self.name).rolled_back})
            if (label := self.shelf.label(number))
        ]

    def find(self, run_key: str) -> Version | None:
        """The version in which a run with this key ended."""
        return next((version for version in reversed(self.history()) if run_key in version.run_keys), None)

    def promote(self, version: int | None = None) -> int:
        """Serve the canary, or a named version."""
        with self._changing() as config:
            version = config.version(self.canary_name) if version is None else version
            if version is None:
                raise InputError(
                    f"{self.name!r} has no canary. Set serve.canary and run the spec, or give --version N."
                )
            self.serve(config, version)
        return version

    def rollback(self, version: int | None = None) -> int:
        """Serve the version that was served before, or a named one."""
        with self._changing() as config:
            past, left = config.past(self.name), config.version(self.name)
            version = self._previous(config) if version is None else version
            if version is None:
                remedy = "To withdraw the canary, give --canary." if self.canary() else "Name one with --to N."
                raise InputError(f"No version of {self.name!r} that was served earlier is in {self.root}. {remedy}")
            earlier = past.earlier
            self.serve(config, version)
            if left not in (None, version) and (version in earlier or version < left):
                past.earlier = earlier[: earlier.index(version)] if version in earlier else earlier
                past.rolled_back.append(left)
        return version

    def withdraw_canary(self) -> int:
        with self._changing() as config:
            if (version := config.version(self.canary_name)) is None:
                raise InputError(f"{self.name!r} has no canary to withdraw.")
            config.unlist(self.canary_name)
            config.past(self.name).rolled_back.append(version)
        return version

    def protected(self) -> set[int]:
        """The served version, the canary, and the one that `rollback` would return to."""
        config = ModelsConfig(self.root)
        needed = (config.version(self.name), config.version(self.canary_name), self._previous(config))
        return {version for version in needed if version}

    def remove(self, version: int) -> bool:
        """Delete `shelf.files(version)`, unless the version is protected by now. Says whether it did."""
        with self.locked():
            if removable := version not in self.protected():
                self.shelf.remove(version)
        return removable

    def serve(self, config: ModelsConfig, version: int, canary: bool = False) -> None:
        """List a version in `config`, for the holder of the lock to save."""
        self.folder(version)
        past, left = config.past(self.name), config.version(self.name)
        past.rolled_back = [other for other in past.rolled_back if other != version]
        config.list(self.canary_name if canary else self.name, version, self.base_path)
        if not canary:
            past.earlier = [other for other in [*past.earlier, left] if other and other != version]
            if config.version(self.canary_name) == version:
                config.unlist(self.canary_name)

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            with locked(self.root / OWN_FOLDER / ".lock"):
                yield
        except OSError as error:
            raise InputError(
                f"Cannot write to the push folder {self.root}: {error.strerror or error}. Mend that and try again."
            ) from error

    @contextmanager
    def _changing(self) -> Iterator[ModelsConfig]:
        if not self.listed() and not self.numbers():
            raise InputError(f"No version of {self.name!r} is in {self.root}. Run the spec first, or give --workdir.")
        with self.locked():
            config = ModelsConfig(self.root)
            yield config
            config.save()

    def _previous(self, config: ModelsConfig) -> int | None:
        whole = set(self.numbers()) - {config.version(self.name)}
        return next((version for version in reversed(config.past(self.name).earlier) if version in whole), None)
