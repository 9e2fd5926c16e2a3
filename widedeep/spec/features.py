"""The model's inputs: features and their crosses."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from widedeep.errors import did_you_mean
from widedeep.spec.column_types import NUMBER, TEXT, ColumnType
from widedeep.spec.section import Section, mistake

if TYPE_CHECKING:
    from widedeep.spec.root import Spec

MAX_BUCKETS = 10_000
MAX_HASH_BUCKETS = 1_000_000_000


class Categorical(Section):
    """A column of tokens, such as IDs. A token is text: `007` is not `7`."""

    type: Literal["categorical"] = "categorical"
    min_count: PositiveInt = 2
    """Tokens seen fewer times in training share the row of unknown tokens."""
    dim: PositiveInt | None = None
    """The width of its embedding, if not `model.dim`."""

    @property
    def column_type(self) -> ColumnType:
        return TEXT


class Numeric(Section):
    """A column of quantities. The wide tower reads its bucket and the deep tower its z-score."""

    type: Literal["numeric"] = "numeric"
    buckets: int | None = Field(None, ge=2, le=MAX_BUCKETS)
    """How many buckets to cut at quantiles. Missing values have one more."""
    boundaries: list[float] | None = Field(None, min_length=1, max_length=MAX_BUCKETS)
    """Where to cut instead. A value on a boundary belongs to the bucket above it."""

    @property
    def column_type(self) -> ColumnType:
        return NUMBER

    @model_validator(mode="after")
    def _one_way_to_cut(self) -> "Numeric":
        if self.boundaries and self.buckets:
            raise mistake("give buckets or boundaries, not both.", "boundaries")
        if any(low >= high for low, high in pairwise(self.boundaries or [])):
            raise mistake(f"must rise, but got {self.boundaries}.", "boundaries")
        return self


AnyFeature = Categorical | Numeric
FEATURE_TYPES = [model.model_fields["type"].default for model in get_args(AnyFeature)]


def _expand_type(value: Any) -> Any:
    if isinstance(value, Section):
        return value
    feature = value if isinstance(value, dict) else {"type": value}
    if not feature.get("type"):
        raise mistake(f"needs a type: {', '.join(FEATURE_TYPES)}.")
    if feature["type"] not in FEATURE_TYPES:
        raise mistake(f"unknown type {feature['type']!r}. {did_you_mean(str(feature['type']), FEATURE_TYPES)}")
    return feature


Feature = Annotated[AnyFeature, Field(discriminator="type"), BeforeValidator(_expand_type)]


class Cross(Section):
    """One wide weight for each combination of values. A list of names alone stands for `{of: NAMES}`."""

    of: list[str] = Field(min_length=2)
    """The features to cross. A numeric feature is crossed by its bucket."""
    buckets: int = Field(100_000, ge=2, le=MAX_HASH_BUCKETS)
    """The rows of the table that combinations are hashed into."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"of": value} if isinstance(value, list | tuple) else value

    @property
    def name(self) -> str:
        return " × ".join(self.of)


def check_inputs(spec: "Spec") -> None:
    """The rules that span features and crosses."""
    if spec.label.column in spec.features:
        raise mistake("this column is the label. Remove it from the features.", "features", spec.label.column)
    for index, cross in enumerate(spec.crosses):
        for name in cross.of:
            if name not in spec.features:
                raise mistake(f"{name!r} is not a feature. {did_you_mean(name, spec.features)}", "crosses", index)
        if len(set(cross.of)) < len(cross.of):
            raise mistake("a feature cannot be crossed with itself.", "crosses", index)
        if any(set(cross.of) == set(earlier.of) for earlier in spec.crosses[:index]):
            raise mistake(f"{cross.name} is listed twice. Remove one.", "crosses", index)
