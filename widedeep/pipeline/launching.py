"""Launches a pipeline's nodes one at a time, as TFX's LocalDagRunner does, and tells what each one made."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ml_metadata.proto import metadata_store_pb2
from tfx.dsl.compiler import compiler, constants
from tfx.orchestration import metadata
from tfx.orchestration.local import runner_utils
from tfx.orchestration.pipeline import Pipeline
from tfx.orchestration.portable import launcher, runtime_parameter_utils
from tfx.orchestration.portable.mlmd import execution_lib

from widedeep import progress


@dataclass(frozen=True)
class Step:
    """A finished node."""

    name: str
    seconds: float
    cached: bool
    outputs: dict[str, Any]
    """Its TFX artifacts, by output name."""


def launch(pipeline: Pipeline, run_id: str) -> Iterator[Step]:
    compiled = compiler.Compiler().compile(pipeline)
    runtime_parameter_utils.substitute_runtime_parameter(compiled, {constants.PIPELINE_RUN_ID_PARAMETER_NAME: run_id})
    deployment = runner_utils.extract_local_deployment_config(compiled)
    for node in (entry.pipeline_node for entry in compiled.nodes):
        name, started = node.node_info.id, time.perf_counter()
        progress.listener().step_started(name)
        connection = metadata.Metadata(pipeline.metadata_connection_config)
        execution_id = (
            launcher.Launcher(
                pipeline_node=node,
                mlmd_connection=connection,
                pipeline_info=compiled.pipeline_info,
                pipeline_runtime_spec=compiled.runtime_spec,
                executor_spec=runner_utils.extract_executor_spec(deployment, name),
                custom_driver_spec=runner_utils.extract_custom_driver_spec(deployment, name),
            )
            .launch()
            .execution_id
        )
        with connection as store:
            [execution] = store.store.get_executions_by_id([execution_id])
            outputs = execution_lib.get_output_artifacts(store, execution_id)
        cached = execution.last_known_state == metadata_store_pb2.Execution.CACHED
        step = Step(name, time.perf_counter() - started, cached, {key: made[0] for key, made in outputs.items()})
        progress.listener().step_finished(name, step.seconds, cached)
        yield step
