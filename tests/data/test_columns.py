from datetime import date, datetime, timezone
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from widedeep.data.cells import CellError
from widedeep.data.columns import as_read, convert
from widedeep.data.times import date_order
from widedeep.spec.column_types import NUMBER, TEXT, TIME, ColumnType
from widedeep.spec.dialect import Dialect

MOMENT = datetime(2024, 3, 25, 14, 30, tzinfo=timezone.utc)
AT, MIDNIGHT = 1711377000, 1711324800


def converted(cells, kind, **dialect):
    cells = cells if isinstance(cells, pa.Array) else pa.array(cells)
    return convert(cells, "x", kind, Dialect(**dialect)).to_pylist()


def refusal(cells, kind, **dialect):
    with pytest.raises(CellError) as error:
        converted(cells, kind, **dialect)
    return error.value.row, error.value.problem


@pytest.mark.parametrize(
    "cells",
    [
        ["7", "-12", "90071992547409", ""],
        [" 7.0", "-12.0\t", "90071992547409.0", None],
        [7, -12, 90071992547409, None],
        [7.0, -12.0, 90071992547409.0, float("nan")],
        [b"7", b"-12", b"90071992547409", None],
        [Decimal("7.00"), Decimal("-12"), Decimal("90071992547409"), None],
        [[7], [-12], [90071992547409], []],
        pa.array(["7", "-12", "90071992547409", None]).dictionary_encode(),
        pa.array(["x", "7", "-12", "90071992547409", None], pa.large_string())[1:],
    ],
)
def test_a_value_is_the_same_however_it_is_stored(cells):
    assert converted(cells, TEXT) == ["7", "-12", "90071992547409", ""]
    assert converted(cells, NUMBER) == [7, -12, 90071992547409, None]


def test_other_text_stays_as_written():
    cells = ["007", "7", "7.00", "v1.0", "1.1.0", ".0", "--1.0", "1e3", "1" * 25, "NA", "None", "null", "Truest", "é.0"]
    assert converted(cells, TEXT) == cells


@pytest.mark.parametrize("cells", [[True, False], ["true", "false"], ["True", "False"], ["TRUE", "FALSE"]])
def test_booleans(cells):
    assert (converted(cells, TEXT), converted(cells, NUMBER)) == (["true", "false"], [1, 0])


def test_the_spec_s_values_compare_with_cells():
    assert as_read(["1.0", "True", ">50K."]) == ["1", "true", ">50K."]


def test_a_float32_is_the_number_that_was_written():
    cells = pa.array([15.86, 0.1, None], pa.float32())
    assert (converted(cells, NUMBER), converted(cells, TEXT)) == ([15.86, 0.1, None], ["15.86", "0.1", ""])


def test_lists_are_joined_by_the_type_s_separator():
    assert converted([["a", "b|c"], [], None, ["d"]], ColumnType("text", ";")) == ["a;b|c", "", "", "d"]
    row, problem = refusal([["a", "b"], [], ["c", "d;e"]], ColumnType("text", ";"))
    assert row == 2 and "'d;e' in this list holds the separator" in problem


def test_missing_numbers_are_never_zero():
    assert converted(["", "NaN", "NA", "null", "\\N", "?", "-999.0", "0"], NUMBER, missing=["?", "-999"]) == [
        *[None] * 7,
        0,
    ]
    assert converted([-999, 1], NUMBER, missing=["-999"]) == [None, 1]
    assert converted(["inf", "-Infinity"], NUMBER) == [float("inf"), float("-inf")]


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2.5", "12000"],
        ["1.2345E+3", "−2.5", "+12000"],
        ["1,234.5", "-2.5", "12,000"],
        ["1234,5", "-2,5", "12000"],
        ["1.234,5", "-2,5", "12.000"],
        ["1\u00a0234,5", "−2,5", "12 000"],
        ["1'234.5", "-2.5", "12'000"],
    ],
)
def test_spellings_of_numbers(cells):
    assert converted(cells, NUMBER) == [1234.5, -2.5, 12000]


def test_an_ambiguous_comma_needs_the_key():
    row, problem = refusal(["7", "1,234"], NUMBER)
    assert row == 1 and "data.decimal" in problem
    assert [converted(["1,234"], NUMBER, decimal=mark) for mark in ",."] == [[1.234], [1234]]


