"""Cells as times: epoch numbers, ISO 8601, the usual spellings of a date, and native timestamps."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widedeep.data.cells import CellError, cast_or_none, first_true, without_missing
from widedeep.data.texts import as_text
from widedeep.errors import InputError
from widedeep.spec.dialect import DATE_ORDERS, SPREADSHEET, TICKS_PER_SECOND

_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_SERIAL_OF_1970, _SERIAL_OF_2000, _SERIAL_OF_2050 = 25569, 36526, 54789
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_CLOCK = (
    r"(?:(?:t|,? +|[:_])(?P<hour>\d\d?)(?::?(?P<minute>\d\d)(?::?(?P<second>\d\d(?:[.,]\d+)?))?)? ?(?P<half>[ap]m)?)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_EITHER_ORDER = r"(?P<day>\d\d?)[/-](?P<month>\d\d?)[/-](?P<year>\d{4})"
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    _EITHER_ORDER,
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>[a-z]{3})[a-z]*[.,]?[-/ ]?(?P<year>\d{4})",
    r"(?P<month>[a-z]{3})[a-z]*\.? +(?P<day>\d\d?)(?:st|nd|rd|th)?,? +(?P<year>\d{4})",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
)


def as_times(cells: pa.Array, column: str, missing: Sequence[str], time_format: str | None) -> pa.Array:
    """Float64 seconds since 1970 in UTC, with null for a missing value. A time without a zone is in UTC."""
    if pa.types.is_timestamp(cells.type):
        return pa.array(_native(cells), from_pandas=True)
    encoded = without_missing(as_text(cells, column), missing).dictionary_encode()
    values = encoded.dictionary
    try:
        seconds = _parse(values, column, time_format)
        if np.isnan(seconds).any():
            index = int(np.isnan(seconds).argmax())
            remedy = 'Mend the cell, or name the format in data.time_format, such as "%d/%m/%y %H:%M".'
            raise CellError(index, column, f"{values[index].as_py()!r:.60} is not a time in a known format. {remedy}")
    except CellError as error:
        raise CellError(first_true(pc.equal(encoded.indices, error.row)), column, error.problem) from None
    return pa.array(seconds).take(encoded.indices)


def date_order(cells: pa.Array) -> str | None:
    """`day_first` or `month_first`, if dates such as 31/01/2024 among these cells prove one and not the other."""
    parts = _parts(pc.ascii_lower(cells), _EITHER_ORDER)
    proven = [order for order, part in zip(DATE_ORDERS, ("day", "month"), strict=True) if (parts[part] > 12).any()]
    return proven[0] if len(proven) == 1 else None


def _parse(values: pa.Array, column: str, time_format: str | None) -> np.ndarray:
    """NaN for a value that is no time."""
    if not len(values):
        return np.empty(0)
    if time_format and "%" in time_format:
        seconds = _by_pattern(values, time_format)
        return np.where(np.isnan(seconds), _iso(values), seconds) if np.isnan(seconds).any() else seconds
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        if (times := cast_or_none(values, kind)) is not None:
            return _native(times)
    seconds = _epochs(values, column, time_format)
    values = pc.ascii_lower(values)
    for date in _DATES:
        left = np.flatnonzero(np.isnan(seconds))
        if not len(left):
            break
        parts = _parts(values.take(left), date)
        if date == _EITHER_ORDER:
            order = time_format if time_format in DATE_ORDERS else date_order(values)
            if not order and (unsure := np.abs(parts["day"] - parts["month"]) > 0).any():
                index = int(left[unsure.argmax()])
                problem = "may have the day or the month first. Set data.time_format to day_first or month_first."
                raise CellError(index, column, f"{values[index].as_py()!r:.60} {problem}")
            if order == "month_first":
                parts["day"], parts["month"] = parts["month"], parts["day"]
        seconds[left] = _seconds(parts)
    return seconds


def _native(times: pa.Array) -> np.ndarray:
    whole, rest = np.divmod(times.cast(pa.int64()).fill_null(0).to_numpy(), _TICKS[times.type.unit])
    return np.where(np.asarray(times.is_null()), np.nan, whole + rest / _TICKS[times.type.unit])


def _iso(values: pa.Array) -> np.ndarray:
    return _seconds(_parts(pc.ascii_lower(values), _DATES[0]))


def _by_pattern(values: pa.Array, pattern: str) -> np.ndarray:
    import pandas as pd  # Arrow's strptime lacks %f and takes 31 February for a day in March.

    try:
        return _native(pa.array(pd.to_datetime(values.to_pandas(), format=pattern, utc=True, errors="coerce")))
    except ValueError as error:
        raise InputError(f"data.time_format: {error}. Give a strptime pattern.") from None


def _epochs(values: pa.Array, column: str, unit: str | None) -> np.ndarray:
    is_number = pc.match_substring_regex(values, r"^-?\d+(\.\d*)?([eE][-+]?\d\d?)?$")
    numbers = pc.if_else(is_number, values, "nan").cast(pa.float64()).to_numpy()
    if unit in TICKS_PER_SECOND:
        return numbers / TICKS_PER_SECOND[unit]
    if unit == SPREADSHEET:
        return np.round((numbers - _SERIAL_OF_1970) * 86400, 3)
    if ((numbers >= _SERIAL_OF_2000) & (numbers < _SERIAL_OF_2050)).all():
        problem = f"may be a spreadsheet's count of days. Set data.time_format to {SPREADSHEET} or seconds."
        raise CellError(0, column, f"{values[0].as_py()!r:.60} {problem}")
    if pc.all(pc.match_substring_regex(values, r"^(19|20)\d{6}(\d{6})?$")).as_py():
        dates = _seconds(_parts(pc.replace_substring_regex(values, r"^(\d{8})(\d{6})$", r"\1t\2"), _DATES[-1]))
        if not np.isnan(dates).any():
            return dates
    # 1e11 is the year 5138 in seconds and 1973 in milliseconds, and so on for the finer units.
    return numbers / 1000.0 ** np.digitize(np.abs(numbers), [1e11, 1e14, 1e17])


def _parts(values: pa.Array, date: str) -> dict[str, np.ndarray]:
    """The numbers in each value: NaN where it does not match, and for a part that it leaves out."""
    matches = pc.extract_regex(values, f"^{_WEEKDAY}{date}{_CLOCK}$")
    words = {"half": ["am", "pm"], "sign": ["+", "-"]} | ({"month": _MONTHS} if "[a-z]" in date else {})
    parts = {}
    for field, text in zip(matches.type, matches.flatten(), strict=True):
        if field.name in words:
            number = pc.add(pc.index_in(text, pa.array(words[field.name])), 1)
        else:
            number = pc.replace_substring(without_missing(text, ()), ",", ".")
        parts[field.name] = number.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return parts


def _seconds(parts: dict[str, np.ndarray]) -> np.ndarray:
    year, month, day, hour, minute, second, half, sign, zone_hour, zone_minute = (
        np.nan_to_num(parts[name])
        for name in ("year", "month", "day", "hour", "minute", "second", "half", "sign", "zone_hour", "zone_minute")
    )
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    first_day, next_first_day = ((months + step).astype("datetime64[D]").astype(np.int64) for step in (0, 1))
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= next_first_day - first_day)
    valid &= (hour <= np.where(half, 12, 24)) & (minute < 60) & (second < 61) & (zone_hour < 24) & (zone_minute < 60)
    hour = np.where(half, hour % 12 + 12 * (half - 1), hour)
    ahead = np.where(sign == 2, -1, 1) * (zone_hour * 60 + zone_minute)
    return np.where(valid, (((first_day + day - 1) * 24 + hour) * 60 + minute - ahead) * 60 + second, np.nan)
