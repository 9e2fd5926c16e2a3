"""Crosses of features."""

import math
from typing import TYPE_CHECKING, Any

from pydantic import Field

from widedeep.errors import did_you_mean
from widedeep.spec.section import Section, mistake

if TYPE_CHECKING:
    from widedeep.spec.root import Spec

MAX_HASH_BUCKETS = 1_000_000_000
MAX_KEYS_PER_ROW = 10_000


class Cross(Section):
    """One wide weight for each combination of values. A list of names alone stands for `{of: NAMES}`."""

    of: list[str] = Field(min_length=2)
    """The features to cross. A numeric feature is crossed by its bucket, and a list by each of its elements.
    A timestamp is crossed by `NAME.hour` or `NAME.weekday`; its name alone stands for both together."""
    buckets: int | None = Field(None, ge=2, le=MAX_HASH_BUCKETS)
    """The rows of the table that combinations are hashed into. By default it is sized from the data."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"of": value} if isinstance(value, list | tuple) else value

    @property
    def name(self) -> str:
        return " × ".join(self.of)

    def members(self, spec: "Spec") -> dict[str, str]:
        """The fields that it crosses, each with the feature that gives it."""
        crossable = _crossable(spec)
        return {field: feature for name in self.of for field, feature in crossable[name]}


def _crossable(spec: "Spec") -> dict[str, list[tuple[str, str]]]:
    """Each name that a cross may use, with the fields that it stands for and their feature."""
    whole = {name: [(field, name) for field in feature.field_names(name)] for name, feature in spec.features.items()}
    return whole | {field: [(field, name)] for fields in whole.values() for field, name in fields}


def check_crosses(spec: "Spec") -> None:
    crossable, seen = _crossable(spec), set()
    for index, cross in enumerate(spec.crosses):
        for name in cross.of:
            if name not in crossable:
                raise mistake(f"{name!r} is not a feature. {did_you_mean(name, crossable)}", "crosses", index)
        members = cross.members(spec)
        if len(members) < sum(len(crossable[name]) for name in cross.of):
            raise mistake("a feature cannot be crossed with itself.", "crosses", index)
        if frozenset(members) in seen:
            raise mistake(f"{cross.name} is listed twice. Remove one.", "crosses", index)
        seen.add(frozenset(members))
        if cross.name in crossable:
            raise mistake(f"a feature is named {cross.name!r} too. List the cross in another order.", "crosses", index)
        keys = math.prod(getattr(spec.features[feature], "max_length", 1) for feature in members.values())
        if keys > MAX_KEYS_PER_ROW:
            problem = f"its lists could give {keys:,} keys a row, and the limit is {MAX_KEYS_PER_ROW:,}."
            raise mistake(f"{problem} Lower their max_length.", "crosses", index)