@pytest.mark.parametrize("cell", ["cheap", "12 kg", "(3)", "1,2,3", "#DIV/0!", "0x10", "1 2"])
def test_text_among_numbers_is_placed(cell):
    row, problem = refusal(["1.5"] * 100 + [cell, "other"], NUMBER)
    assert row == 100 and f"{cell!r} is not a number" in problem


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        *[(cell, AT) for cell in (AT, AT * 10**3, AT * 10**6, AT * 10**9, float(AT), f"{AT}.0", MOMENT, [AT])],
        ("2024-03-25T14:30:00Z", AT),
        ("2024-03-25 14:30", AT),
        ("2024-03-25 14:30:00.250", AT + 0.25),
        ("2024-03-25 14:30:00,250000000 UTC", AT + 0.25),
        ("2024-03-25T20:00:00+05:30", AT),
        ("2024-03-25 10:30:00 -0400", AT),
        ("20240325T143000Z", AT),
        (20240325143000, AT),
        ("25/03/2024 14:30", AT),
        ("3/25/2024 2:30:00 PM", AT),
        ("3/25/2024 12:00 AM", MIDNIGHT),
        ("Mon, 25 Mar 2024 14:30:00 GMT", AT),
        ("25/Mar/2024:15:30:00 +0100", AT),
        *[(cell, MIDNIGHT) for cell in ("2024-03-25", "2024/3/25", "25.03.2024", "25-Mar-2024", "March 25th, 2024")],
        *[(cell, MIDNIGHT) for cell in (20240325, date(2024, 3, 25))],
    ],
)
def test_spellings_of_times(cell, seconds):
    assert converted([cell, None], TIME) == [seconds, None]


@given(
    st.lists(st.datetimes(datetime(1980, 1, 1), datetime(2200, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%Y/%m/%d %H:%M:%S +0000"]),
)
def test_times_agree_with_the_standard_library(moments, pattern):
    expected = [moment.replace(microsecond=0, tzinfo=timezone.utc).timestamp() for moment in moments]
    cells = [moment.strftime(pattern) for moment in moments]
    assert converted(cells, TIME) == converted(cells, TIME, time_format=pattern) == expected


def test_the_order_of_day_and_month_is_proven_or_named():
    row, problem = refusal(["", "01/01/2024", "01/01/2024", "01/02/2024"], TIME)
    assert row == 3 and "data.time_format" in problem
    assert converted(["01/02/1970"], TIME, time_format="day_first") == [31 * 86400]
    assert converted(["01/02/1970"], TIME, time_format="month_first") == [86400]
    assert converted(["01/02/1970", "01/13/1970"], TIME) == [86400, 12 * 86400]
    assert date_order(pa.array(["01/02/1970", "13/01/1970"])) == "day_first"
    assert date_order(pa.array(["01/13/1970", "13/01/1970"])) is None


def test_a_unit_can_be_named():
    assert converted([1500], TIME, time_format="milliseconds") == [1.5]


@pytest.mark.parametrize("cell", ["soon", "2023-02-29", "31.04.2024", "1/2/24", "2024-03-25 25:00", "25 Foo 2024"])
def test_what_is_no_time_is_placed(cell):
    row, problem = refusal(["2024-01-01", "2024-01-01", cell], TIME)
    assert row == 2 and f"{cell!r} is not a time" in problem


def test_a_spreadsheet_s_dates_are_not_taken_for_seconds():
    assert "spreadsheet or seconds" in refusal(["45376", "45376.5"], TIME)[1]
    assert converted(["45376", "45376.5"], TIME, time_format="spreadsheet") == [MIDNIGHT, MIDNIGHT + 43200]
    assert converted(["45376"], TIME, time_format="seconds") == converted(["45376", "7"], TIME)[:1] == [45376]


@given(st.lists(st.floats(allow_nan=False).filter(lambda number: not number.is_integer())))
@example([1e-5, 0.00012, 12345678901.5, 9999999999.5, 1.5e300, float("inf")])
def test_a_stored_float_is_the_text_that_python_writes(numbers):
    assert converted(pa.array(numbers, pa.float64()), TEXT) == list(map(repr, numbers))


def test_a_large_float32_gains_no_digits():
    assert converted(pa.array([1.5e10, 1e-7], pa.float32()), TEXT) == ["15000000000", "1e-07"]


def test_a_number_that_the_reader_has_rewritten_is_not_rewritten_again():
    assert converted(["−1.234"], NUMBER, decimal=",") == [-1.234]


@pytest.mark.parametrize("kind", [NUMBER, TIME])
def test_a_column_without_a_value(kind):
    assert converted(["", "NA"], kind) == converted(pa.nulls(2), kind) == [None, None]
