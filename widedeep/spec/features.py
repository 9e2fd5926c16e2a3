"""The types of feature."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from widedeep.errors import did_you_mean
from widedeep.spec.column_types import NUMBER, TEXT, TIME, ColumnType
from widedeep.spec.crosses import MAX_HASH_BUCKETS, MAX_KEYS_PER_ROW, check_crosses
from widedeep.spec.section import Location, Section, mistake

if TYPE_CHECKING:
    from widedeep.spec.root import Spec

MAX_BUCKETS = 10_000
Towers = Annotated[
    list[Literal["wide", "deep"]],
    Field(min_length=1),
    BeforeValidator(lambda towers: [towers] if isinstance(towers, str) else towers),
]


class BaseFeature(Section):
    towers: Towers = ["wide", "deep"]
    """The towers that read it. Any feature can be crossed, whatever its towers."""
    drift: bool = True
    """Whether to warn when its values shift between the splits or since the served version."""

    @property
    def column_type(self) -> ColumnType:
        return NUMBER

    def field_names(self, name: str) -> list[str]:
        """The fields that the transform makes of a feature called `name`."""
        return [name]


class Pretrained(Section):
    """Vectors to start a feature's embeddings from. A path alone stands for `{file: PATH}`."""

    file: Location
    """A file with a token and its vector on each line."""
    frozen: bool = False
    """Whether training leaves the vectors as they are."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str) else value


class Tokens(BaseFeature):
    """What categorical and list features have in common: a table with a row per token."""

    min_count: PositiveInt = 2
    """Tokens seen fewer times in training share the row of unknown tokens."""
    max_tokens: int = Field(1_000_000, ge=1, le=MAX_HASH_BUCKETS)
    """Only this many of the most frequent tokens get a row of their own."""
    hash_buckets: int | None = Field(None, ge=2, le=MAX_HASH_BUCKETS)
    """Hash tokens into this many rows and keep no vocabulary, so that `min_count` and `max_tokens` do not apply."""
    share: str | None = None
    """Another categorical or list feature, whose vocabulary and embeddings this one uses too."""
    dim: PositiveInt | None = None
    """The width of its embedding. By default `model.dim`, or else a width that suits the size of its vocabulary."""
    pretrained: Pretrained | None = None
    """Vectors to start its embeddings from."""

    @model_validator(mode="after")
    def _vectors_need_a_vocabulary(self) -> "Tokens":
        if self.pretrained and self.hash_buckets:
            raise mistake("hashed tokens share rows, so they cannot have vectors. Remove hash_buckets.", "pretrained")
        return self


class Categorical(Tokens):
    """A column of tokens, such as IDs. A token is text: `007` is not `7`."""

    type: Literal["categorical"] = "categorical"

    @property
    def column_type(self) -> ColumnType:
        return TEXT


class TokenList(Tokens):
    """Several tokens a row, such as installed apps: pooled in the deep tower, and multi-hot in the wide one."""

    type: Literal["list"] = "list"
    separator: str = Field("|", min_length=1)
    """What stands between the elements, in a text cell and in a request."""
    max_length: int = Field(100, ge=1, le=MAX_KEYS_PER_ROW)
    """Only this many elements are read, from the start of the list."""

    @property
    def column_type(self) -> ColumnType:
        return ColumnType("text", self.separator)


class Numeric(BaseFeature):
    """A column of quantities. The model gets both its bucket and its scaled value."""

    type: Literal["numeric"] = "numeric"
    scale: Literal["quantile", "z_score", "min_max", "log"] = "quantile"
    """How the value is scaled for the deep tower. `quantile` goes by rank, so a long tail does no harm."""
    buckets: int | None = Field(None, ge=2, le=MAX_BUCKETS)
    """How many buckets to cut at quantiles. By default 256, and 16 where it is crossed.
    A column with no more distinct values than that gets a bucket for each."""
    boundaries: list[float] | None = Field(None, min_length=1, max_length=MAX_BUCKETS)
    """Where to cut instead. A value on a boundary belongs to the bucket above it."""

    @model_validator(mode="after")
    def _one_way_to_cut(self) -> "Numeric":
        if self.boundaries and self.buckets:
            raise mistake("give buckets or boundaries, not both.", "boundaries")
        if any(low >= high for low, high in pairwise(self.boundaries or [])):
            raise mistake(f"must rise, but got {self.boundaries}.", "boundaries")
        return self


class Timestamp(BaseFeature):
    """A column of times. It gives two fields, `NAME.hour` and `NAME.weekday`, both in UTC."""

    type: Literal["timestamp"] = "timestamp"

    @property
    def column_type(self) -> ColumnType:
        return TIME

    def field_names(self, name: str) -> list[str]:
        return [f"{name}.hour", f"{name}.weekday"]


class Position(BaseFeature):
    """Where the item was shown. Training learns its effect, and serving holds it fixed."""

    type: Literal["position"] = "position"
    towers: Towers = ["wide"]
    """The wide tower only."""
    serve_as: float = 1
    """The position at which every request is scored."""

    @field_validator("towers")
    @classmethod
    def _wide_only(cls, towers: list[str]) -> list[str]:
        if "deep" in towers:
            raise mistake(
                "a position cannot be in the deep tower, which would mix its effect with the item's. Remove towers."
            )
        return towers


AnyFeature = Categorical | TokenList | Numeric | Timestamp | Position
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


def check_inputs(spec: "Spec") -> None:
    """The rules that span features and crosses."""
    if spec.label.column in spec.features:
        raise mistake("this column is the label. Remove it from the features.", "features", spec.label.column)
    for name, feature in spec.features.items():
        if taken := [field for field in feature.field_names(name) if field != name and field in spec.features]:
            raise mistake(f"{name!r} gives a field of this name already. Remove this feature.", "features", taken[0])
        if isinstance(feature, Tokens) and feature.share is not None:
            _check_sharing(name, feature, feature.share, spec.features_of(Tokens))
    check_crosses(spec)


def _check_sharing(name: str, feature: Tokens, shared: str, candidates: dict[str, Tokens]) -> None:
    owners = [other for other, candidate in candidates.items() if candidate.share is None]
    if shared not in owners:
        problem = f"{shared!r} is not a categorical or list feature with a table of its own."
        raise mistake(
            f"{problem} {did_you_mean(shared, owners) if owners else 'Remove it.'}", "features", name, "share"
        )
    for key in ("min_count", "max_tokens", "hash_buckets", "dim", "pretrained"):
        if getattr(feature, key) not in (Tokens.model_fields[key].default, getattr(candidates[shared], key)):
            raise mistake(f"the table belongs to {shared!r}. Set {key} there.", "features", name, key)


def without_model_keys(spec: "Spec") -> "Spec":
    """The spec less the feature keys that no data step reads, so that a change to those leaves these steps cached."""
    features = {
        name: type(feature)(**feature.model_dump(exclude={"towers", "dim", "pretrained", "serve_as", "drift"}))
        for name, feature in spec.features.items()
    }
    return spec.model_copy(update={"features": features})
