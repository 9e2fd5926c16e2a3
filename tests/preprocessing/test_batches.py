import pyarrow as pa

from widedeep.preprocessing.batches import batches, values_per_row
from widedeep.spec import Spec

SPEC = Spec.model_validate(
    {
        "name": "lists",
        "data": {"path": "log.csv"},
        "label": "click",
        "features": {"city": "categorical", "a": {"type": "list", "max_length": 3}, "b": "list"},
        "crosses": [["a", "b"], ["city", "b"]],
    }
)
SHORT, LONG = {"city": "x", "a": "1", "b": None}, {"city": "x", "a": "1|2|3|4|5", "b": "1|2"}


def test_a_row_counts_its_cells_its_elements_and_the_pairs_that_are_read():
    assert values_per_row(pa.Table.from_pylist([SHORT, LONG]), SPEC).tolist() == [5, 1 + 5 + 2 + 3 * 2 + 2]


def test_long_rows_make_short_batches_and_no_row_is_lost():
    table = pa.Table.from_pylist([SHORT] * 32 + [LONG] * 10)
    assert [len(batch) for batch in batches(table, SPEC, 80)] == [16, 16, 5, 5]
    assert [len(batch) for batch in batches(table, SPEC, 80 * 21, least_per_row=80)] == [21, 21]
    assert pa.concat_tables(batches(table, SPEC, 3)) == table
    assert [len(batch) for batch in batches(table[:0], SPEC, 3)] == [0]
