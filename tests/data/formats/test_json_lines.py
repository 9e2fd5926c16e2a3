import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data.reading import as_json_lines, cut_finely, read, refusal, write
from widedeep.data.formats import json_lines
from widedeep.spec.column_types import NUMBER, TEXT, ColumnType

PLAIN = '{"id": 1, "price": 2.5}\n' * 300


@pytest.fixture
def log(tmp_path):
    return lambda content, name="log.jsonl": write(tmp_path / name, content)


@pytest.mark.parametrize("first", ["7", "7.0", '"7"'])
@pytest.mark.parametrize("id", [2**53 + 1, 2**64 - 1, int("1" * 25), '"007"', '"2024-03-05T10:00:00"'])
def test_an_id_never_passes_through_another_type(log, first, id):
    rows = read(log(f'{{"id": {first}}}\n' * 300 + f'{{"id": {id}}}\n'), {"id": TEXT})
    assert [row["id"] for row in rows[-2:]] == ["7", str(id).strip('"')]


def test_rows_of_one_shape_are_left_to_arrow(log, monkeypatch):
    monkeypatch.delattr(json_lines.ExactRows, "batches")
    row = {"id": 1, "price": 2.5, "on": True, "none": None, "tags": ["a"], "user": {"city": "x"}}
    assert len(read(log(as_json_lines([row] * 500)), {"id": TEXT})) == 500


def test_nested_objects_lists_and_absent_keys(log):
    rows = [
        {"user": {"id": 1, "home": {"city": "Oslo"}}, "tags": [1, 2], "events": [{"at": 1}]},
        {"user": None, "tags": "3", "price": "4", "events": []},
        {},
    ]
    assert read(log(as_json_lines(rows)), {"user.id": TEXT, "tags": ColumnType("text", ";"), "price": NUMBER}) == [
        {"user.id": "1", "user.home.city": "Oslo", "tags": "1;2", "price": None, "user": ""},
        {"user.id": "", "user.home.city": "", "tags": "3", "price": 4, "user": ""},
        {"user.id": "", "user.home.city": "", "tags": "", "price": None, "user": ""},
    ]
    assert "line 1, column 'events': it holds list" in refusal(log(as_json_lines(rows)), {"events": TEXT})


def test_a_key_must_be_in_some_row_of_some_file(log, tmp_path, monkeypatch):
    cut_finely(monkeypatch)
    log(PLAIN, "1.jsonl"), log(PLAIN + '{"City": "Oslo"}\n', "2.jsonl"), log(PLAIN, "3.jsonl")
    assert [row["city"] for row in read(tmp_path, {"city": TEXT})] == [""] * 600 + ["Oslo"] + [""] * 300
    assert "has no column 'prize'. Did you mean 'price'?" in refusal(tmp_path, {"prize": TEXT})


def test_line_ends_and_empty_lines(log):
    content = '\ufeff{"a": 1}\r\n\r\n  \n {"a": NaN}\r{"a": 3}'
    assert read(log(content, "part-0"), {"a": NUMBER}) == [{"a": 1}, {"a": None}, {"a": 3}]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": 1, "price": "cheap"}', ", column 'price': 'cheap' is not a number"),
        ('{"id": 1, "price": [1, 2]}', ", column 'price': '1|2' is not a number"),
        ('{"id": 1, "pri', ": not a JSON object (Unterminated string"),
        ('{"id": 1} {"id": 2}', ": not a JSON object (Extra data"),
        ('{"id": 1} null', ": not a JSON object (Extra data"),
        ('{"id":\n1}', ": not a JSON object"),
        ("null", ": not a JSON object"),
        ('{"id": "\\ud800"}', ": not a JSON object"),
        ('{"a":' * 33 + "1" + "}" * 33, ": nested more than 32 levels"),
        ('{"a":' + "[" * 32 + "]" * 32 + "}", ": nested more than 32 levels"),
        ('{"id":' + "[" * 100_000 + "]" * 100_000 + "}", ": nested more than 32 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_placed(log, line, message):
    assert f"log.jsonl, line 302{message}" in refusal(log(f"{PLAIN}\n{line}\n{PLAIN}"), {"price": NUMBER})


def test_nesting_up_to_the_limit(log):
    content = '{"a":' * 32 + "1" + "}" * 32 + '\n{"b":' + "[" * 31 + "]" * 31 + "}"
    assert read(log(content), {".".join("a" * 32): NUMBER})[0] == {".".join("a" * 32): 1}


def test_the_limit_of_columns(log):
    assert "more than 10,000 columns" in refusal(log(as_json_lines({f"k{n}": 1} for n in range(50_000))), {})


def test_an_array_is_not_json_lines(log):
    assert "holds a JSON array" in refusal(log('[\n  {"id": 1}\n]', "log.json"), {"id": TEXT})


VALUES = st.one_of(st.integers(-(2**70), 2**70), st.floats(allow_infinity=False), st.booleans(), st.text(max_size=3))


@given(st.one_of([st.lists(st.none() | kind, min_size=1, max_size=4) for kind in VALUES.element_strategies]))
def test_both_parsers_give_the_same_text(tmp_path_factory, values):
    file = write(tmp_path_factory.getbasetemp() / "both.jsonl", as_json_lines({"a": v, "b": [v, v]} for v in values))
    quick = read(file, {})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_lines, "_by_arrow", lambda *_: None)
        assert read(file, {}) == quick
