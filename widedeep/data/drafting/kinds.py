"""Which kind of feature a column is, or why it is none."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from widedeep.data.drafting.column import Column
from widedeep.data.drafting.signal import auc_alone
from widedeep.data.tokens import list_elements
from widedeep.spec.evaluate import Gate

_ID = "(_?(id|key|no|number|hash))?"
USER = rf"uid|(user|customer|cust|member|visitor|client|account|reviewer|subscriber|person|student|player){_ID}"
ITEM = (
    rf"iid|asin|isbn|(item|product|movie|article|video|song|track|book|content|listing|post|news|sku|offer|game){_ID}",
    rf"(ad|app|banner|creative|business|course){_ID}",
)
_CODE = (
    r"(.*_)?(id|ids|uid|uuid|guid|code|zip|zipcode|postcode|postal|plz|sku|key|hash|type|category|cat|genre|segment"
    r"|cluster|region|country|city|store|shop|brand|department|dept|channel|phone|ip)(_\d+)?"
    r"|(session|order|device|campaign|site|shop|store|category|cate|advertiser|adgroup|request|row|query)id"
    r"|(id|zip|postal|code)_.*|(account|order|invoice|phone|serial|ticket|card|flight|store)_(no|nr|number)"
)
_COUNTER = r"|unnamed(_\d+)?|index|idx|row(_?(id|no|num|number|names|index))?|index_level_\d+"
_TIME = r"time|timestamp|ts|date|datetime|dt|day|at|epoch|created|updated|unixtime"
_PROSE = r"text|comments?|reviews?|description|notes?|message|body|summary|feedback|remarks?"
_POSITION = r"((ad|item|display|list|result|slot|banner|feed|shown|search|page)_)?(position|pos|slot|rank)"
_UNCLEAR_DATE = r"^\d\d?/\d\d?/\d\d|^\d\d?-\d\d?-\d{4}"
_YEAR_1980, _YEAR_2100 = 315e6, 4.1e9
# Under the gate's limit, since the gate measures on other rows and would refuse a near miss.
_LEAK_AUC = Gate().leak_auc - 0.005
_STRONG_AUC = 0.8


@dataclass(frozen=True)
class Choice:
    column: Column
    type: str | None
    """None for a column that is left out."""
    why: str
    keys: dict[str, Any] = field(default_factory=dict)
    times: np.ndarray | None = None
    """For a column of times that does not give the label away."""
    doubtful: bool = False
    """Whether the user is asked to check that it is no leak."""


def choose(column: Column, classes: np.ndarray, time_format: str | None, ranked: bool) -> Choice:
    """`ranked` says whether the rows are items shown to users, so that a position means a place in a list."""
    if len(column.values) == 1:
        return Choice(column, None, "constant in the sample" if column.distinct else "empty in the sample")
    times = _times(column, time_format)
    if times is None and _is_row_number(column):
        return Choice(column, None, "a row number")
    auc = auc_alone(column, classes)
    if auc > _LEAK_AUC:
        return Choice(column, None, f"by itself it all but gives the label away (AUC {auc:.3f}), so it may be a leak")
    choice = _by_type(column, ranked) if times is None else _as_time(column, times)
    if choice.type and auc > _STRONG_AUC:
        warning = f"AUC {auc:.2f} by itself: remove it unless it is known before the label"
        return replace(choice, why="; ".join(filter(None, [choice.why, warning])), doubtful=True)
    return choice


def _by_type(column: Column, ranked: bool) -> Choice:
    integers = column.integers
    if integers is not None and ranked and column.is_called(_POSITION) and 0 <= integers.min() < integers.max() <= 1000:
        why = "where the item was shown: learnt in training, held fixed in serving"
        return Choice(column, "position", why, {"serve_as": int(integers.min())})
    if column.numbers is not None and not _is_code(column):
        return Choice(column, "numeric", "")
    if column.numbers is None:
        if separator := _list_separator(column):
            return Choice(column, "list", "several values a row", {"separator": separator})
        if column.share_matching(_UNCLEAR_DATE) > 0.9:
            return Choice(column, None, "dates that could be read in several ways: give init a --time-format")
        if _is_prose(column):
            return Choice(column, None, "free text")
    rows = column.filled.sum()
    # In a sample of a large log, even users and items seldom occur twice.
    limit = 1 if column.is_called("|".join([USER, *ITEM])) else 0.98
    if column.distinct >= max(20, limit * rows):
        return Choice(column, None, f"different in {'every' if column.distinct == rows else 'nearly every'} row")
    count = f"{column.distinct:,} value{'s' * (column.distinct > 1)}"
    if column.numbers is not None:
        return Choice(column, "categorical", f"{count}: codes, not quantities")
    if column.distinct > 20 and 0.9 < column.share_matching(r"^[-+]?[\d.,]+$") < 1:
        return Choice(column, "categorical", f"{count}, mostly numbers: for numeric, list the others in data.missing")
    return Choice(column, "categorical", count)


def _is_row_number(column: Column) -> bool:
    numbers = column.integers
    if numbers is None or len(numbers) < len(column.cells):
        return False
    if column.is_called(_COUNTER):
        return True
    if len(numbers) < 20:
        return False
    # Each file may count afresh. A large sample skips rows, but a sorted quantity would have ties.
    steps = np.diff(numbers)
    rises = np.mean(steps == 1) > 0.9 or (len(numbers) > 5_000 and np.mean(steps > 0) > 0.99)
    counts_up = rises and column.distinct > min(len(numbers) / 2, 200)
    every_number_once = column.distinct == len(numbers) == np.ptp(numbers) + 1
    return bool(every_number_once or (counts_up and not column.is_called("|".join([USER, *ITEM, _POSITION]))))


def _is_code(column: Column) -> bool:
    """Whether its numbers name things."""
    if column.integers is None:
        return False
    if column.is_called("|".join([_CODE, USER, *ITEM])) and not column.mentions("n|num|count|per|total|days|in|since"):
        return True
    if column.share_matching(r"^0\d\d+$|^-?\d{16,}$") > 0.01:
        return True
    # Quantities that are this long are either rounded or seldom the same twice.
    repeated = column.distinct * 3 < len(column.integers)
    return repeated and column.share_matching(r"^-?\d{7,}$") > 0.9 and column.share_matching("00$") < 0.2


def _list_separator(column: Column) -> str | None:
    for separator in "|;,":
        share = column.share_matching(f"[{separator}]")
        if share < (0.02 if separator == "|" else 0.2):
            continue
        elements, owners = list_elements(column.values, separator, [])
        if not len(elements):
            continue
        recur = len(pc.unique(elements)) < 0.7 * len(elements)
        short = pc.mean(pc.count_substring(elements, " ")).as_py() < 2
        # "Lyon, France" is one value: lists differ in length.
        if recur and short and (separator == "|" or len(set(np.bincount(owners)) - {0}) > 2):
            return separator
    return None


def _is_prose(column: Column) -> bool:
    if column.mentions(_PROSE) and column.share_matching(r"\S+\s+\S+\s+\S") > 0.5:
        return True
    varied = column.distinct > max(20, column.filled.sum() / 5)
    return varied and column.share_matching(r"(\S+\s+){3}\S|[^\x00-\x7f]{15}") > 0.5


def _times(column: Column, time_format: str | None) -> np.ndarray | None:
    if column.numbers is None:
        return column.times(time_format)
    times = column.times(time_format) if column.mentions(_TIME) else None
    return times if times is not None and _YEAR_1980 < np.nanmin(times) <= np.nanmax(times) < _YEAR_2100 else None


def _as_time(column: Column, times: np.ndarray) -> Choice:
    present = times[np.isfinite(times)]
    if (present % 86_400).any() or column.distinct >= 14:
        return Choice(column, "timestamp", "its hour and weekday", times=times)
    return Choice(column, None, "too few days to learn weekdays from", times=times)
