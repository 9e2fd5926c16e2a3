"""Compares eval with train, and this run's train split with the served version's."""

import re
from typing import Literal

import numpy as np
from pydantic import BaseModel
from upath import UPath

from widedeep.data.statistics.distances import Distance, number_distance, share_noise, word_distance
from widedeep.data.statistics.figures import Column, Numbers, Statistics
from widedeep.spec import Spec

THRESHOLD = 0.15
"""For a distance, and for the change in the share of missing values."""
RATIO = 2.0
"""A small share, of filled rows or of a class, has shifted once it has doubled or halved."""
ERRORS = 3.3
"""Standard errors that chance exceeds about once in a thousand times."""
_ID_NAME = re.compile(
    r"(?:^|[\W_])(?i:u?u?ids?|sku|key)$|[a-z](?:Id|ID)s?$|^(?i:id[\W_]|(?:user|item|session|ad)(?:id)?$)"
)


class Shift(BaseModel):
    """How one column differs from its reference."""

    column: str
    missing_share: float
    reference_missing_share: float
    distance: float | None
    """Between the present values, from 0 to 1. None for a time, or if a side has no value."""
    threshold: float
    """What the distance must pass: the fixed threshold, plus what chance could give with this many rows."""
    fault: Literal["empty", "missing", "values"] | None
    warning: str | None
    """Set whenever `fault` is."""


class Drift(BaseModel):
    skew: list[Shift]
    """Eval against train."""
    drift: list[Shift]
    """Train against the served version's train split. Empty before the first push."""
    served_version: int | None
    empty: list[str]
    """The features without a value in the train split."""

    @classmethod
    def of(cls, spec: Spec, statistics: Statistics, served: Statistics | None, version: int | None) -> "Drift":
        train, earlier = statistics.splits["train"], served.splits["train"] if served else {}
        return cls(
            skew=_shifts(spec, train, statistics.splits["eval"], "in eval, compared with train"),
            drift=_shifts(spec, earlier, train, f"since the served version {version}"),
            served_version=version,
            empty=[name for name, column in train.items() if column.missing == column.rows],
        )

    @property
    def warnings(self) -> list[str]:
        told = {shift.column for shift in self.drift if shift.fault == "empty"}
        return [
            *(self.empty_warning(name) for name in self.empty if name not in told),
            *(shift.warning for shift in [*self.drift, *self.skew] if shift.warning),
        ]

    @staticmethod
    def empty_warning(name: str) -> str:
        return f"{name!r} is empty in 100% of train rows, so nothing is learnt from it. Mend the column or remove it."

    def save(self, anomalies: UPath) -> None:
        (anomalies / "drift.json").write_bytes(self.model_dump_json().encode())

    @classmethod
    def load(cls, anomalies: UPath) -> "Drift":
        return cls.model_validate_json((anomalies / "drift.json").read_bytes())


def _shifts(spec: Spec, reference: dict[str, Column], columns: dict[str, Column], where: str) -> list[Shift]:
    return [
        _shift(spec, name, reference[name], column, where)
        for name, column in columns.items()
        if name in reference and reference[name].kind == column.kind
    ]


def _shift(spec: Spec, name: str, before: Column, after: Column, where: str) -> Shift:
    distance = _distance(before, after, _is_id(spec, name))
    threshold = THRESHOLD + (distance.chance if distance else 0)
    fault: Literal["empty", "missing", "values"] | None = None
    warning = None
    if name in spec.features and not spec.features[name].drift:
        pass
    elif _share_shifted(1 - before.missing_share, 1 - after.missing_share, before.rows, after.rows):
        fault = "empty" if after.missing == after.rows else "missing"
        change = "has gone empty" if fault == "empty" else "has drifted"
        shares = f"it is missing in {after.missing_share:.1%} of rows against {before.missing_share:.1%}"
        warning = f"{name!r} {change} {where}: {shares}."
    elif after.kind == "label" and before.numbers and after.numbers:
        if detail := _class_shift(spec, before.numbers, after.numbers, before.rows, after.rows):
            fault, warning = "values", f"The label {name!r} has drifted {where}: {detail}."
    elif distance and distance.value > threshold:
        fault, warning = "values", f"{name!r} has drifted {where}: distance {distance.value:.2f}; {distance.detail}."
    return Shift(
        column=name,
        missing_share=after.missing_share,
        reference_missing_share=before.missing_share,
        distance=distance.value if distance else None,
        threshold=threshold,
        fault=fault,
        warning=warning,
    )


def _distance(before: Column, after: Column, is_id: bool) -> Distance | None:
    """Time always moves on, so it has no distance. A list has that of its elements or of its lengths, the clearer."""
    distances = []
    if before.words and after.words:
        distances.append(word_distance(before.words, after.words, is_id))
    if before.numbers and after.numbers and after.kind != "time":
        rows = [side.rows if side.kind == "list" else side.rows - side.missing for side in (before, after)]
        found = number_distance(before.numbers, after.numbers, *rows)
        distances.append(found._replace(detail=f"length: {found.detail}") if after.kind == "list" else found)
    return max(distances, key=lambda distance: distance.value - distance.chance, default=None)


def _share_shifted(before: float, after: float, before_rows: int, after_rows: int) -> bool:
    change = abs(after - before)
    large = change > THRESHOLD or max(before, after) > RATIO * min(before, after)
    return large and change > ERRORS * share_noise(before, after, before_rows, after_rows)


def _class_shift(spec: Spec, before: Numbers, after: Numbers, before_rows: int, after_rows: int) -> str | None:
    first, second = (dict(zip(side.values, np.diff(side.shares, prepend=0), strict=True)) for side in (before, after))
    names = [repr(name) for name in spec.label.classes] if spec.label.classes else ["negative", "positive"]
    for number, name in reversed(list(enumerate(names))):
        was, now = first.get(number, 0), second.get(number, 0)
        if _share_shifted(was, now, before_rows, after_rows):
            return f"{now:.2%} of rows are {name} against {was:.2%}"
    return None


def _is_id(spec: Spec, name: str) -> bool:
    """Whether the spec or the name says that the column's values come and go."""
    feature = spec.features.get(name)
    names = [name, getattr(feature, "share", None) or name]
    declared = any(one in (spec.evaluate.user, spec.evaluate.item) or _ID_NAME.search(one) for one in names)
    return declared or bool(getattr(feature, "hash_buckets", None))
