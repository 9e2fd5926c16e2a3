"""`widedeep worker`."""

import os
import signal
import sys

from widedeep.errors import InputError
from widedeep.runtime import heavy_imports


def worker() -> None:
    """Be the training worker or parameter server that TF_CONFIG names, until stopped."""
    from widedeep.model.cluster.listening import confine_listener
    from widedeep.model.cluster.tasks import EXAMPLE, configured_cluster

    found = configured_cluster()
    if found is None or found.task.type == "chief":
        raise InputError(f"Set TF_CONFIG to a cluster, with a task of type worker or ps. A chief's is: {EXAMPLE}")
    os.environ["GRPC_FAIL_FAST"] = "use_caller"
    with heavy_imports():
        import tensorflow as tf

    server = tf.distribute.Server(found.cluster, found.task.type, found.task.index, "grpc", start=False)
    interface = confine_listener(found.address) or "every interface"
    server.start()
    print(
        f"{found.task.type} {found.task.index} is ready at {found.address}, on {interface}", file=sys.stderr, flush=True
    )
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would never see Ctrl-C while TensorFlow waits.
    server.join()
