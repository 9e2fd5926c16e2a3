"""Decides whether a judged model becomes a version, and makes it one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from upath import UPath

from widedeep.serving_config.models_config import ModelsConfig
from widedeep.serving_config.record import Origin, Record
from widedeep.serving_config.server_files import write_server_files
from widedeep.serving_config.shelf import Label
from widedeep.serving_config.versions import Version, Versions
from widedeep.spec import Spec
from widedeep.spec.serve import CANARY_SUFFIX


@dataclass(frozen=True)
class Candidate:
    spec: Spec
    model: UPath
    origin: Origin = field(default_factory=Origin)
    """Its `reasons` are the gate's objections."""
    baseline: int | None = None
    """The version that the gate compared it with."""
    run_key: str = ""
    kept: Sequence[UPath] = ()
    force: bool = False


@dataclass(frozen=True)
class Outcome:
    version: int | None
    """The version that holds the model and is listed; None if it was held back."""
    warnings: Sequence[str] = ()


def push(versions: Versions, candidate: Candidate) -> Outcome:
    """Safe to repeat, also after a kill: a model that is already there keeps its number."""
    if candidate.origin.reasons and not candidate.force:
        return Outcome(None)
    model_id = Record.load(candidate.model).model_id
    with versions.locked():
        history, config = versions.history(), ModelsConfig(versions.root)
        same = _same_as(history, model_id, candidate.run_key)
        listed = {old.state: old for old in history if old.path and old.state in ("served", "canary")}
        if same and same.path and same.state in ("served", "canary" if candidate.spec.serve.canary else "served"):
            _note_run(versions, same.version, candidate, [])
            _publish(versions, config)
            return Outcome(same.version, _waiting(versions, same.version))
        served = listed["served"].version if "served" in listed else None
        if served != candidate.baseline:
            return Outcome(None, [_stale_verdict(candidate.baseline, served)])
        objections = _objections(candidate, same, list(listed.values()))
        if objections and not candidate.force:
            return Outcome(None, [f"Not pushed: {why} {remedy}" for why, remedy in objections])
        overruled = [*candidate.origin.reasons, *(why for why, _ in objections)]
        version = (
            same.version
            if same and same.path and same.model_id == model_id
            else _add(versions, candidate, model_id, overruled)
        )
        _note_run(versions, version, candidate, overruled)
        config.unlist(versions.canary_name)  # An older canary must not be promoted over this model.
        versions.serve(config, version, candidate.spec.serve.canary)
        _publish(versions, config)
    forced = [f"Version {version} was pushed by --force, and is marked so."] if overruled else []
    return Outcome(version, [*forced, *_waiting(versions, version)])


def _same_as(history: Sequence[Version], model_id: str, run_key: str) -> Version | None:
    """The version with this model, or else one that is listed or rolled back and that a run like this one made."""
    twins = [old for old in history if old.model_id == model_id]
    alike = [old for old in history if run_key in old.run_keys and old.state != "idle"]
    return next(reversed([*alike, *twins]), None)


def _waiting(versions: Versions, version: int) -> list[str]:
    notice = f"Version {version} is listed as {versions.canary_name}. `widedeep promote` serves it."
    return [notice] if versions.canary() == version else []


def _stale_verdict(baseline: int | None, served: int | None) -> str:
    return (
        f"Not pushed: the served version changed from {baseline or 'none'} to {served or 'none'} during this run, "
        "so the gate's verdict is out of date. Run again to judge the model against the one served now."
    )


def _objections(candidate: Candidate, same: Version | None, listed: Sequence[Version]) -> list[tuple[str, str]]:
    """Each with its remedy."""
    objections = []
    if same and same.state == "rolled back":
        objections.append((f"this model is version {same.version}, which was rolled back.", "--force pushes it again."))
    day = candidate.origin.last_day
    newer = [old for old in listed if day and old.last_day and old.last_day > day]
    if newer and not candidate.spec.serve.allow_older_data:
        why = f"this model's data end on {day}, and those of version {newer[-1].version} on {newer[-1].last_day}."
        objections.append((why, "To replace it all the same, set serve.allow_older_data or give --force."))
    return objections


def _add(versions: Versions, candidate: Candidate, model_id: str, overruled: list[str]) -> int:
    past = ModelsConfig(versions.root).past(versions.name)
    version = 1 + max(
        [0, *versions.shelf.used_numbers(), *versions.listed().values(), *past.earlier, *past.rolled_back]
    )
    origin = candidate.origin.model_copy(update={"forced": bool(overruled), "reasons": overruled})
    record = Record(model_id=model_id, spec=candidate.spec, origin=origin)
    versions.shelf.add(version, candidate.model, record, Label(model_id=model_id, origin=origin), candidate.kept)
    return version


def _note_run(versions: Versions, version: int, candidate: Candidate, overruled: list[str]) -> None:
    if label := versions.shelf.label(version):
        label.run_keys = [key for key in dict.fromkeys([*label.run_keys, candidate.run_key]) if key]
        if overruled:
            label.origin.forced, label.origin.reasons = True, overruled
        versions.shelf.relabel(version, label)


def _publish(versions: Versions, config: ModelsConfig) -> None:
    for name in (versions.name, versions.canary_name):  # The base path may have changed, or the folder moved.
        if version := config.version(name):
            config.list(name, version, versions.base_path)
    paths = config.base_paths().items()
    write_server_files(versions.root, {name.removesuffix(CANARY_SUFFIX): path for name, path in paths})
    config.save()
