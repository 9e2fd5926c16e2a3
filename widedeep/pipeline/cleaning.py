"""Finds what a work folder no longer needs, and deletes it. Imports no TensorFlow."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

from ml_metadata.proto import Artifact

from widedeep.data.day_store import is_entry
from widedeep.pipeline.lineage import Lineage, Output, succeeded
from widedeep.pipeline.result import readable_outputs
from widedeep.pipeline.seals import SEAL, files_in
from widedeep.pipeline.workspace import Workspace
from widedeep.serving_config.opened import versions_of
from widedeep.serving_config.versions import Versions

_CHECKPOINT_SUFFIXES = (".npz", ".partial")
_DAY_FILE = r"day\.json|(part-)?[\d-]+\.parquet"


@dataclass(frozen=True)
class Leftover:
    kind: str
    path: str
    bytes: int
    delete: Callable[[], object]


def leftovers(held: Workspace, keep: int) -> list[Leftover]:
    """All but the protected and the `keep` newest versions, their results, and what each step made last."""
    versions, lineage = versions_of(held.spec, held.workdir), held.lineage
    kept_versions = versions.protected() | set(versions.numbers()[::-1][:keep])
    needed = _made_last(lineage) | _results_of(lineage, versions, kept_versions)
    return [
        *_old_versions(versions, kept_versions),
        *_old_artifacts(lineage, set(needed)),
        *_old_days(held.workdir.days, needed.values()),
        *_unfinished(lineage, held.workdir.artifacts),
        *_old_checkpoints(held.workdir.artifacts / "Trainer" / "checkpoints"),
    ]


def _made_last(lineage: Lineage) -> dict[int, Output]:
    """They are the cache of the next run."""
    last: dict[int, list[Output]] = {}
    for execution in filter(succeeded, reversed(lineage.executions())):
        if execution.type_id not in last:
            outputs = list(lineage.outputs(execution).values())
            if all(map(lineage.holds, outputs)):
                last[execution.type_id] = outputs
    return {output.id: output for outputs in last.values() for output in outputs}


def _results_of(lineage: Lineage, versions: Versions, numbers: set[int]) -> dict[int, Output]:
    return {
        output.id: output
        for version in versions.history()
        if version.version in numbers
        for run_id in lineage.runs_that_pushed(version.model_id)
        for output in readable_outputs(lineage.steps(run_id))
    }


def _old_versions(versions: Versions, kept: set[int]) -> Iterator[Leftover]:
    for number in versions.numbers():
        if number not in kept and (files := versions.shelf.files(number)):
            size = sum(file.stat().st_size for file in files)
            yield Leftover("version", str(versions.folder(number)), size, partial(versions.remove, number))


def _old_artifacts(lineage: Lineage, needed: set[int]) -> Iterator[Leftover]:
    for artifact in sorted(lineage.artifacts(), key=lambda found: found.id):
        if artifact.id not in needed and (files := _written(artifact)):
            yield _leftover("artifact", Path(artifact.uri), files, partial(_mark_deleted, lineage, artifact))


def _written(artifact: Artifact) -> list[Path]:
    """By its seal. Another runner leaves none, so there the step's files are those no younger than the artifact."""
    folder, seal = Path(artifact.uri), Output.of(artifact).properties.get(SEAL)
    if seal is None:
        return _written_by(folder, artifact.create_time_since_epoch)
    return [folder / name for name in json.loads(seal) if (folder / name).is_file()]


def _mark_deleted(lineage: Lineage, artifact: Artifact) -> None:
    artifact.state = Artifact.DELETED
    lineage.store.put_artifacts([artifact])


def _old_days(days: Path, needed: Iterable[Output]) -> Iterator[Leftover]:
    used = {name for output in needed for name in json.loads(output.properties.get("days", "[]"))}
    for folder in sorted(days.glob("*")):
        files = [file for file in folder.glob("*") if re.fullmatch(_DAY_FILE, file.name)]
        if files and is_entry(folder.name) and folder.name not in used:
            yield _leftover("day", folder, files)


def _unfinished(lineage: Lineage, artifacts: Path) -> Iterator[Leftover]:
    """What killed steps wrote. The folder is locked, so none of them is still running."""
    executions = lineage.executions()
    for execution, following in zip_longest(executions, executions[1:]):
        if not succeeded(execution):
            ended = following.create_time_since_epoch if following else time.time() * 1000
            for folder in (artifacts / lineage.node_of(execution)).glob(f"*/{execution.id}"):
                if files := _written_by(folder, ended):
                    yield _leftover("unfinished", folder, files)


def _old_checkpoints(folder: Path) -> Iterator[Leftover]:
    """The newest stays, for a training that is to be resumed."""
    files = [file for file in files_in(folder) if file.suffix in _CHECKPOINT_SUFFIXES]
    files.sort(key=lambda file: (file.suffix == ".npz", file.stat().st_mtime_ns))
    for file in files[:-1]:
        yield Leftover("checkpoint", str(file), file.stat().st_size, file.unlink)


def _written_by(folder: Path, milliseconds: float) -> list[Path]:
    return [file for file in files_in(folder) if file.stat().st_mtime_ns // 10**6 <= milliseconds]


def _leftover(kind: str, folder: Path, files: Sequence[Path], then: Callable[[], None] = lambda: None) -> Leftover:
    def delete() -> None:
        for file in files:
            file.unlink(missing_ok=True)
        then()  # After the files, since on a full disk the store cannot be written.
        for inner in sorted([folder, *folder.rglob("*")], reverse=True):
            with suppress(OSError):  # Only an empty folder goes.
                inner.rmdir()

    # A day's files are hard links, shared between artifacts.
    return Leftover(
        kind, str(folder), sum(status.st_size // status.st_nlink for status in map(Path.stat, files)), delete
    )
