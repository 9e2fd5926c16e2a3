"""Writes and loads SavedModels."""

import keyword
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from upath import UPath

from widedeep.folders import local_copy, written_locally

Tensors = dict[str, tf.Tensor]

_loading = Lock()


@dataclass(frozen=True)
class Signature:
    function: Callable[[Tensors], Tensors]
    inputs: Mapping[str, tf.TensorSpec]
    """By the names that clients use, which may be any text."""
    method: str = tf.saved_model.PREDICT_METHOD_NAME


def write_saved_model(module: tf.Module, folder: UPath, signatures: Mapping[str, Signature] | None = None) -> None:
    signatures = signatures or {}
    aliases = _aliases({name for signature in signatures.values() for name in signature.inputs})
    traced = {key: _trace(signature, aliases) for key, signature in signatures.items()}
    with written_locally(folder) as local:
        tf.saved_model.save(module, local.path, traced, tf.saved_model.SaveOptions(experimental_custom_gradients=False))
        if signatures:
            _restate(local / "saved_model.pb", signatures, {alias: name for name, alias in aliases.items()})


def _aliases(names: set[str]) -> dict[str, str]:
    """Stand-ins for the names that TensorFlow cannot give to both a graph node and a Python argument."""
    lowered = [name.lower() for name in names]
    return {
        name: f"widedeep_input_{number}"
        for number, name in enumerate(sorted(names))
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)
        or keyword.iskeyword(name)
        or name == "self"
        or lowered.count(name.lower()) > 1
    }


def _trace(signature: Signature, aliases: Mapping[str, str]) -> Any:
    def positional(*tensors: tf.Tensor) -> Tensors:
        return signature.function(dict(zip(signature.inputs, tensors, strict=True)))

    named = [tf.TensorSpec(spec.shape, spec.dtype, aliases.get(name, name)) for name, spec in signature.inputs.items()]
    return tf.function(positional, autograph=False).get_concrete_function(*named)


def _restate(file: UPath, signatures: Mapping[str, Signature], names: Mapping[str, str]) -> None:
    """Put in what `tf.saved_model.save` cannot be told: the methods, and the names behind the aliases."""
    saved = SavedModel.FromString(file.read_bytes())
    [graph] = saved.meta_graphs
    for key, stated in signatures.items():  # What TF Serving reads.
        signature = graph.signature_def[key]
        signature.method_name = stated.method
        for alias in names.keys() & set(signature.inputs):
            signature.inputs[names[alias]].CopyFrom(signature.inputs[alias])
            del signature.inputs[alias]
    for node in graph.object_graph_def.nodes:  # What Python reads.
        if node.HasField("bare_concrete_function"):
            keywords = node.bare_concrete_function.argument_keywords
            keywords[:] = [names.get(alias, alias) for alias in keywords]
    file.write_bytes(saved.SerializeToString())


def load_saved_model(folder: UPath) -> Any:
    """The model, loaded once per process however many threads and steps ask for it."""
    with _loading:
        return _load(folder, (folder / "fingerprint.pb").read_bytes())


@lru_cache(maxsize=2)
def _load(folder: UPath, _fingerprint: bytes) -> Any:
    with local_copy(folder) as local:
        return tf.saved_model.load(local.path)
