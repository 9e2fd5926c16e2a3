"""What the label's values mean."""

import re
from typing import Any

import numpy as np

from widedeep.data.drafting.column import Column
from widedeep.data.labels import stem, truth_of
from widedeep.errors import InputError, listed

_MOST_CLASSES = 100
_AMOUNT = r"ratings?|stars?|scores?|grade|quality|overall|counts?|num|amount|clicks|plays|views|purchases|orders"
_NEGATIVE = (
    r"(?i)(^|[-_ ])(no|not|non)([-_ ]|$)|^<|^(none|negative|neg|false|down|skip(ped)?|ignored?|view|impression)$"
)


def draft_label(column: Column) -> tuple[dict[str, Any], str]:
    """The keys of `label` beside `column`, and a comment on them."""
    if not column.distinct:
        raise InputError(f"The label's column {column.name!r} is empty. Name another with --label.")
    counts = np.bincount(column.codes)
    commonest = np.argsort(-counts, kind="stable")[: column.distinct + 1]
    values = [value for value in column.values.take(commonest).to_pylist() if value]
    truths = {truth_of(value) for value in values[:_MOST_CLASSES]}
    if None not in truths:
        return {}, ""
    numbers = column.numbers
    if numbers is not None and len(values) > 2 and _is_amount(column, numbers):
        threshold = _threshold(numbers)
        share = np.mean(numbers >= threshold)
        return {"at_least": threshold}, f"check the threshold: it makes {share:.0%} of rows positive"
    stems = list(dict.fromkeys(map(stem, values[: 2 * _MOST_CLASSES + 1])))
    if len(stems) == 1:
        raise InputError(
            f"The sampled rows all have the label {values[0]!r:.60} in column {column.name!r}. "
            "Name the positive value with --positive, or another column with --label."
        )
    if len(stems) > _MOST_CLASSES:
        raise InputError(
            f"Column {column.name!r} has {len(values):,} values, too many for a label: {listed(values, 5)}. "
            "Name another with --label."
        )
    # A few strays among two values are faults in the data, which the check of the label then reports.
    strays = counts[commonest[2:]].sum()
    if len(stems) == 2 or strays < min(10, counts[commonest[1]] / 20):
        if None not in map(truth_of, values[:2]):
            return {}, ""
        positive = _positive(column, stems[0], stems[1])
        return {"positive": [value for value in values if stem(value) == positive]}, "check which value is positive"
    ordered = sorted(values, key=lambda value: (len(value) * (numbers is not None), value))
    return {"classes": ordered}, "the model gives a score for each"


def _is_amount(column: Column, numbers: np.ndarray) -> bool:
    """A rating or a count, as against numbered classes."""
    five_stars = (np.nanmin(numbers), np.nanmax(numbers)) == (1, 5) and not column.mentions("class|category|type")
    return five_stars or column.mentions(_AMOUNT) or column.integers is None or column.distinct > 30


def _threshold(numbers: np.ndarray) -> float:
    """4 on a scale of five stars. Otherwise the lowest value above the median, so any count above a usual 0."""
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if high == 5 and low < 4 and np.nanmedian(numbers) > 0:
        return 4
    above = numbers[numbers > np.nanmedian(numbers)]
    threshold = float(above.min() if len(above) else high)
    return int(threshold) if threshold.is_integer() else threshold


def _positive(column: Column, commoner: str, rarer: str) -> str:
    """The higher number; the value that is not worded as a no; or else the rarer one."""
    if column.numbers is not None:
        return stem(column.cells[int(np.nanargmax(column.numbers))].as_py())
    return commoner if re.search(_NEGATIVE, rarer) and not re.search(_NEGATIVE, commoner) else rarer
