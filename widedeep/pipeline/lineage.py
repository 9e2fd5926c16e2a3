"""Reads finished steps and runs from ML Metadata. Imports no TensorFlow."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ml_metadata import MetadataStore, errors
from ml_metadata.proto import Artifact, Event, Execution

from widedeep.pipeline.seals import SEAL, seal_of

_RUN, _NODE = "pipeline_run", "node"


@dataclass(frozen=True)
class Output:
    """An artifact that a step made."""

    id: int
    uri: str
    live: bool
    properties: dict[str, Any]
    """Its custom properties."""

    @classmethod
    def of(cls, artifact: Artifact) -> "Output":
        values = {name: getattr(value, value.WhichOneof("value")) for name, value in artifact.custom_properties.items()}
        return cls(artifact.id, artifact.uri, artifact.state == Artifact.LIVE, values)

    @property
    def warnings(self) -> list[str]:
        return json.loads(self.properties.get("warnings") or "[]")

    def is_intact(self) -> bool:
        """Whether its files are as the step left them. TFX's own runners leave no seal to compare with."""
        if not (self.live and Path(self.uri).exists()):
            return False
        return SEAL not in self.properties or json.loads(self.properties[SEAL]) == seal_of(Path(self.uri))


@dataclass(frozen=True)
class Step:
    """A finished node."""

    name: str
    outputs: dict[str, Output]
    seconds: float = 0.0
    cached: bool = True

    def is_intact(self) -> bool:
        return all(output.is_intact() for output in self.outputs.values())


class Lineage:
    """The past of one pipeline in one folder. A server may also hold that of other pipelines and folders."""

    def __init__(self, store: MetadataStore, pipeline: str, artifacts: Path) -> None:
        self.store, self._pipeline, self._artifacts = store, pipeline, artifacts

    def holds(self, output: Output) -> bool:
        return Path(output.uri).is_relative_to(self._artifacts)

    def outputs(self, execution: Execution) -> dict[str, Output]:
        events = [
            event for event in self.store.get_events_by_execution_ids([execution.id]) if event.type == Event.OUTPUT
        ]
        keys = {event.artifact_id: event.path.steps[0].key for event in events}
        made = {keys[artifact.id]: Output.of(artifact) for artifact in self.store.get_artifacts_by_id(list(keys))}
        return dict(sorted(made.items()))

    def node_of(self, execution: Execution) -> str:
        return self._context_name(execution.id, _NODE).removeprefix(f"{self._pipeline}.")

    def executions(self) -> list[Execution]:
        """All of them, oldest first."""
        return self._executions_in("pipeline", self._pipeline)

    def artifacts(self) -> list[Artifact]:
        context = self.store.get_context_by_type_and_name("pipeline", self._pipeline)
        made = self.store.get_artifacts_by_context(context.id) if context else []
        return [artifact for artifact in made if self.holds(Output.of(artifact))]

    def steps(self, run_id: str) -> dict[str, Step]:
        """The finished steps of a run, in order."""
        steps = [
            Step(
                self.node_of(execution),
                self.outputs(execution),
                seconds=(execution.last_update_time_since_epoch - execution.create_time_since_epoch) / 1000,
                cached=execution.last_known_state == Execution.CACHED,
            )
            for execution in filter(succeeded, self._executions_in(_RUN, run_id))
        ]
        return {step.name: step for step in steps}

    def runs_that_pushed(self, model_id: str, key: str | None = None) -> list[str]:
        """The runs that ended in the version with this model, oldest first; with `key`, only those of that key."""
        try:
            pushes = sorted(map(Output.of, self.store.get_artifacts_by_type("PushedModel")), key=lambda push: push.id)
        except errors.NotFoundError:
            return []
        return [
            self._context_name(event.execution_id, _RUN)
            for push in pushes
            if self.holds(push)
            and push.properties.get("model_id") == model_id
            and key in (None, push.properties.get("run_key"))
            for event in self.store.get_events_by_artifact_ids([push.id])
            if event.type == Event.OUTPUT
        ]

    def runs_stopped_in_push(self, key: str) -> list[str]:
        """The run of this key whose Pusher came last, if that never reported back. It may have pushed all the same."""
        pushes = [
            execution
            for execution in self._executions_in(_NODE, f"{self._pipeline}.Pusher")
            if execution.custom_properties["run_key"].string_value == key
        ]
        return [self._context_name(last.id, _RUN) for last in pushes[-1:] if not succeeded(last)]

    def _executions_in(self, kind: str, name: str) -> list[Execution]:
        context = self.store.get_context_by_type_and_name(kind, name)
        return sorted(self.store.get_executions_by_context(context.id), key=lambda found: found.id) if context else []

    def _context_name(self, execution_id: int, kind: str) -> str:
        type_id = self.store.get_context_type(kind).id
        return next(
            found.name for found in self.store.get_contexts_by_execution(execution_id) if found.type_id == type_id
        )


def succeeded(execution: Execution) -> bool:
    return execution.last_known_state in (Execution.COMPLETE, Execution.CACHED)
