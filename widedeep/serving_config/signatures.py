"""Exports a trained model, behind the transform graph, as a SavedModel on raw features."""

import tensorflow as tf
from upath import UPath

from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.artifact import load_transform
from widedeep.preprocessing.tensors import raw_signature
from widedeep.saved_models import Signature, Tensors, write_saved_model
from widedeep.spec import Spec

SCORE = "score"


def export(spec: Spec, model: WideDeep, transform: UPath, folder: UPath) -> None:
    # Tracking the variables and not the Keras model leaves out the optimizers, and a trace of every layer.
    module = tf.Module()
    module.transform = load_transform(transform)
    module.weights = list(model.weights)

    def serve(raw: Tensors) -> Tensors:
        return {SCORE: model(module.transform.transform_fn(raw))}

    write_saved_model(module, folder, {"serving_default": Signature(serve, raw_signature(spec))})
