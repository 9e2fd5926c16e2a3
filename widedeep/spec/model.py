"""The model's shape."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from widedeep.spec.section import Section, mistake

if TYPE_CHECKING:
    from widedeep.spec.root import Spec

Width = Annotated[int, Field(ge=1, le=16_384)]


class Model(Section):
    """The model's shape. A kind alone stands for `{kind: KIND}`."""

    kind: Literal["wide_deep", "wide", "deep", "deepfm", "dcn", "dcn_mix", "autoint"] = "wide_deep"
    """`wide` and `deep` have one tower. The others have both, and differ in how the deep one combines features."""
    dim: Width | None = None
    """The width of each embedding. By default it follows the size of the feature's vocabulary."""
    hidden: list[Width] = Field([256, 128, 64], max_length=32)
    """The widths of the MLP's hidden layers."""
    dropout: float = Field(0.0, ge=0, lt=1)
    """The share of each hidden layer's units to drop in training."""
    batch_norm: bool = False
    """Normalise each hidden layer over the batch."""
    id_products: bool = True
    """Add to the deep tower the dot products between the embeddings of IDs: features with over 1,000 values."""
    layers: int = Field(2, ge=1, le=32)
    """For `dcn`, `dcn_mix` and `autoint`: the number of cross or attention layers."""
    experts: int = Field(4, ge=1, le=64)
    """For `dcn_mix`: the experts in each cross layer."""
    rank: Width = 16
    """For `dcn_mix`: each expert's rank."""
    heads: int = Field(2, ge=1, le=64)
    """For `autoint`: the attention heads."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"kind": value} if isinstance(value, str) else value

    @property
    def towers(self) -> list[str]:
        return [self.kind] if self.kind in ("wide", "deep") else ["wide", "deep"]

    def check(self, spec: "Spec") -> None:
        for name, feature in spec.features.items():
            if feature.type == "position" and "wide" not in self.towers:
                raise mistake(f"the position {name!r} needs a wide tower. Choose another kind.", "model", "kind")
        used = {tower for feature in spec.features.values() for tower in feature.towers} & set(self.towers)
        if not used and not (spec.crosses and "wide" in self.towers):
            raise mistake(f"no feature is in the {self.kind} tower. Check the features' towers.", "model", "kind")
