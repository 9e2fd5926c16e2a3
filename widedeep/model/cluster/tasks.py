"""The cluster that `TF_CONFIG` describes. Imports no TensorFlow."""

import os
from typing import Literal

from pydantic import BaseModel, ValidationError

from widedeep.errors import InputError

EXAMPLE = (
    '{"cluster": {"chief": ["host0:2222"], "worker": ["host1:2222"], "ps": ["host2:2222"]}, '
    '"task": {"type": "chief", "index": 0}}'
)


class Task(BaseModel):
    type: Literal["chief", "worker", "ps"]
    index: int = 0


class Cluster(BaseModel):
    cluster: dict[str, list[str]]
    task: Task

    @property
    def address(self) -> str:
        return self.cluster[self.task.type][self.task.index]


def configured_cluster() -> Cluster | None:
    """None without `TF_CONFIG`, or with one that lists a single machine, as some platforms set for every job."""
    if os.environ.get("TF_CONFIG", "").strip() in ("", "{}"):
        return None
    try:
        found = Cluster.model_validate_json(os.environ["TF_CONFIG"])
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"TF_CONFIG {'.'.join(map(str, problem['loc']))}: {problem['msg']}. An example: {EXAMPLE}"
        ) from None
    if sum(map(len, found.cluster.values())) <= 1:
        return None
    if not (found.cluster.get("worker") and found.cluster.get("ps")):
        raise InputError(f"TF_CONFIG must list at least one worker and one ps. An example: {EXAMPLE}")
    if not 0 <= found.task.index < len(found.cluster.get(found.task.type, [])):
        raise InputError(f"TF_CONFIG's cluster has no {found.task.type} {found.task.index}. An example: {EXAMPLE}")
    return found


def training_workers() -> int:
    """How many workers a training in this process has; 0 to train here."""
    found = configured_cluster()
    if found and found.task.type != "chief":
        raise InputError(
            f"TF_CONFIG makes this a {found.task.type}. Start `widedeep worker` here, and run on the chief."
        )
    return len(found.cluster["worker"]) if found else 0
