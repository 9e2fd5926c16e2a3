"""Recognises a run whose data, spec and package match a pushed version. Imports no TensorFlow."""

from dataclasses import dataclass, replace

from widedeep.pipeline.lineage import Step
from widedeep.pipeline.result import Result, readable_outputs
from widedeep.pipeline.workspace import Workspace
from widedeep.serving_config.opened import versions_of
from widedeep.serving_config.versions import Version

FIRST_STEP, LAST_STEP = "ExampleGen", "Reporter"
"""Known here because building the graph loads TensorFlow."""


@dataclass(frozen=True)
class PushedRun:
    """The run that made a version, under whichever runner."""

    run_id: str
    steps: dict[str, Step]
    version: Version

    @property
    def finished(self) -> bool:
        """False if it was stopped between the push and its last step."""
        return LAST_STEP in self.steps

    def reused_steps(self) -> dict[str, Step]:
        return {name: replace(step, seconds=0.0, cached=True) for name, step in self.steps.items()}

    def result(self, held: Workspace, started: float) -> Result:
        """Its result, with what the Pusher said then replaced by how the version stands now."""
        result = held.result(self.reused_steps(), started)
        outdated = self.steps["Pusher"].outputs["pushed_model"].warnings
        result.warnings = [*(text for text in result.warnings if text not in outdated), *_standing(self.version)]
        return result


def pushed_run(held: Workspace, key: str, force: bool) -> PushedRun | None:
    """None if there is work to do."""
    version = versions_of(held.spec, held.workdir).find(key)
    if not (version and version.path) or (force and version.state not in ("served", "canary")):
        return None
    lineage = held.lineage
    for run_id in lineage.runs_that_pushed(version.model_id, key) or lineage.runs_stopped_in_push(key):
        run = PushedRun(run_id, lineage.steps(run_id), version)
        needed = readable_outputs(run.steps) if run.finished else run.steps.values()
        if all(part.is_intact() for part in needed):
            return run
    return None


def _standing(version: Version) -> list[str]:
    same = f"Version {version.version} was made from this data, spec and package"
    serve_it = f"`widedeep promote --version {version.version}` serves it."
    notices = {
        "served": [],
        "canary": [f"{same}, and is the canary. `widedeep promote` serves it."],
        "idle": [f"{same}, but another is served now. {serve_it}"],
        "rolled back": [f"{same}, and was rolled back, so it is not pushed again. {serve_it}"],
    }
    forced = [f"Version {version.version} was pushed by --force."] if version.forced else []
    return [*forced, *notices[version.state]]
