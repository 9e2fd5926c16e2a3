"""From the train split's profile to the graph's constants."""

import math

from widedeep.data.statistics.profile import Profile
from widedeep.preprocessing.crosses import default_buckets
from widedeep.preprocessing.encoders import ENCODERS
from widedeep.preprocessing.layout import IdField, Layout
from widedeep.spec import Spec
from widedeep.spec.crosses import Cross


class Analysis:
    """The fitted encoders, and the layout of what they and the crosses give."""

    def __init__(self, spec: Spec, profile: Profile) -> None:
        self.profile = profile
        self.encoders = [encoder(spec, profile) for encoder in ENCODERS if spec.features_of(encoder.takes)]
        self.tables = {name: table for encoder in self.encoders for name, table in encoder.tables.items()}
        fields = [field for encoder in self.encoders for field in encoder.fields]
        bags = [bag for encoder in self.encoders for bag in encoder.bags]
        self._lists = {bag.name for bag in bags}
        self.table_of = {field.name: field.table for field in [*fields, *bags]}
        for cross in spec.crosses:
            field = self._cross(cross, cross.members(spec))
            (bags if self._lists.intersection(field.members) else fields).append(field)
        numbers = [name for encoder in self.encoders for name in encoder.numbers]
        self.layout = Layout(fields=fields, bags=bags, numbers=numbers)

    def _cross(self, cross: Cross, members: dict[str, str]) -> IdField:
        rows = self.profile.rows
        occurrences = rows * math.prod(
            self.profile.tokens[name].total / rows for name in members if name in self._lists
        )
        combinations = math.prod(self.tables[self.table_of[name]].distinct for name in members)
        return IdField(
            name=cross.name,
            kind="cross",
            size=cross.buckets or default_buckets(min(combinations, math.ceil(occurrences))),
            table=cross.name,
            sources=list(dict.fromkeys(members.values())),
            members=list(members),
            hashed=True,
        )
