"""The statistics of both splits: small, and kept with each pushed version."""

from typing import Literal

import numpy as np
from pydantic import BaseModel
from upath import UPath

from widedeep.data.examples import LABEL
from widedeep.data.statistics.profile import Profile, TopTokens
from widedeep.data.summaries import NumberSketch, most_frequent
from widedeep.spec import Spec

TOP_TOKENS = 1000
CURVE_POINTS = 200
FILE = "statistics.json"


class Numbers(BaseModel):
    """Of a column's present values."""

    mean: float
    deviation: float
    min: float
    median: float
    max: float
    zeros: int
    values: list[float]
    """Rising: every value if there are few, and else evenly spaced quantiles."""
    shares: list[float]
    """For each of `values`, the share of values at or below it."""

    @classmethod
    def of(cls, sketch: NumberSketch) -> "Numbers | None":
        if not sketch.count:
            return None
        values = sketch.values
        if len(values) > CURVE_POINTS:
            values = np.unique(sketch.quantiles(np.linspace(0, 1, CURVE_POINTS + 1)))
        return cls(
            mean=sketch.mean,
            deviation=sketch.deviation,
            min=values[0],
            median=sketch.quantiles(np.array([0.5]))[0],
            max=values[-1],
            zeros=int(sketch.counts[sketch.values == 0].sum()),
            values=values.tolist(),
            shares=(sketch.rows_up_to(values) / sketch.count).tolist(),
        )


class Words(BaseModel):
    """Of a column's present tokens; for a list, of its elements."""

    count: int
    distinct: int
    mean_length: float
    """In bytes."""
    top: dict[str, int]
    """The most frequent tokens with their counts, the most frequent first."""

    @classmethod
    def of(cls, tokens: TopTokens) -> "Words | None":
        if not (count := tokens.total - tokens.missing):
            return None
        top = most_frequent(tokens.counts, TOP_TOKENS + 1).sort_by([("count", "descending"), ("token", "ascending")])
        ranked = [pair for pair in zip(top["token"].to_pylist(), top["count"].to_pylist(), strict=True) if pair[0]]
        distinct = tokens.distinct - bool(tokens.missing)
        return cls(count=count, distinct=distinct, mean_length=tokens.characters / count, top=dict(ranked[:TOP_TOKENS]))


class Column(BaseModel):
    kind: Literal["text", "list", "number", "time", "label"]
    rows: int
    missing: int
    """Rows without a value; for a list, without an element."""
    words: Words | None = None
    numbers: Numbers | None = None
    """For a list, of its lengths; for the label, of its class numbers."""

    @property
    def missing_share(self) -> float:
        return self.missing / self.rows


class Statistics(BaseModel):
    splits: dict[str, dict[str, Column]]
    """For `train` and `eval`: each feature, and the label under its column's name."""

    @classmethod
    def of(cls, spec: Spec, profiles: dict[str, Profile]) -> "Statistics":
        return cls(splits={split: _columns(spec, profile) for split, profile in profiles.items()})

    def save(self, folder: UPath) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FILE).write_bytes(self.model_dump_json().encode())

    @classmethod
    def load(cls, folder: UPath) -> "Statistics":
        """From the `KEEP` folder of the statistics artifact, or from what a version kept."""
        return cls.model_validate_json((folder / FILE).read_bytes())


def _columns(spec: Spec, profile: Profile) -> dict[str, Column]:
    rows, columns = profile.rows, {}
    for name, feature in spec.features.items():
        tokens, sketch = profile.tokens.get(name), profile.numbers.get(name)
        words, numbers = tokens and Words.of(tokens), sketch and Numbers.of(sketch)
        if tokens and numbers:
            columns[name] = Column(kind="list", rows=rows, missing=numbers.zeros, words=words, numbers=numbers)
        else:
            missing = rows - (sketch.count if sketch else words.count if words else 0)
            columns[name] = Column(
                kind=feature.column_type.kind, rows=rows, missing=missing, words=words, numbers=numbers
            )
    label = Column(kind="label", rows=rows, missing=0, numbers=Numbers.of(profile.numbers[LABEL]))
    return columns | {spec.label.column: label}
