"""What a component needs to take its place in a spec's pipeline."""

import json
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from widedeep.options import RunOptions
from widedeep.spec import Spec
from widedeep.workdir import Workdir

KEEP = "keep"
"""A folder in an artifact. The Pusher stores its files with the version, for later runs to compare against."""


class Served(BaseModel):
    """The version that `models.config` lists, as an execution property: the baseline and the warm start."""

    version: int
    model_id: str
    model: str
    """Its SavedModel's folder."""
    kept: str
    """The folder with the `KEEP` files of the run that made it."""

    @classmethod
    def deferred(cls, spec: Spec, workdir: Workdir) -> str:
        """A parameter that `parse` answers with the version that is served at that moment."""
        return json.dumps({"deferred": spec.to_json("serve"), "workdir": str(workdir.root)})

    @classmethod
    def parse(cls, parameter: str) -> "Served | None":
        if "deferred" in (given := json.loads(parameter or "{}")):
            from widedeep.components.pusher import served_property

            spec = Spec.model_validate_json(given["deferred"])
            parameter = served_property(spec, Workdir.of(spec, given["workdir"]))
        return cls.model_validate_json(parameter) if parameter else None


@dataclass
class Wiring:
    """Each component's module has a `wire(run: Wiring)` that adds its nodes."""

    spec: Spec
    workdir: Workdir
    options: RunOptions
    package: str
    served: str
    """An execution property, which a component reads with `Served.parse`."""
    fingerprint: str
    """Stands for the data files, or "" if they are only looked at when the pipeline runs."""
    key: str
    """The same for runs of the same data, spec and package, or "" with an empty `fingerprint`."""
    nodes: dict[str, Any] = field(default_factory=dict)

    def add(self, node: Any) -> None:
        self.nodes[node.id] = node

    def output(self, node: str, key: str) -> Any:
        return self.nodes[node].outputs[key]

    def settings(self, *sections: str) -> dict[str, str]:
        """The `spec` and `package` properties of a node that reads these optional sections of the spec."""
        return {"spec": self.spec.to_json(*sections), "package": self.package}


def attach_warnings(artifact: Any, warnings: list[str]) -> None:
    """The run's result lists the warnings of every artifact, cached ones too."""
    artifact.set_string_custom_property("warnings", json.dumps(warnings))
