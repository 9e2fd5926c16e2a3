"""The model's shape."""

from typing import Literal

from pydantic import PositiveInt

from widedeep.spec.section import Section


class Model(Section):
    """The model's shape."""

    kind: Literal["wide_deep", "wide", "deep"] = "wide_deep"
    """Which towers the model has."""
    dim: PositiveInt = 16
    """The width of each embedding."""
    hidden: list[PositiveInt] = [256, 128, 64]
    """The widths of the deep tower's hidden layers."""
