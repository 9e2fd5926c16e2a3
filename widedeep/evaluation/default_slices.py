"""The columns that are sliced when the spec names none: the categorical features of up to 20 values."""

from collections.abc import Sequence

import numpy as np

from widedeep.evaluation.groups import MAX_PLAIN_VALUES, Groups
from widedeep.preprocessing.layout import Layout
from widedeep.spec import Spec
from widedeep.spec.features import Categorical, Tokens


class DefaultSlices:
    """`served` holds the served version's categorical features: dropping one must not end its groups' protection."""

    def __init__(self, spec: Spec, layout: Layout, served: Sequence[str]) -> None:
        own, shared = spec.features_of(Categorical), {feature.share for feature in spec.features_of(Tokens).values()}
        small = {field.name for field in layout.fields if field.size <= MAX_PLAIN_VALUES + 1}
        # The size of a hashed or shared table says nothing of how many values one feature has.
        unsized = {name for name, feature in own.items() if feature.hash_buckets or feature.share or name in shared}
        self._small_in_train = (small & own.keys()) - unsized
        dropped = [name for name in served if name not in spec.features]
        self.candidates = [*(name for name in own if name in small or name in unsized), *dropped]

    def keeps(self, name: str, groups: Groups) -> bool:
        """New values in eval do not end a feature's protection, but IDs that rarely repeat are no user groups."""
        sizes = np.sort(np.bincount(groups.codes))
        common = sizes[-MAX_PLAIN_VALUES - 1 :].sum() / sizes.sum()  # One more, for the missing value.
        return len(sizes) > 1 and bool(common > 0.5 if name in self._small_in_train else common == 1)
