"""A SavedModel in a session of its own, as TF Serving runs it."""

import re
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from grpc import StatusCode
from tensorflow.core.protobuf.config_pb2 import CallableOptions, ConfigProto
from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from upath import UPath

from widedeep.errors import did_you_mean
from widedeep.folders import local_copy
from widedeep.server import metrics
from widedeep.server.batching import Batcher, Outputs
from widedeep.server.refusal import Refusal
from widedeep.server.value_types import STRING, VALUE_TYPES
from widedeep.serving_config.inputs import SERVING_DEFAULT

# One op after another on the caller's thread: the ops are so short that handing them to a pool costs more.
_SESSION = ConfigProto(inter_op_parallelism_threads=-1, intra_op_parallelism_threads=1)


class Signature:
    """One way to call a model. Every input is a vector, with a value a row."""

    def __init__(self, definition: SignatureDef, session: Any, decoders: "_Decoders") -> None:
        self.inputs = {name: VALUE_TYPES[definition.inputs[name].dtype] for name in sorted(definition.inputs)}
        """Calls give their columns in this order."""
        self.outputs = {name: VALUE_TYPES[definition.outputs[name].dtype] for name in sorted(definition.outputs)}
        feeds = [definition.inputs[name].name for name in self.inputs]
        fetches = {name: definition.outputs[name].name for name in self.outputs}
        on_arrays = _Call(session, _renamed(feeds, decoders.strings), fetches)
        self._on_packed = _Call(session, [*_renamed(feeds, decoders.serialized), decoders.span.name], fetches)
        self.batcher = Batcher(on_arrays, [kind.numpy for kind in self.inputs.values()])
        warm_up = [np.array([kind.sample], kind.numpy) for kind in self.inputs.values()]
        on_arrays(warm_up)
        packed = [tf.make_tensor_proto(v).SerializeToString() if v.dtype.hasobject else v.tobytes() for v in warm_up]
        self.on_packed(1, packed, slice(0, 1))

    def on_packed(self, rows: int, packed: Sequence[bytes], part: slice) -> Outputs:
        """Score a part of what `tensor_protos.peek` gives, so that no string becomes a Python object."""
        columns = [
            np.array(each, object) if kind is STRING else np.frombuffer(each, kind.numpy)[part]
            for each, kind in zip(packed, self.inputs.values(), strict=True)
        ]
        return self._on_packed([*columns, np.array([[rows], [part.start], [part.stop - part.start]], np.int32)])


class LoadedModel:
    """A version that is loaded and warm. Its memory is freed when the last request lets go of it."""

    def __init__(self, folder: UPath) -> None:
        [graph] = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
        self.definitions = {name: SignatureDef() for name in graph.signature_def}
        for name, definition in self.definitions.items():
            definition.CopyFrom(graph.signature_def[name])  # A part of a message would keep all of it alive.
        with_inputs = {name: definition for name, definition in self.definitions.items() if definition.inputs}
        session = tf.compat.v1.Session(graph=tf.Graph(), config=_SESSION)
        metrics.IN_MEMORY.inc()
        weakref.finalize(session, metrics.IN_MEMORY.dec)
        with session.graph.as_default(), local_copy(folder) as local:
            inputs = [info for definition in with_inputs.values() for info in definition.inputs.values()]
            decoders = _Decoders([info.name for info in inputs if info.dtype == STRING.data_type])
            tf.compat.v1.saved_model.load(session, ["serve"], local.path, input_map=decoders.strings)
        self._signatures = {name: Signature(definition, session, decoders) for name, definition in with_inputs.items()}

    def signature(self, name: str, if_unknown: StatusCode = StatusCode.INVALID_ARGUMENT) -> Signature:
        name = name or SERVING_DEFAULT
        if name not in self._signatures:
            hint = did_you_mean(name[:100], sorted(self._signatures))
            raise Refusal(f'Serving signature name: "{name[:100]}" not found in signature def. {hint}', if_unknown)
        return self._signatures[name]


class _Decoders:
    """Stand before the model's string inputs. Each can then be fed its `strings`, or a `serialized` TensorProto."""

    def __init__(self, inputs: Sequence[str]) -> None:
        with tf.name_scope("widedeep_decoders"):
            # A decoder runs even when its result is fed, and then decodes these defaults.
            self.span = tf.compat.v1.placeholder_with_default([[0], [0], [0]], [3, 1])
            """How many strings each tensor must have, the first one to score, and how many to score."""
            self._rows, self._start, self._count = tf.unstack(self.span)
            self.serialized = {name: tf.compat.v1.placeholder_with_default("", []) for name in inputs}
            self.strings = {name: self._decoded(tensor) for name, tensor in self.serialized.items()}

    def _decoded(self, serialized: tf.Tensor) -> tf.Tensor:
        sizes, [strings] = tf.io.decode_proto(serialized, "tensorflow.TensorProto", ["string_val"], [tf.string])
        # The op pads a field without values to one value.
        return tf.slice(tf.reshape(tf.slice(strings, [0], sizes), self._rows), self._start, self._count)


def _renamed(feeds: Sequence[str], replaced: Mapping[str, tf.Tensor]) -> list[str]:
    return [replaced[name].name if name in replaced else name for name in feeds]


class _Call:
    def __init__(self, session: Any, feeds: list[str], fetches: dict[str, str]) -> None:
        # Session::MakeCallable. The public `make_callable` goes through `run`, which costs several calls of the model.
        options = CallableOptions(feed=feeds, fetch=fetches.values())
        self._run: Callable[..., list[np.ndarray]] = session._make_callable_from_options(options)
        self._names = list(fetches)

    def __call__(self, columns: Sequence[np.ndarray]) -> Outputs:
        try:
            return dict(zip(self._names, self._run(*columns), strict=True))
        except (tf.errors.InvalidArgumentError, tf.errors.DataLossError) as error:
            raise Refusal(re.sub(r"\s*(\[\[.*\]\]|\{\{.*?\}\})", "", error.message).strip()) from None
        except UnicodeDecodeError as error:  # TensorFlow's complaint quotes bytes of the request that are not text.
            raise Refusal(error.object.decode(errors="replace")) from None
