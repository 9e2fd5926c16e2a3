"""The pass over the train split that finds the graph's constants."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
from upath import UPath

from widedeep.data.examples import Shard, shards
from widedeep.data.summaries import NumberSketch, TokenCounts
from widedeep.engine import Engine
from widedeep.preprocessing.numbers import NumberScale
from widedeep.preprocessing.tensors import float_array
from widedeep.preprocessing.vocabulary import build_vocabulary
from widedeep.spec import Spec
from widedeep.spec.features import Categorical, Numeric


@dataclass(frozen=True)
class Analysis:
    vocabularies: dict[str, pa.Table]
    scales: dict[str, NumberScale]


def analyze(spec: Spec, examples: UPath, engine: Engine) -> Analysis:
    summaries = engine.map_reduce("Analyze", partial(_summarise, spec), shards(examples, "train"))
    return Analysis(
        {
            name: build_vocabulary(summaries[name], feature.min_count, spec.data.missing)
            for name, feature in spec.features_of(Categorical).items()
        },
        {name: NumberScale.fit(feature, summaries[name]) for name, feature in spec.features_of(Numeric).items()},
    )


def _summarise(spec: Spec, shard: Shard) -> dict[str, Any]:
    table = shard.read(list(spec.features))
    return {
        **{name: TokenCounts.of(table[name]) for name in spec.features_of(Categorical)},
        **{name: NumberSketch.of(float_array(table[name])) for name in spec.features_of(Numeric)},
    }
