"""A SavedModel in a session of its own, as TF Serving runs it."""

import re
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from grpc import StatusCode
from tensorflow.core.protobuf.config_pb2 import CallableOptions, ConfigProto
from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from upath import UPath

from widedeep.engine import CORES
from widedeep.errors import did_you_mean
from widedeep.folders import local_copy
from widedeep.server import metrics
from widedeep.server.batching import Batcher, Outputs
from widedeep.server.refusal import Refusal
from widedeep.server.value_types import VALUE_TYPES
from widedeep.serving_config.inputs import SERVING_DEFAULT

# One op after another on the caller's thread: the ops are so short that handing them to a pool costs more.
_SESSION = ConfigProto(inter_op_parallelism_threads=-1, intra_op_parallelism_threads=max(1, CORES // 2))


class Signature:
    """One way to call a model. Every input is a vector, with a value a row."""

    def __init__(self, definition: SignatureDef, session: Any, entries: dict[str, "_Entry"]) -> None:
        self.inputs = {name: VALUE_TYPES[definition.inputs[name].dtype] for name in sorted(definition.inputs)}
        """Calls give their columns in this order."""
        self.outputs = {name: VALUE_TYPES[definition.outputs[name].dtype] for name in sorted(definition.outputs)}
        feeds = [entries[definition.inputs[name].name] for name in self.inputs]
        fetches = [definition.outputs[name].name for name in self.outputs]
        self._on_serialized = _Call(session, [entry.serialized for entry in feeds], fetches, list(self.outputs))
        on_arrays = _Call(session, [entry.values for entry in feeds], fetches, list(self.outputs))
        self.batcher = Batcher(on_arrays, [kind.numpy for kind in self.inputs.values()])
        warm_up = [np.array([kind.sample], kind.numpy) for kind in self.inputs.values()]
        on_arrays(warm_up)
        self.on_serialized([tf.make_tensor_proto(column).SerializeToString() for column in warm_up])

    def on_serialized(self, tensors: Sequence[bytes]) -> Outputs:
        """Call the model on serialised TensorProtos, whose strings then never become Python objects."""
        return self._on_serialized([np.array(tensor, object) for tensor in tensors])


class LoadedModel:
    """A version that is loaded and warm. Its memory is freed when the last request lets go of it."""

    def __init__(self, folder: UPath) -> None:
        [graph] = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
        self.definitions = {name: SignatureDef() for name in graph.signature_def}
        for name, definition in self.definitions.items():
            definition.CopyFrom(graph.signature_def[name])  # A part of a message would keep all of it alive.
        callable_ = {name: definition for name, definition in self.definitions.items() if definition.inputs}
        session = tf.compat.v1.Session(graph=tf.Graph(), config=_SESSION)
        metrics.IN_MEMORY.inc()
        weakref.finalize(session, metrics.IN_MEMORY.dec)
        with session.graph.as_default(), local_copy(folder) as local:
            inputs = [info for definition in callable_.values() for info in definition.inputs.values()]
            entries = {info.name: _Entry(tf.as_dtype(info.dtype)) for info in inputs}
            input_map = {name: entry.values for name, entry in entries.items()}
            tf.compat.v1.saved_model.load(session, ["serve"], local.path, input_map=input_map)
        self._signatures = {name: Signature(definition, session, entries) for name, definition in callable_.items()}

    def signature(self, name: str, if_unknown: StatusCode = StatusCode.INVALID_ARGUMENT) -> Signature:
        name = name or SERVING_DEFAULT
        if name not in self._signatures:
            hint = did_you_mean(name[:100], sorted(self._signatures))
            raise Refusal(f'Serving signature name: "{name[:100]}" not found in signature def. {hint}', if_unknown)
        return self._signatures[name]


class _Entry:
    """Stands before an input of the model, which can then be fed its `values` or a `serialized` TensorProto."""

    def __init__(self, dtype: tf.DType) -> None:
        with tf.name_scope("widedeep_entry"):
            # The parser runs even when its result is fed, so it needs something to parse.
            empty = tf.make_tensor_proto([], dtype).SerializeToString()
            self.serialized = tf.compat.v1.placeholder_with_default(empty, [])
            self.values = tf.identity(tf.io.parse_tensor(self.serialized, dtype))


class _Call:
    def __init__(self, session: Any, feeds: list[tf.Tensor], fetches: list[str], names: list[str]) -> None:
        # Session::MakeCallable. The public `make_callable` goes through `run`, which costs several calls of the model.
        options = CallableOptions(feed=[feed.name for feed in feeds], fetch=fetches)
        self._run: Callable[..., list[np.ndarray]] = session._make_callable_from_options(options)
        self._names = names

    def __call__(self, columns: Sequence[np.ndarray]) -> Outputs:
        try:
            return dict(zip(self._names, self._run(*columns), strict=True))
        except tf.errors.InvalidArgumentError as error:
            raise Refusal(re.sub(r"\s*(\[\[.*\]\]|\{\{.*?\}\})", "", error.message).strip()) from None
        except UnicodeDecodeError as error:  # TensorFlow's complaint quotes bytes of the request that are not text.
            raise Refusal(error.object.decode(errors="replace")) from None
