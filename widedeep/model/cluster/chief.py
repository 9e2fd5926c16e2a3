"""The process that coordinates a training under `ParameterServerStrategy`. `launching` starts it."""

import os
import pickle
import socket
import sys
import time
from functools import partial
from threading import Thread
from typing import IO, Any

import numpy as np
import tensorflow as tf

from widedeep import progress
from widedeep.errors import InputError
from widedeep.model.cluster.launching import Job
from widedeep.model.cluster.listening import confine_listener
from widedeep.model.cluster.stepping import ClusterStepper
from widedeep.model.fitting import fit

MIN_SHARD_BYTES = 256 << 10
START_SECONDS = 120


class _Parent(progress.Listener):
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe

    def send(self, message: Any) -> None:
        pickle.dump(message, self._pipe)
        self._pipe.flush()

    def advanced(self, done: float, total: float, note: str) -> None:
        self.send((done, total, note))


def coordinate(job: Job) -> dict[str, Any]:
    resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    cluster = resolver.cluster_spec()
    _await_tasks(cluster.job_tasks("ps") + cluster.job_tasks("worker"))
    partitioner = tf.distribute.experimental.partitioners.MinSizePartitioner(MIN_SHARD_BYTES, cluster.num_tasks("ps"))
    strategy = tf.distribute.ParameterServerStrategy(resolver, partitioner)
    confine_listener(cluster.task_address("chief", 0))
    with strategy.scope():
        model = job.kind.from_config(job.config | {"bfloat16": job.settings.mixed_precision, "seed": job.settings.seed})
        model.compile(job.settings)
    shards = iter(model.weights)
    for weight in job.weights:
        while len(weight):
            shard = next(shards)
            part, weight = np.split(weight, [shard.shape[0]])
            shard.assign(part)
    stepper = partial(ClusterStepper, strategy, job.windows)
    try:
        history, rows = fit(model, job.settings, job.feed, job.checkpoint, job.rows_are_new, stepper)
    except (tf.errors.UnavailableError, tf.errors.AbortedError) as error:
        raise InputError(f"A parameter server was lost. Start it again and rerun. {error.message[:300]}") from None
    history.notes.append(
        f"Trained on {cluster.num_tasks('worker')} workers, with {len(model.weights)} variables on "
        f"{len({weight.device for weight in model.weights})} parameter servers."
    )
    return {"weights": model.get_weights(), "history": history, "rows": rows}


def _await_tasks(addresses: list[str]) -> None:
    """TensorFlow would wait for a missing task for ever, and in silence."""
    deadline = time.monotonic() + START_SECONDS
    for address in addresses:
        host, _, port = address.rpartition(":")
        while True:
            try:
                socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
                break
            except OSError as error:
                if time.monotonic() > deadline:
                    raise InputError(f"TF_CONFIG lists {address}: {error}. Start `widedeep worker` there.") from None
                time.sleep(0.5)


def _end_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(1)


def main() -> None:
    # Lets the coordinator see a worker's death at once, where gRPC would retry for ever.
    os.environ["GRPC_FAIL_FAST"] = "use_caller"
    parent = _Parent(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    job = pickle.load(sys.stdin.buffer)
    Thread(target=_end_with_parent, daemon=True).start()
    with progress.listening(parent):
        try:
            parent.send(coordinate(job))
        except InputError as error:
            parent.send(error)


if __name__ == "__main__":
    main()
