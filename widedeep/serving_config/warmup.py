"""The requests that a server runs before a version takes traffic. They are made up: no user's row is in them."""

from collections.abc import Mapping
from urllib.parse import urlencode

import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from upath import UPath

from widedeep.records import write_records
from widedeep.saved_models import Signature

WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"
_ROWS = 16


def write_warmup(name: str, signatures: Mapping[str, Signature], stored: Mapping[str, str], model: UPath) -> None:
    """One request per signature, since each is compiled at its first call. Every value is a 1."""
    example = tf.train.Example()
    for feature, kind in stored.items():
        getattr(example.features.feature[feature], f"{kind}_list").value.append(b"1" if kind == "bytes" else 1)
    texts = {"key_values": urlencode(dict.fromkeys(stored, 1)), "examples": example.SerializeToString()}
    logs = [PredictionLog() for _ in signatures]
    for log, (key, signature) in zip(logs, signatures.items(), strict=True):
        request = getattr(log, f"{signature.method.rpartition('/')[2]}_log").request
        request.model_spec.name, request.model_spec.signature_name = name, key
        if signature.method == tf.saved_model.PREDICT_METHOD_NAME:
            for input_name, spec in signature.inputs.items():
                value = texts.get(key, "1") if spec.dtype == tf.string else 1.0
                request.inputs[input_name].CopyFrom(tf.make_tensor_proto([value] * _ROWS, spec.dtype))
        else:
            request.input.example_list.examples.extend([example] * _ROWS)
    (model / WARMUP_FILE).parent.mkdir(parents=True, exist_ok=True)
    write_records(model / WARMUP_FILE, logs)
