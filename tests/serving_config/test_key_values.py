from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qsl, quote, urlencode

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from widedeep.serving_config.key_values import parse_key_values
from widedeep.serving_config.text_values import times_of
from widedeep.spec.column_types import NUMBER, TEXT, TIME, ColumnType
from widedeep.spec.dialect import Dialect

COLUMNS = {"a": TEXT, "é b": TEXT, "tags": ColumnType("text", "|"), "price": NUMBER, "at": TIME}


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def traced(rows):
    return parse_key_values(rows, COLUMNS, Dialect(missing=["?"]))


def parse(*rows):
    return {name: tensor.numpy().tolist() for name, tensor in traced(tf.constant(rows, tf.string)).items()}


@given(st.lists(st.dictionaries(st.sampled_from(["a", "é b", "other", ""]), st.text()), max_size=5), st.booleans())
def test_any_text_survives_the_standard_encoders(rows, plus):
    parsed = parse(*(urlencode(row) if plus else urlencode(row, quote_via=quote) for row in rows))
    for name in ("a", "é b"):
        assert parsed[name] == [row.get(name, "").encode() for row in rows]


@given(st.lists(st.lists(st.sampled_from([*"a=&%+41Gf", "a=", "&a="]), max_size=12).map("".join), max_size=6))
def test_sloppy_rows_are_read_as_urllib_reads_them(rows):
    expected = [
        dict(parse_qsl("&".join(pair for pair in row.split("&") if "=" in pair), True, encoding="latin-1"))
        for row in rows
    ]
    assert parse(*rows)["a"] == [row.get("a", "").encode("latin-1") for row in expected]


def test_text_that_was_not_encoded_is_taken_as_it_is():
    assert parse("a=東京", "a=x=y", b"a=\xff%41")["a"] == ["東京".encode(), b"x=y", b"\xffA"]


def test_a_list_may_be_joined_or_repeated():
    assert parse("tags=x%7Cy", "a=1", "tags=x&a=1&tags=y")["tags"] == [b"x|y", b"", b"x|y"]


def test_numbers_and_their_missing_spellings():
    rows = ["price=3.5", "price=-1e%2B3", "price=+7", "price=True", "price=", "", "price=NA", "price=%3F", "price=NaN"]
    np.testing.assert_array_equal(parse(*rows)["price"], [3.5, -1000, 7, 1, *[np.nan] * 5])


@pytest.mark.parametrize("row", ["price=cheap", "at=cheap"])
def test_text_for_a_number_is_an_error_that_quotes_it(row):
    with pytest.raises(tf.errors.InvalidArgumentError, match="cheap"):
        parse(row)


@given(st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)), st.integers(-720, 840))
def test_iso_times_match_datetime(moment, zone_minutes):
    zoned, utc = moment.replace(tzinfo=timezone(timedelta(minutes=zone_minutes))), moment.replace(tzinfo=timezone.utc)
    midnight = utc.replace(hour=0, minute=0, second=0, microsecond=0)
    texts = [
        zoned.isoformat(),
        str(moment),
        f"{moment.isoformat()}Z",
        str(moment.date()),
        "1700000000",
        "1700000000500",
        "",
    ]
    expected = [zoned.timestamp(), utc.timestamp(), utc.timestamp(), midnight.timestamp(), 1.7e9, 1.7e9 + 0.5, np.nan]
    np.testing.assert_allclose(times_of(tf.constant(texts), Dialect()), expected, rtol=0, atol=1e-4)
