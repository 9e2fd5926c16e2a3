"""Turns an exported model back into a Keras one, for warm starts, explanations and embeddings."""

import json
from dataclasses import dataclass

import tensorflow as tf
from upath import UPath

from widedeep.folders import copy_folder, local_copy
from widedeep.model.kinds import KINDS
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.layout import Layout
from widedeep.preprocessing.names import ROWS_FOLDER
from widedeep.spec import Spec


@dataclass(frozen=True)
class Stored:
    model: WideDeep
    spec: Spec
    layout: Layout
    transform: UPath
    """Has the layout, and the names of the tables' rows."""


def describe_model(model: WideDeep, transform: UPath, exported: UPath) -> None:
    """Add to an exported model what `load_model` needs beside its weights."""
    folder = _description(exported)
    folder.mkdir(parents=True, exist_ok=True)
    copy_folder(transform / ROWS_FOLDER, folder / ROWS_FOLDER)
    Layout.load(transform).save(folder)
    (folder / "model.json").write_text(json.dumps(model.get_config()))


def load_model(exported: UPath, spec: Spec) -> Stored:
    """`spec` is the one in the model's record."""
    folder = _description(exported)
    model = KINDS[spec.model.kind].from_config(json.loads((folder / "model.json").read_text()))
    model.make_weights()
    with local_copy(exported / "variables") as variables:
        checkpoint = tf.train.load_checkpoint(str(variables / "variables"))
        for number, weight in enumerate(model.weights):
            weight.assign(checkpoint.get_tensor(f"weights/{number}/.ATTRIBUTES/VARIABLE_VALUE"))
    return Stored(model, spec, Layout.load(folder), folder)


def _description(exported: UPath) -> UPath:
    return exported / "assets.extra" / "transform"
