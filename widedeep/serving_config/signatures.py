"""Exports a trained model, behind the transform graph, as a SavedModel on raw features."""

import uuid
from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf
from upath import UPath

from widedeep.folders import local_copy, written_locally
from widedeep.preprocessing.artifact import load_transform
from widedeep.preprocessing.tensors import raw_signature
from widedeep.saved_models import Signature, Tensors, write_saved_model
from widedeep.serving_config.inputs import AS_SHOWN, SCORE, SERVING_DEFAULT, request_columns
from widedeep.serving_config.key_values import parse_key_values
from widedeep.serving_config.record import Record
from widedeep.serving_config.text_values import without_stand_ins
from widedeep.serving_config.tf_examples import parse_examples, stored_types
from widedeep.serving_config.warmup import write_warmup
from widedeep.spec import Spec
from widedeep.spec.features import Position

Scoring = Callable[[Tensors], tf.Tensor]

_STRINGS = tf.TensorSpec([None], tf.string)


def export(
    spec: Spec, model: Any, transform: UPath, folder: UPath, example_types: Mapping[str, str] | None = None
) -> None:
    """`example_types` says which list held each column, where training read TFRecords."""
    stored = stored_types(request_columns(spec), example_types or {})
    with local_copy(transform) as graph, written_locally(folder) as local:
        # Tracking the variables and not the Keras model leaves out the optimizers, and a trace of every layer.
        module = tf.Module()
        module.transform = load_transform(graph)
        module.weights = list(model.weights)

        # Traced once. Each signature only reads its kind of request, and calls this.
        @tf.function(input_signature=[raw_signature(spec)], autograph=False)
        def score(raw: Tensors) -> tf.Tensor:
            numbers = {name: without_stand_ins(cells, spec.data) for name, cells in raw.items() if cells.dtype.is_floating}
            return model(module.transform.transform_fn(raw | numbers))

        signatures = _signatures(spec, score, stored)
        write_saved_model(module, local, signatures)
        write_warmup(spec.name, signatures, stored, local)
        Record(model_id=uuid.uuid4().hex, spec=spec).save(local)


def _signatures(spec: Spec, score_as_shown: Scoring, stored: Mapping[str, str]) -> dict[str, Signature]:
    shown, columns, dialect = raw_signature(spec), request_columns(spec), spec.data

    def score(raw: Tensors) -> tf.Tensor:
        rows = tf.shape(raw[next(iter(columns))]) if len(shown) > len(columns) else None
        held = {name: tf.fill(rows, float(feature.serve_as)) for name, feature in spec.features_of(Position).items()}
        return score_as_shown({name: tf.cast(tensor, shown[name].dtype) for name, tensor in (raw | held).items()})

    def score_key_values(request: Tensors) -> Tensors:
        return {SCORE: score(parse_key_values(request["key_values"], columns, dialect))}

    score_examples = tf.function(lambda rows: score(parse_examples(rows, columns, stored, dialect)), input_signature=[_STRINGS], autograph=False)

    def classify(request: Tensors) -> Tensors:
        scores = score_examples(request["inputs"])
        scores = scores if spec.label.classes else tf.stack([1 - scores, scores], 1)
        return {"classes": tf.tile([spec.label.classes or ["0", "1"]], [tf.shape(scores)[0], 1]), "scores": scores}

    signatures = {
        SERVING_DEFAULT: Signature(lambda raw: {SCORE: score(raw)}, {name: shown[name] for name in columns}),
        "key_values": Signature(score_key_values, {"key_values": _STRINGS}),
        "examples": Signature(lambda request: {SCORE: score_examples(request["examples"])}, {"examples": _STRINGS}),
        "classify": Signature(classify, {"inputs": _STRINGS}, tf.saved_model.CLASSIFY_METHOD_NAME),
    }
    if not spec.label.classes:  # A regression has one value a row.
        signatures["regress"] = Signature(
            lambda request: {"outputs": score_examples(request["inputs"])},
            {"inputs": _STRINGS},
            tf.saved_model.REGRESS_METHOD_NAME,
        )
    if spec.features_of(Position):
        signatures[AS_SHOWN] = Signature(lambda raw: {SCORE: score_as_shown(raw)}, shown)
    return signatures
