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
from widedeep.preprocessing.graph import build_graph
from widedeep.saved_models import load_saved_model, write_saved_model
from widedeep.spec import Spec


def write_transform(spec: Spec, analysis: Analysis, transform: UPath) -> None:
    with tempfile.TemporaryDirectory() as assets:
        module = build_graph(spec, analysis, Path(assets))
        write_saved_model(module, transform / TFTransformOutput.TRANSFORM_FN_DIR)
    outputs = module.transform_fn.get_concrete_function().structured_outputs
    _write_schema(module.transform_fn.input_signature[0], transform / TFTransformOutput.RAW_METADATA_DIR)
    _write_schema(outputs, transform / TFTransformOutput.TRANSFORMED_METADATA_DIR)
    analysis.layout.save(transform)


def load_transform(transform: UPath) -> Any:
    """The saved graph. Its `from_raw` maps a dict of raw tensors to the model's inputs."""
    return load_saved_model(transform / TFTransformOutput.TRANSFORM_FN_DIR)


def _write_schema(tensors: dict[str, Any], folder: UPath) -> None:
    features = {name: _feature(name, tensor) for name, tensor in tensors.items()}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "schema.pbtxt").write_bytes(
        text_format.MessageToBytes(schema_utils.schema_from_feature_spec(features), as_utf8=True)
    )


def _feature(name: str, tensor: Any) -> Any:
    # A schema has one type for all integers and one for all floats.
    dtype = tf.int64 if tensor.dtype.is_integer else tf.float32 if tensor.dtype.is_floating else tensor.dtype
    if isinstance(tensor, tf.RaggedTensor):
        return tf.io.RaggedFeature(dtype, name, row_splits_dtype=tf.int64)
    return tf.io.FixedLenFeature(tensor.shape[1:].as_list(), dtype)
