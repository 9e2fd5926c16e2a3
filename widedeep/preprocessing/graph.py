"""The transform graph. Each op serves all features of a type, so the graph stays small however many there are."""

from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf

from widedeep.preprocessing.analysis import Analysis
from widedeep.preprocessing.crosses import cross_rows
from widedeep.preprocessing.layout import IDS, NUMBERS, IdField, Layout
from widedeep.preprocessing.numbers import bucketize, z_score
from widedeep.preprocessing.tokens import canonical, fingerprint
from widedeep.preprocessing.vocabulary import VocabularyLookup
from widedeep.spec import Spec


class TransformGraph:
    """Maps raw features to the outputs that `layout` describes. Writes its asset files into `assets`."""

    def __init__(self, spec: Spec, analysis: Analysis, assets: Path) -> None:
        self._spec, self._analysis = spec, analysis
        self.lookup = VocabularyLookup(analysis.vocabularies, assets) if analysis.vocabularies else None
        self.layout = Layout(
            fields=[
                *(
                    IdField(name=name, kind="token", table=name, sources=[name], size=len(table) + 1)
                    for name, table in analysis.vocabularies.items()
                ),
                *(
                    IdField(name=name, kind="bucket", table=name, sources=[name], size=scale.bucket_count)
                    for name, scale in analysis.scales.items()
                ),
                *(
                    IdField(
                        name=cross.name, kind="cross", table=cross.name, sources=cross.of, size=cross.buckets or 100_000
                    )
                    for cross in spec.crosses
                ),
            ],
            numbers=list(analysis.scales),
        )

    def __call__(self, raw: Mapping[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        categorical, numeric = list(self._analysis.vocabularies), list(self._analysis.scales)
        keys, ids, outputs = [], [], {}
        if self.lookup:
            tokens = canonical(tf.stack([raw[name] for name in categorical], 1), self._spec.data.missing)
            keys.append(fingerprint(tokens))
            ids.append(self.lookup(keys[-1]))
        if numeric:
            values, scales = tf.stack([raw[name] for name in numeric], 1), list(self._analysis.scales.values())
            keys.append(bucketize(values, scales))
            ids.append(keys[-1])
            outputs[NUMBERS] = z_score(values, scales)
        if self._spec.crosses:
            ids.append(cross_rows(tf.concat(keys, 1), categorical + numeric, self._spec.crosses))
        return outputs | {IDS: tf.cast(tf.concat(ids, 1), tf.int32)}
