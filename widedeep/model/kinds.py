"""The kinds of model. Each is `WideDeep` with another way to combine features in the deep tower."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import tensorflow as tf
import tf_keras as keras

from widedeep.model.fields import Field
from widedeep.model.layers.cross import Cross
from widedeep.model.layers.cross_mix import CrossMix
from widedeep.model.layers.field_attention import FieldAttention
from widedeep.model.wide_deep import WideDeep, at_one_width

register = keras.saving.register_keras_serializable("widedeep")


@register
class DeepFM(WideDeep):
    """deep = MLP(flat) + the dot products of all pairs of embeddings (Guo et al., 2017)."""

    embeds_all = True

    def __init__(self, fields: Sequence[Field], *args: Any, **kwargs: Any) -> None:
        super().__init__([replace(field, paired=True) for field in fields], *args, **kwargs)


@register
class DCN(WideDeep):
    """deep = linear(MLP(flat), a stack of cross layers on flat) (Wang et al., 2021)."""

    options: tuple[str, ...] = ("layers",)

    def __init__(self, *args: Any, layers: int = 2, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.shape_config["layers"] = layers
        self.crosses = [self.cross_layer(self.seed + 100 * depth) for depth in range(1, layers + 1)]

    def cross_layer(self, seed: int) -> keras.layers.Layer:
        return Cross(seed)

    def interact(self, flat: tf.Tensor, vectors: list[tf.Tensor], training: bool) -> tf.Tensor:
        crossed = flat
        for layer in self.crosses:
            crossed = layer([flat, crossed])
        return self.head(tf.concat([self.mlp(flat, training=training), crossed], 1))


@register
class DCNMix(DCN):
    """DCN whose cross layers are mixtures of low-rank experts."""

    options = ("layers", "experts", "rank")

    def __init__(self, *args: Any, experts: int = 4, rank: int = 16, **kwargs: Any) -> None:
        self._experts, self._rank = experts, rank
        super().__init__(*args, **kwargs)
        self.shape_config.update(experts=experts, rank=rank)

    def cross_layer(self, seed: int) -> keras.layers.Layer:
        return CrossMix(self._experts, self._rank, seed)


@register
class AutoInt(WideDeep):
    """deep = linear(MLP(flat), a stack of self-attention layers on the embeddings) (Song et al., 2019)."""

    options = ("layers", "heads")
    embeds_all = True
    HEAD_WIDTH = 8

    def __init__(self, *args: Any, layers: int = 2, heads: int = 2, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.shape_config.update(layers=layers, heads=heads)
        self.attention = [FieldAttention(heads, self.HEAD_WIDTH, self.seed + 100 * n) for n in range(1, layers + 1)]

    def interact(self, flat: tf.Tensor, vectors: list[tf.Tensor], training: bool) -> tf.Tensor:
        attended = at_one_width(vectors)
        for layer in self.attention:
            attended = layer(attended)
        attended = tf.reshape(attended, [-1, attended.shape[1] * attended.shape[2]])
        return self.head(tf.concat([self.mlp(flat, training=training), attended], 1))


# `wide` and `deep` are WideDeep with no field in the other tower.
KINDS: dict[str, type[WideDeep]] = dict.fromkeys(("wide_deep", "wide", "deep"), WideDeep) | {
    "deepfm": DeepFM,
    "dcn": DCN,
    "dcn_mix": DCNMix,
    "autoint": AutoInt,
}
