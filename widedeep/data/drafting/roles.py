"""The columns with a part to play beside being features: time, user, item, weight, slices and crosses."""

from collections.abc import Sequence

import numpy as np

from widedeep.data.drafting.column import Column
from widedeep.data.drafting.kinds import Choice
from widedeep.data.drafting.signal import buckets, interactions

_EVENT_TIME = (
    r"((event|log|request|impression|server|view|order|transaction|rating|review|unix|unix_review)_)?"
    r"(time_?stamp|ts|time|date_?time|date|day|dt|created(_at)?|at)(_(ms|s|utc))?"
)
_OTHER_TIME = r"birth\w*|dob|born|sign\w*|regist\w*|join\w*|releas\w*|publish\w*|expir\w*|first|last|user|item|account"
_WEIGHT = r"(sample|row|instance|example)_weights?"
_GROUP = r"group|segment|tier|cohort|device|platform|os|gender|sex|race|age|country|region|language|user|customer"
_FEWEST_IDS = 10
_MOST_SLICES, _SLICE_VALUES = 5, 20
_MOST_CROSSES, _CROSS_CANDIDATES, _CROSS_VALUES = 4, 24, 300


def first_called(patterns: Sequence[str], choices: Sequence[Choice]) -> str | None:
    """The categorical feature that the earliest pattern names. A `student` of yes and no is not one."""
    named = (choice for pattern in patterns for choice in choices if choice.column.is_called(pattern))
    return next(
        (
            choice.column.name
            for choice in named
            if choice.type == "categorical" and choice.column.distinct >= _FEWEST_IDS
        ),
        None,
    )


def weight_column(columns: Sequence[Column]) -> Column | None:
    """Only by a name that cannot mean kilograms."""
    named = (column for column in columns if column.is_called(_WEIGHT))
    return next((column for column in named if column.numbers is not None and (column.numbers >= 0).all()), None)


def time_column(choices: Sequence[Choice], classes: np.ndarray, share: float) -> Column | None:
    """The time of the event itself, if every row has one and both early and late rows have several classes."""
    for choice in sorted(
        choices, key=lambda choice: (not choice.column.is_called(_EVENT_TIME), -choice.column.distinct)
    ):
        times = choice.times
        if times is None or np.isnan(times).any() or choice.column.mentions(_OTHER_TIME):
            continue
        late = times >= np.quantile(times, 1 - share)
        if late.mean() <= 0.5 and len(np.unique(classes[late])) > 1 and set(classes[~late]) == set(classes):
            return choice.column
    return None


def slices(choices: Sequence[Choice], ids: Sequence[str | None]) -> list[str]:
    """Columns of a few values, those that sound like groups of users first."""
    small = [
        choice.column
        for choice in choices
        if choice.type == "categorical" and len(choice.column.values) <= _SLICE_VALUES and choice.column.name not in ids
    ]
    return [column.name for column in sorted(small, key=lambda column: not column.mentions(_GROUP))[:_MOST_SLICES]]


def crosses(choices: Sequence[Choice], classes: np.ndarray, item: str | None) -> dict[tuple[str, str], str]:
    """Pairs of features, each with the reason for it."""
    lists = [choice.column.name for choice in choices if choice.type == "list"]
    chosen = {(name, item): "what goes with each item" for name in lists[:1] if item}
    codes = {}
    # A doubtful feature is not crossed, so that deleting its line is enough.
    for choice in sorted((one for one in choices if not one.doubtful), key=lambda one: one.type != "categorical"):
        column = choice.column
        if choice.type == "categorical" and len(column.values) <= _CROSS_VALUES:
            codes[column.name] = column.codes
        elif choice.type == "numeric" and column.numbers is not None:
            codes[column.name] = buckets(column.numbers, 8)
    scores = interactions(dict(list(codes.items())[:_CROSS_CANDIDATES]), classes == np.bincount(classes).argmax())
    best: list[tuple[str, str]] = []
    for pair in sorted(scores, key=lambda pair: -scores[pair]):
        # A third cross of one feature mostly repeats the first two.
        if len(best) < _MOST_CROSSES and all(sum(name in earlier for earlier in best) < 2 for name in pair):
            best.append(pair)
    clear = {pair: "together they say more than apart" for pair in best if scores[pair] > 3}
    return chosen | (clear or dict.fromkeys(best[:2], "a guess: the sample shows no clear interaction"))
