"""Exports a trained model, behind the transform graph, as a SavedModel on raw features."""

import uuid
from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf
from upath import UPath

from widedeep.folders import local_copy, written_locally
from widedeep.preprocessing.artifact import load_transform
from widedeep.preprocessing.graph import by_row
from widedeep.preprocessing.layout import BAG, IDS, NUMBERS, Layout
from widedeep.preprocessing.tensors import indexed_signature, raw_signature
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
        # Traced once. Each way in only reads its kind of request, and calls this.
        layout = Layout.load(graph)
        network = _traced(lambda inputs: model(inputs), _model_signature(layout)).get_concrete_function()

        def cleaned(inputs: Tensors) -> Tensors:
            numbers = {name: cells for name, cells in inputs.items() if cells.dtype.is_floating}
            return inputs | {name: without_stand_ins(cells, spec.data) for name, cells in numbers.items()}

        score = _traced(lambda raw: network(module.transform.from_raw(cleaned(raw))), raw_signature(spec))
        module.score_indexed = _traced(
            lambda inputs: network(by_row(module.transform.encode(cleaned(inputs)), layout)), indexed_signature(spec)
        )
        signatures = _signatures(spec, score, stored)
        write_saved_model(module, local, signatures)
        write_warmup(spec.name, signatures, stored, local)
        Record(model_id=uuid.uuid4().hex, spec=spec).save(local)


def _model_signature(layout: Layout) -> dict[str, tf.TypeSpec]:
    signature = {IDS: tf.TensorSpec([None, len(layout.fields)], tf.int32)}
    signature |= {NUMBERS: tf.TensorSpec([None, len(layout.numbers)])} if layout.numbers else {}
    return signature | {BAG + bag.name: tf.RaggedTensorSpec([None, None], tf.int32, 1) for bag in layout.bags}


def _traced(function: Callable[[Any], tf.Tensor], argument: Any) -> Any:
    return tf.function(function, input_signature=[argument], autograph=False)


def _signatures(spec: Spec, score_as_shown: Scoring, stored: Mapping[str, str]) -> dict[str, Signature]:
    shown, columns, dialect = raw_signature(spec), request_columns(spec), spec.data

    def score(raw: Tensors) -> tf.Tensor:
        rows = tf.shape(raw[next(iter(columns))]) if len(shown) > len(columns) else None
        held = {name: tf.fill(rows, float(feature.serve_as)) for name, feature in spec.features_of(Position).items()}
        return score_as_shown({name: tf.cast(tensor, shown[name].dtype) for name, tensor in (raw | held).items()})

    def score_key_values(request: Tensors) -> Tensors:
        return {SCORE: score(parse_key_values(request["key_values"], columns, dialect))}

    score_examples = _traced(lambda rows: score(parse_examples(rows, columns, stored, dialect)), _STRINGS)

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
