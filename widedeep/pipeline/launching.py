"""Launches a pipeline's nodes one at a time, with TFX's own launcher."""

import json
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import apache_beam as beam
from absl import logging
from tfx.dsl.compiler import compiler, constants
from tfx.orchestration import metadata
from tfx.orchestration.local import runner_utils
from tfx.orchestration.pipeline import Pipeline
from tfx.orchestration.portable import execution_publish_utils, launcher, runtime_parameter_utils
from tfx.orchestration.portable.mlmd import execution_lib

from widedeep import progress
from widedeep.errors import InputError
from widedeep.options import BEAM_DEFAULTS
from widedeep.pipeline.full_disk import full_disk_explained
from widedeep.pipeline.lineage import Lineage, Step, succeeded
from widedeep.pipeline.seals import SEAL, seal_of


class Launch:
    """One run of a pipeline."""

    def __init__(self, pipeline: Pipeline, run_id: str, lineage: Lineage) -> None:
        logging.set_verbosity(logging.WARNING)  # At INFO, TFX prints every node and artifact several times.
        if pipeline.beam_pipeline_args != BEAM_DEFAULTS:
            _check_beam_flags(pipeline.beam_pipeline_args)
        self._compiled, self._lineage = compiler.Compiler().compile(pipeline), lineage
        runtime_parameter_utils.substitute_runtime_parameter(
            self._compiled, {constants.PIPELINE_RUN_ID_PARAMETER_NAME: run_id}
        )
        self._deployment = runner_utils.extract_local_deployment_config(self._compiled)
        self._nodes = {entry.pipeline_node.node_info.id: entry.pipeline_node for entry in self._compiled.nodes}
        self._root = Path(pipeline.pipeline_info.pipeline_root)

    def step(self, name: str) -> Step:
        started = time.perf_counter()
        progress.listener().step_started(name)
        node = _NodeLauncher(
            pipeline_node=self._nodes[name],
            mlmd_connection=_OpenStore(self._lineage.store),
            pipeline_info=self._compiled.pipeline_info,
            pipeline_runtime_spec=self._compiled.runtime_spec,
            executor_spec=runner_utils.extract_executor_spec(self._deployment, name),
        )
        execution, cached = node.run(self._lineage, self._root)
        step = Step(name, self._lineage.outputs(execution), time.perf_counter() - started, cached)
        progress.listener().step_finished(name, step.seconds, cached)
        return step


def _check_beam_flags(flags: list[str]) -> None:
    try:
        beam.Pipeline(argv=flags).options.get_all_options()
    except SystemExit:
        raise InputError("Beam cannot read a flag given with --beam-arg. The log's last line says which.") from None
    except (ValueError, ImportError) as error:
        raise InputError(f"Beam refuses the flags given with --beam-arg: {error}") from None


class _OpenStore(metadata.Metadata):
    """TFX would connect anew four times a node."""

    def __init__(self, store: Any) -> None:
        super().__init__(None)
        self._store = store

    def __enter__(self) -> "_OpenStore":
        return self

    def __exit__(self, *_: object) -> None:
        pass


class _NodeLauncher(launcher.Launcher):
    """Unlike TFX's `launch`, it checks cached files, clears what a killed attempt left, and starts no gRPC server."""

    def run(self, lineage: Lineage, root: Path) -> tuple[Any, bool]:
        """The execution, and whether the cache answered it."""
        self._pipeline_node.execution_options.caching_options.enable_cache = False
        self._leave_beam_flags_out_of_the_cache_key()
        prepared = self._prepare_execution()
        info, contexts, execution = prepared.execution_info, prepared.contexts, prepared.execution_metadata
        if not prepared.is_execution_needed:
            raise RuntimeError(f"TFX found no inputs for {self._pipeline_node.node_info.id}. The log says why.")
        try:
            if earlier := _reusable(lineage, cache_context=contexts[-1]):
                outputs = execution_lib.get_output_artifacts(self._mlmd_connection, earlier.id)
                execution_publish_utils.publish_cached_executions(
                    self._mlmd_connection, contexts, [execution], [outputs]
                )
            else:
                self._execute(info, contexts, root)
        finally:
            for scratch in (Path(info.execution_output_uri).parent, info.stateful_working_dir):
                shutil.rmtree(scratch, ignore_errors=True)
        return execution, earlier is not None

    def _execute(self, info: Any, contexts: list[Any], root: Path) -> None:
        folders = [Path(artifact.uri) for made in info.output_dict.values() for artifact in made]
        try:
            with full_disk_explained(root), _without_arguments():
                for folder in folders:
                    shutil.rmtree(folder, ignore_errors=True)
                    folder.mkdir(parents=True)
                outcome = self._executor_operator.run_executor(info)
        except BaseException:
            for folder in folders:
                shutil.rmtree(folder, ignore_errors=True)
            self._publish_failed_execution(info.execution_id, contexts)
            raise
        for made in outcome.output_artifacts.values():
            for artifact in made.artifacts:
                artifact.custom_properties[SEAL].string_value = json.dumps(seal_of(Path(artifact.uri)))
        self._publish_successful_execution(info.execution_id, contexts, info.output_dict, outcome)

    def _leave_beam_flags_out_of_the_cache_key(self) -> None:
        """The flags say where a step runs, not what it makes. The executor has read them by now."""
        for field in ("beam_pipeline_args", "beam_pipeline_args_placeholders"):
            if hasattr(self._executor_spec, field):
                spec = type(self._executor_spec)()
                spec.CopyFrom(self._executor_spec)
                del getattr(spec, field)[len(BEAM_DEFAULTS) :]
                self._executor_spec: Any = spec


@contextmanager
def _without_arguments() -> Iterator[None]:
    """TFX parses the calling program's arguments as flags of its own, and fails on a `-v`."""
    arguments, sys.argv = sys.argv, sys.argv[:1]
    try:
        yield
    finally:
        sys.argv = arguments


def _reusable(lineage: Lineage, cache_context: Any) -> Any:
    """The newest execution with the same inputs whose outputs are whole, if there is one."""
    same = filter(succeeded, lineage.store.get_executions_by_context(cache_context.id))
    for execution in sorted(same, key=lambda found: -found.id):
        if all(lineage.holds(output) and output.is_intact() for output in lineage.outputs(execution).values()):
            return execution
    return None
