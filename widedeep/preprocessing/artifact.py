"""The TransformGraph artifact, in the layout that `tft.TFTransformOutput` opens."""

import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf
from google.protobuf import text_format
from tensorflow_transform import TFTransformOutput
from tensorflow_transform.tf_metadata import schema_utils
from upath import UPath

from widedeep.preprocessing.analysis import Analysis
from widedeep.preprocessing.graph import TransformGraph
from widedeep.preprocessing.tensors import raw_signature
from widedeep.saved_models import load_saved_model, write_saved_model
from widedeep.spec import Spec


def write_transform(spec: Spec, analysis: Analysis, transform: UPath) -> None:
    signature = raw_signature(spec)
    with tempfile.TemporaryDirectory() as assets:
        graph = TransformGraph(spec, analysis, Path(assets))
        module = tf.Module()
        module.lookup = graph.lookup
        module.transform_fn = tf.function(lambda raw: graph(raw), input_signature=[signature], autograph=False)
        write_saved_model(module, transform / TFTransformOutput.TRANSFORM_FN_DIR)
    outputs = module.transform_fn.get_concrete_function().structured_outputs
    _write_schema(signature, transform / TFTransformOutput.RAW_METADATA_DIR)
    _write_schema(outputs, transform / TFTransformOutput.TRANSFORMED_METADATA_DIR)
    graph.layout.save(transform)


def load_transform(transform: UPath) -> Any:
    """The saved graph. Its `transform_fn` maps a dict of raw tensors to the model's inputs."""
    return load_saved_model(transform / TFTransformOutput.TRANSFORM_FN_DIR)


def _write_schema(tensors: dict[str, Any], folder: UPath) -> None:
    features = {
        name: tf.io.FixedLenFeature(tensor.shape[1:].as_list(), tf.int64 if tensor.dtype.is_integer else tensor.dtype)
        for name, tensor in tensors.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "schema.pbtxt").write_bytes(
        text_format.MessageToBytes(schema_utils.schema_from_feature_spec(features), as_utf8=True)
    )
