"""The transform graph: the encoders and the crosses, put together."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from widedeep.preprocessing.analysis import Analysis
from widedeep.preprocessing.crosses import cross_bag, cross_fields
from widedeep.preprocessing.layout import BAG, IDS, NUMBERS, Layout
from widedeep.preprocessing.tensors import index_tensors, indexed_signature, raw_signature
from widedeep.spec import Spec

# What `encode` gives beside the ids, the numbers and each bag's flat ids.
KEYS = "keys"
"""int64 [fields, rows], without the crosses."""
CROSS_KEYS = "cross_keys"
"""int64 [crosses, rows]."""
LENGTHS = "lengths/"
"""With a bag's name after it: how many ids each row has."""
BAG_KEYS, MEMBERS = "keys/", "members/"
"""With the name of a cross with lists after them: its flat keys, and its members' keys [members, keys]."""


def build_graph(spec: Spec, analysis: Analysis, assets: Path) -> tf.Module:
    """A module with three ways into the same ops. Writes its asset files into `assets`.

    `from_raw` maps raw features to what the layout describes. It calls `encode`, which takes the indexed
    form of the features, gives its tensors with the fields first, and also gives the keys.
    `transform_fn` is `from_raw` under the name, and with the types, that TensorFlow Transform expects.
    """
    module = tf.Module()
    module.resources = [resource for encoder in analysis.encoders for resource in encoder.create_resources(assets)]
    module.encode = tf.function(
        lambda inputs: _encode(analysis, inputs), input_signature=[indexed_signature(spec)], autograph=False
    )
    module.from_raw = tf.function(
        lambda raw: by_row(module.encode(index_tensors(raw, spec)), analysis.layout),
        input_signature=[raw_signature(spec)],
        autograph=False,
    )
    module.transform_fn = _with_whole_times(module.from_raw, raw_signature(spec))
    return module


def _with_whole_times(from_raw: Any, signature: dict[str, tf.TensorSpec]) -> Any:
    """Times become int64, since a schema has no float64 and Keras would round one to float32, which loses minutes."""
    times = [name for name, tensor in signature.items() if tensor.dtype == tf.float64]
    if not times:
        return from_raw

    def transform_fn(raw: dict[str, tf.Tensor]) -> Any:
        nan = np.float64("nan")
        return from_raw(
            raw | {name: tf.where(raw[name] == tf.int64.min, nan, tf.cast(raw[name], tf.float64)) for name in times}
        )

    whole = signature | dict.fromkeys(times, tf.TensorSpec([None], tf.int64))
    return tf.function(transform_fn, input_signature=[whole], autograph=False)


def _encode(analysis: Analysis, inputs: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
    layout, parts = analysis.layout, [encoder(inputs) for encoder in analysis.encoders]
    ids, keys = [tensor for part in parts for tensor in part.ids], [tensor for part in parts for tensor in part.keys]
    bags = {name: bag for part in parts for name, bag in part.bags.items()}
    if not ids:
        rows = tf.size(inputs[layout.bags[0].name])
        ids, keys = [tf.zeros([0, rows], tf.int32)], [tf.zeros([0, rows], tf.int64)]
    names, all_keys = [field.name for field in layout.fields], tf.concat(keys, 0)
    outputs = {KEYS: all_keys}
    if crosses := [field for field in layout.fields if field.members]:
        crossed_ids, outputs[CROSS_KEYS] = cross_fields(all_keys, names, crosses)
        ids.append(crossed_ids)
    for field in layout.bags:
        if field.members:
            bag, outputs[MEMBERS + field.name] = cross_bag(all_keys, names, bags, field)
            outputs[BAG_KEYS + field.name] = bag.keys
        else:
            bag = bags[field.name]
        outputs |= {BAG + field.name: bag.ids, LENGTHS + field.name: bag.lengths}
    if layout.numbers:
        outputs[NUMBERS] = tf.concat([tensor for part in parts for tensor in part.numbers], 0)
    return outputs | {IDS: tf.concat(ids, 0)}


def by_row(encoded: Mapping[str, tf.Tensor], layout: Layout) -> dict[str, Any]:
    """From the outputs of `encode`, the model's inputs."""
    widths = {IDS: len(layout.fields), NUMBERS: len(layout.numbers)}
    outputs = {
        key: tf.ensure_shape(tf.transpose(encoded[key]), [None, widths[key]]) for key in widths if key in encoded
    }
    for bag in layout.bags:
        splits = tf.concat([np.zeros(1, np.int64), tf.cumsum(encoded[LENGTHS + bag.name])], 0)
        outputs[BAG + bag.name] = tf.RaggedTensor.from_row_splits(encoded[BAG + bag.name], splits, validate=False)
    return outputs
