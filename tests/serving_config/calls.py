"""Calls a signature as TF Serving does: in a session, by the tensors that its SignatureDef names."""

import tensorflow as tf


class Loaded:
    def __init__(self, folder):
        self._session = tf.compat.v1.Session(graph=tf.Graph())
        self.signatures = tf.compat.v1.saved_model.load(self._session, ["serve"], str(folder)).signature_def

    def __call__(self, key, **inputs):
        signature = self.signatures[key]
        assert set(inputs) == set(signature.inputs)
        feed = {signature.inputs[name].name: values for name, values in inputs.items()}
        return self._session.run({name: output.name for name, output in signature.outputs.items()}, feed)


def example(**lists):
    message = tf.train.Example()
    for name, values in lists.items():
        feature = message.features.feature[name]
        for value in values:
            kind = {str: feature.bytes_list, float: feature.float_list, int: feature.int64_list}[type(value)]
            kind.value.append(value.encode() if isinstance(value, str) else value)
    return message.SerializeToString()
