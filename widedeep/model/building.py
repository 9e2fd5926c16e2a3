"""From the spec and the transform's layout to a model."""

import math

from widedeep.model.fields import Field
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.layout import IdField, Layout
from widedeep.spec import Spec
from widedeep.spec.features import Categorical


def build_model(spec: Spec, layout: Layout, positive_rate: float) -> WideDeep:
    model = WideDeep(
        [_field(spec, field) for field in layout.fields],
        hidden=None if spec.model.kind == "wide" else spec.model.hidden,
        bias=math.log(positive_rate / (1 - positive_rate)),
        seed=spec.train.seed,
    )
    model.compile()
    return model


def _field(spec: Spec, field: IdField) -> Field:
    feature = spec.features.get(field.name)
    dim = (feature.dim or spec.model.dim) if isinstance(feature, Categorical) and spec.model.kind != "wide" else 0
    return Field(field.name, field.size, wide=spec.model.kind != "deep", dim=dim)
