"""The Wide & Deep model, which every other kind extends."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras as keras

from widedeep.model.descent import descend
from widedeep.model.fields import Field
from widedeep.model.layers.factorization_machine import FactorizationMachine
from widedeep.model.layers.mlp import MLP, dense
from widedeep.model.optimizers import Optimizers
from widedeep.model.tables import Place, fuse
from widedeep.preprocessing.layout import BAG, IDS, NUMBERS
from widedeep.spec.train import Train

Inputs = Mapping[str, Any]
EMBEDDING_STDDEV, PAIRED_STDDEV = 0.05, 0.01


def at_one_width(vectors: list[tf.Tensor]) -> tf.Tensor:
    """Embeddings as one [rows, fields, dim], the narrower ones padded with zeros."""
    width = max(part.shape[2] for part in vectors)
    return tf.concat([tf.pad(part, [[0, 0], [0, 0], [0, width - part.shape[2]]]) for part in vectors], 1)


@keras.saving.register_keras_serializable("widedeep")
class WideDeep(keras.Model):
    """A linear model and an MLP over embeddings, trained jointly (Cheng et al., 2016).

        logit = bias + sum of the wide fields' weights + MLP(embeddings, numbers) + dot products of paired fields

    The products are there because an MLP is very slow to learn a user's taste for an item (Rendle et al., 2020).

    Its inputs are `ids` [rows, fields], `numbers` [rows, n] and a ragged `bag/NAME` per bag. `numbers` lists the
    columns of that input to use. Its output is a probability a row, or with `classes` one per class:

        model = WideDeep([Field("user", 1000, dim=8), Field("city × genre", 5000)], hidden=[64, 32])
        model.compile()
        model.fit({"ids": ids}, clicks)

    A tower that no field or number feeds is left out.
    """

    options: tuple[str, ...] = ()
    """The keys of the spec's `model` that only this kind takes."""
    embeds_all = False
    """Whether it compares all embeddings, and so wants one for each feature, all of one width."""

    def __init__(
        self,
        fields: Sequence[Field],
        numbers: Sequence[int] = (),
        classes: int | None = None,
        hidden: Sequence[int] = (256, 128, 64),
        dropout: float = 0.0,
        batch_norm: bool = False,
        bfloat16: bool = False,
        table_device: str | None = None,
        seed: int = 0,
        name: str | None = None,
    ) -> None:
        super().__init__(name=name)
        self.fields = tuple(fields)
        self.classes, self._numbers, self.seed = classes, np.array(numbers, np.int32), seed
        self.shape_config: dict[str, Any] = {"hidden": tuple(hidden), "dropout": dropout, "batch_norm": batch_norm}
        self.bias = self.add_weight("bias", [classes or 1], initializer="zeros")
        self.wide, self.embeddings = None, []
        self.wide_places: dict[str, Place] = {}
        self.embedding_places: dict[str, Place] = {}
        with tf.device(table_device):
            if wide := [field for field in fields if field.wide]:
                self.wide, self.wide_places = fuse(fields, wide, classes or 1, share=False)
            sorts = sorted({field.fused_by for field in fields if field.dim})
            for paired, dim, frozen in sorts:
                alike = [field for field in fields if field.fused_by == (paired, dim, frozen)]
                stddev = PAIRED_STDDEV if paired else EMBEDDING_STDDEV
                options = {"average": True, "stddev": stddev, "seed": seed + dim, "trainable": not frozen}
                table, places = fuse(fields, alike, dim, share=True, **options)
                self.embeddings.append(table)
                self.embedding_places.update(places)
        self.has_deep_tower = bool(self.embeddings or len(numbers))
        if self.has_deep_tower:
            self.mlp = MLP(hidden, dropout, batch_norm, bfloat16, seed)
            self.head = dense(classes or 1, seed + len(hidden), use_bias=False)
        self._paired_tables = sum(paired for paired, _, _ in sorts)
        if self._paired_tables:
            self.pairs = FactorizationMachine()
            self.pairs_head = dense(classes, seed + len(hidden) + 1, use_bias=False) if classes else None

    def get_config(self) -> dict[str, Any]:
        fields = [asdict(field) for field in self.fields]
        return {"fields": fields, "numbers": self._numbers.tolist(), "classes": self.classes, **self.shape_config}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "WideDeep":
        options = dict(config)
        return cls([Field(**field) for field in options.pop("fields")], **options)

    def interact(self, flat: tf.Tensor, vectors: list[tf.Tensor], training: bool) -> tf.Tensor:
        """The deep tower's logits: the one method that other kinds override.

        `vectors` holds an embedding tensor [rows, fields, dim] per width; `flat` is all of them and the numbers.
        """
        return self.head(self.mlp(flat, training=training))

    def call(self, inputs: Inputs) -> tf.Tensor:
        return self.probabilities(self.logits(inputs))

    def logits(self, inputs: Inputs) -> tf.Tensor:
        logits = self.forward(inputs)[0]
        return logits if self.classes else tf.squeeze(logits, 1)

    def probabilities(self, logits: tf.Tensor) -> tf.Tensor:
        return tf.nn.softmax(logits) if self.classes else tf.sigmoid(logits)

    def tower_logits(self, inputs: Inputs) -> dict[str, tf.Tensor]:
        """What `bias`, `wide` and `deep` each add to the logits: [rows], or [rows, classes]."""
        logits, towers, _ = self.forward(inputs)
        rows = tf.zeros_like(logits)
        towers = {"bias": self.bias + rows, "wide": rows, "deep": rows} | towers
        return towers if self.classes else {name: tf.squeeze(part, 1) for name, part in towers.items()}

    def forward(self, inputs: Inputs, training: bool = False) -> tuple[tf.Tensor, dict[str, Any], dict[str, Any]]:
        """The logits, each tower's part in them, and the table rows that were looked up."""
        towers, weights, vectors = {}, [], [table(inputs) for table in self.embeddings]
        if self.wide:
            weights.append(self.wide(inputs))
            towers["wide"] = tf.reduce_sum(weights[0], 1)
        if self.has_deep_tower:
            flat = [tf.reshape(part, [-1, part.shape[1] * part.shape[2]]) for part in vectors]
            if len(self._numbers):
                flat.append(tf.gather(tf.cast(inputs[NUMBERS], tf.float32), self._numbers, axis=1))
            towers["deep"] = self.interact(tf.concat(flat, 1), vectors, training)
        if self._paired_tables:
            towers["deep"] += self._products(at_one_width(vectors[-self._paired_tables :]))
        return sum(towers.values(), self.bias), towers, {"wide": weights, "embeddings": vectors}

    def _products(self, vectors: tf.Tensor) -> tf.Tensor:
        """Each field's dot product with the mean of the others. A plain sum over pairs overfits with many fields.

        With classes, each has its own weighting of the products' dimensions.
        """
        products = self.pairs(vectors) * (2 / max(vectors.shape[1] - 1, 1))
        return self.pairs_head(products) if self.pairs_head else tf.reduce_sum(products, 1, keepdims=True)

    def wide_weights(self, field: str) -> np.ndarray:
        """What each of the field's rows adds to the logits: [size], or [size, classes]."""
        weights = self.wide_places[field].read()
        return weights if self.classes else weights[:, 0]

    def embedding(self, field: str) -> np.ndarray:
        """The field's vectors: [size, dim]."""
        return self.embedding_places[field].read()

    def make_weights(self) -> None:
        """Make the layers' weights without data."""
        inputs = {BAG + field.name: tf.ragged.constant([[0]]) for field in self.fields if field.bag}
        inputs[IDS] = tf.zeros([1, len(self.fields) - len(inputs)], tf.int32)
        inputs[NUMBERS] = tf.zeros([1, max(self._numbers, default=0) + 1])
        self(inputs)

    def compile(self, settings: Train | None = None, **kwargs: Any) -> None:
        """`settings` is the spec's `train` section: optimizers, L2, clipping and the rate of negatives."""
        if not self.built:
            self.make_weights()
        self.optimizers = Optimizers(settings or Train())
        self.optimizers.build(self.parts())
        loss = "sparse_categorical_crossentropy" if self.classes else "binary_crossentropy"
        super().compile(self.optimizers.of["deep"], loss, **kwargs)

    def get_compile_config(self) -> dict[str, Any]:
        return self.optimizers.settings.model_dump()

    def compile_from_config(self, config: dict[str, Any]) -> None:
        self.compile(Train(**config))

    @property
    def dense_weights(self) -> list[tf.Variable]:
        """The weights outside the tables."""
        tables = [layer for layer in (self.wide, *self.embeddings) if layer]
        in_tables = {id(weight) for layer in tables for weight in layer.weights}
        return [weight for weight in self.weights if id(weight) not in in_tables]

    def parts(self) -> dict[str, list[tf.Variable]]:
        """The variables of each optimizer."""
        tables = {"wide": [self.wide] if self.wide else [], "embeddings": self.embeddings}
        parts: dict[str, list[tf.Variable]] = {"wide": [], "embeddings": [], "gates": []}
        for part, layers in tables.items():
            for layer in layers:  # On parameter servers a table is several variables.
                parts[part] += layer.trainable_variables[:-1]
                parts["gates"] += layer.trainable_variables[-1:]
        return parts | {"deep": [weight for weight in self.dense_weights if weight.trainable]}

    def train_step(self, data: tuple[Any, ...]) -> dict[str, tf.Tensor]:
        return {"loss": descend(self, *keras.utils.unpack_x_y_sample_weight(data))}
