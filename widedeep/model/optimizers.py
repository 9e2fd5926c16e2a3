"""The optimizers of a model's parts."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf
import tf_keras as keras

from widedeep.spec.train import Train

DEFAULTS = {"wide": "ftrl", "embeddings": "adagrad", "deep": "adam"}
LEARNING_RATES = {"ftrl": 0.15, "adagrad": 0.2, "adam": 2e-3, "rmsprop": 1e-3, "sgd": 1e-3}
# Where the sums of squared gradients start. High starts keep a rare id's first steps small, and leave the rates
# high enough for frequent ids to tell correlated features apart, such as an ad and its position.
FTRL_START, ADAGRAD_START = 30.0, 20.0
DECAY = {"wide": 20.0, "embeddings": 40.0}
"""The strength of the L2 that `decay` applies."""


def learning_rate(settings: Train, part: str) -> float:
    chosen = getattr(settings, part)
    return chosen.learning_rate or LEARNING_RATES[chosen.optimizer or DEFAULTS[part]]


class Optimizers:
    """Each variable belongs to one part, and each part has one optimizer.

    They are Keras's legacy optimizers, which touch only the rows that a batch looked up.
    """

    def __init__(self, settings: Train) -> None:
        self.settings = settings
        self.deep_scale = tf.Variable(1.0, trainable=False)
        """Multiplies the deep tower's rates."""
        self.gate_rate = tf.Variable(0.0, trainable=False)
        """Above 0 only while the batches are rows that the tables have never seen: on others a gate would overfit."""
        self.of = {part: self._make(part) for part in DEFAULTS}
        self.of["gates"] = keras.optimizers.legacy.Adam(lambda: self.gate_rate)

    def _make(self, part: str) -> Any:
        name, rate = getattr(self.settings, part).optimizer or DEFAULTS[part], learning_rate(self.settings, part)
        if name == "ftrl":  # Its weights are a function of its rate, so the rate must not change.
            return keras.optimizers.legacy.Ftrl(rate, initial_accumulator_value=FTRL_START)
        scaled = rate if part == "wide" else lambda: rate * self.deep_scale
        extra = {"initial_accumulator_value": ADAGRAD_START} if name == "adagrad" else {}
        return keras.optimizers.get(
            {"class_name": name, "config": {"learning_rate": scaled} | extra}, use_legacy_optimizer=True
        )

    def build(self, parts: Mapping[str, Sequence[tf.Variable]]) -> None:
        """Make the optimizers' own variables now. Made while tracing, they would cost a second trace."""
        for part, variables in parts.items():
            self.of[part]._create_all_weights(variables)

    def adopt(self, parts: Mapping[str, Sequence[tf.Variable]]) -> None:
        """Call after setting weights by hand. FTRL computes a weight from its own sums, and would forget the value."""
        for part, optimizer in self.of.items():
            if isinstance(optimizer, keras.optimizers.legacy.Ftrl):
                for variable in parts[part]:
                    curvature = tf.sqrt(optimizer.get_slot(variable, "accumulator")) / optimizer.learning_rate
                    optimizer.get_slot(variable, "linear").assign(-variable * curvature)

    def decay(self, parts: Mapping[str, Sequence[tf.Variable]]) -> None:
        """An epoch's worth of L2 on the tables, at each row's own rate, so that rare rows lose most.

        Without it a further epoch memorises the rare ids. Done at each step, it would make the update dense.
        """
        for part, strength in DECAY.items():
            optimizer, rate = self.of[part], learning_rate(self.settings, part)
            for table in parts[part] if "accumulator" in optimizer.get_slot_names() else ():
                table.assign(table * tf.exp(-strength * rate * tf.math.rsqrt(optimizer.get_slot(table, "accumulator"))))
        self.adopt(parts)

    @property
    def variables(self) -> list[tf.Variable]:
        return [variable for optimizer in self.of.values() for variable in optimizer.variables()]

    def apply(self, gradients: Mapping[str, Any], parts: Mapping[str, Sequence[tf.Variable]], rows: tf.Tensor) -> None:
        """Take one step along the gradients of a loss summed over `rows` rows."""
        if self.settings.clip_norm:
            clipped, _ = tf.clip_by_global_norm(tf.nest.flatten(gradients), self.settings.clip_norm * rows)
            gradients = tf.nest.pack_sequence_as(gradients, clipped)
        for part, variables in parts.items():
            if variables:
                self.of[part].apply_gradients(zip(gradients[part], variables, strict=True))
